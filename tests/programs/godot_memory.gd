# Prints the format and the bytes, with mips, of every PNG that Godot has imported under a folder.
extends SceneTree


func _initialize() -> void:
	measure("res://")
	quit()


func measure(folder: String) -> void:
	for inner in DirAccess.get_directories_at(folder):
		measure(folder.path_join(inner))
	for file in DirAccess.get_files_at(folder):
		if file.ends_with(".png"):
			var image: Image = load(folder.path_join(file)).get_image()
			print("TEXTURE ", file, " ", image.is_compressed(), " ", image.get_data_size())
