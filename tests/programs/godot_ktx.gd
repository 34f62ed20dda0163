# Reads each KTX2 file beside it with Khronos's libktx, and saves its first two levels as PNGs.
extends SceneTree


func _initialize() -> void:
	for file in DirAccess.get_files_at("res://"):
		if file.get_extension() == "ktx2":
			var image := Image.new()
			image.load_ktx_from_buffer(FileAccess.get_file_as_bytes("res://" + file))
			image.decompress()
			image.convert(Image.FORMAT_RGBA8)
			for level in 2:
				var size := image.get_size() / (level + 1)
				var bytes := image.get_data().slice(image.get_mipmap_offset(level), image.get_mipmap_offset(level + 1))
				var part := Image.create_from_data(size.x, size.y, false, Image.FORMAT_RGBA8, bytes)
				part.save_png("res://%s_%d.png" % [file.get_basename(), level])
	quit()
