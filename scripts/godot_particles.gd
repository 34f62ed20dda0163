# Stages the manual's campfire and explosion, as docs/particles.md says to, and films them.
extends SceneTree

const SIDE := 400


func _initialize() -> void:
	var shots: Array = JSON.parse_string(FileAccess.get_file_as_string("res://shots.json"))
	var index := 0
	for shot: Dictionary in shots:
		seed(4)
		var view := stage(shot)
		var shown := 0
		for frame: int in shot.frames:
			while shown < frame:
				await RenderingServer.frame_post_draw
				shown += 1
			view.get_texture().get_image().save_png("res://../shot_%d.png" % index)
			index += 1
		view.free()
	quit()


func stage(shot: Dictionary) -> SubViewport:
	var view := SubViewport.new()
	view.size = Vector2i(SIDE, SIDE)
	view.own_world_3d = true
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(view)
	var camera := Camera3D.new()
	var target := Vector3(0, shot.height, 0)
	camera.fov = 40
	camera.look_at_from_position(target + Vector3(0, sin(shot.pitch), cos(shot.pitch)) * shot.distance, target)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color(0.5, 0.66, 0.86) if shot.day else Color(0.03, 0.04, 0.08)
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color(0.5, 0.55, 0.65) if shot.day else Color(0.13, 0.15, 0.24)
	view.add_child(camera)
	var sun := DirectionalLight3D.new()
	sun.look_at_from_position(Vector3(-1, 1, 0.5), Vector3.ZERO)
	sun.light_energy = 1.3 if shot.day else 0.04
	view.add_child(sun)
	add_solid(view, PlaneMesh.new(), Color(0.42, 0.4, 0.33)).scale *= 100
	for turn in shot.get("logs", 0):
		var wood := add_solid(view, CylinderMesh.new(), Color(0.3, 0.2, 0.12))
		wood.basis = Basis(Vector3.UP, turn * 1.1) * Basis(Vector3.RIGHT, 1.4) * Basis.from_scale(Vector3(0.1, 0.4, 0.1))
		wood.position.y = 0.07
	for part: Dictionary in shot.parts:
		var effect: GeometryInstance3D = load(part.scene).instantiate()
		effect.position.y = part.y
		effect.material_override = effect.material_override.duplicate()
		var chosen: Dictionary = part.get("set", {})
		for key in chosen:
			effect.material_override.set_shader_parameter(key, Color(chosen[key]) if chosen[key] is String else chosen[key])
		view.add_child(effect)
	return view


func add_solid(view: SubViewport, mesh: Mesh, color: Color) -> MeshInstance3D:
	var solid := MeshInstance3D.new()
	solid.mesh = mesh
	solid.material_override = StandardMaterial3D.new()
	solid.material_override.albedo_color = color
	view.add_child(solid)
	return solid
