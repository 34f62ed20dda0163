## Draws the unlit card, compares it with the pictures that were baked, and says what differs.
## Open its scene and press F6. With `-- --quit` on the command line, it exits with 1 on a fault.
## Written by Flipbook. CC0: use it in any game, with no credit.
extends Label

## Each import setting that would change the picture: its name in the Import dock, and its right value.
const IMPORTS := {
	"process/premult_alpha": ["Premult Alpha", false],
	"process/fix_alpha_border": ["Fix Alpha Border", false],
	"process/normal_map_invert_y": ["Normal Map Invert Y", false],
	"process/hdr_as_srgb": ["HDR as sRGB", false],
	"mipmaps/generate": ["Mipmaps > Generate", true],
}
const LOSSY := 1

@export var card: PackedScene
@export var unlit: ShaderMaterial

var _folder: String = get_script().resource_path.get_base_dir()
var _baked: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(_folder.path_join("@check_file@")))


func _ready() -> void:
	var faults: Array[String] = []
	for entry: Dictionary in _baked.textures:
		faults.append_array(_import_faults(entry))
	var seen := await _picture_fault()
	if seen:
		faults.append(seen)
	text = "\n".join(faults) if faults else "The flipbook plays as it was baked."
	print(text)
	if "--quit" in OS.get_cmdline_user_args():
		get_tree().quit(1 if faults else 0)


func _import_faults(entry: Dictionary) -> Array[String]:
	var faults: Array[String] = []
	var path := _folder.get_base_dir().path_join(entry.file)
	if not ResourceLoader.exists(path):
		return ["%s is missing. Copy the whole folder again." % entry.file]
	if load(path).get_size() != Vector2(entry.width, entry.height):
		faults.append("%s was resized. In the Import dock, set Size Limit to 0." % entry.file)
	var settings := ConfigFile.new()
	settings.load(path + ".import")
	for key: String in IMPORTS:
		var wanted: bool = IMPORTS[key][1]
		if settings.get_value("params", key, wanted) != wanted:
			faults.append("%s: in the Import dock, turn %s %s." % [entry.file, "on" if wanted else "off", IMPORTS[key][0]])
	if settings.get_value("params", "compress/mode", 0) == LOSSY:
		faults.append("%s: in the Import dock, set Mode to Lossless or VRAM Compressed." % entry.file)
	return faults


func _picture_fault() -> String:
	var view := _stage()
	var backdrop := await _drawn(view)
	var effect := card.instantiate()
	var shown: ShaderMaterial = unlit.duplicate()
	var values := {"timing": 1, "variant": 0, "soft_distance": 0.0, "fade_out": 0.0, "billboard": false}
	for key: String in values:
		shown.set_shader_parameter(key, values[key])
	effect.material_override = shown
	effect.scale = Vector3(1.0 / @card_width@, 1.0 / @card_height@, 1.0)
	effect.position = -Vector3(@card_left@, @card_bottom@, 0.0) * effect.scale
	view.add_child(effect)
	for moment: Dictionary in _baked.moments:
		effect.material_override.set_shader_parameter("phase", moment.phase)
		var fault := _verdict(moment, await _drawn(view), backdrop)
		if fault:
			return fault
	return ""


## Its camera sees from (0, 0) to (1, 1).
func _stage() -> SubViewport:
	var view := SubViewport.new()
	view.size = Vector2i.ONE * int(_baked.side * _baked.block)
	view.own_world_3d = true
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	var camera := Camera3D.new()
	camera.set_orthogonal(1.0, 0.1, 10.0)
	camera.position = Vector3(0.5, 0.5, 2.0)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color(0.4, 0.4, 0.4)
	view.add_child(camera)
	add_child(view)
	return view


## The mean linear light of each block of pixels, from the top left.
func _drawn(view: SubViewport) -> PackedColorArray:
	for _frame in 3:
		await RenderingServer.frame_post_draw
	var image := view.get_texture().get_image()
	var side: int = _baked.side
	var block: float = _baked.block
	var means := PackedColorArray()
	means.resize(side * side)
	for y in image.get_height():
		for x in image.get_width():
			means[int(y / block) * side + int(x / block)] += image.get_pixel(x, y).srgb_to_linear() / (block * block)
	return means


func _verdict(moment: Dictionary, seen: PackedColorArray, backdrop: PackedColorArray) -> String:
	var right := _error(moment.values, seen, backdrop)
	var least: float = right * _baked.margin
	var fault: String = moment.otherwise if right > _baked.tolerance else ""
	for wrong: Dictionary in moment.wrong:
		var error := _error(wrong.values, seen, backdrop)
		if error < least:
			least = error
			fault = wrong.fault
	return fault


func _error(values: Array, seen: PackedColorArray, backdrop: PackedColorArray) -> float:
	var total := 0.0
	for index in seen.size():
		for channel in 3:
			var clear: float = 1.0 - values[4 * index + 3] / _baked.white
			var light: float = values[4 * index + channel] / _baked.white + clear * backdrop[index][channel]
			total += (sqrt(minf(light, 1.0)) - sqrt(minf(seen[index][channel], 1.0))) ** 2
	return total / (3 * seen.size())
