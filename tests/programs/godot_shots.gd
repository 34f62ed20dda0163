# Renders the shots that shots.json lists, each from an exported scene, to numbered PNGs.
extends SceneTree


func _initialize() -> void:
	var shots: Array = JSON.parse_string(FileAccess.get_file_as_string("res://shots.json"))
	for index in shots.size():
		var view := await stage(shots[index])
		view.get_texture().get_image().save_png("res://../shot_%d.png" % index)
		view.free()
	quit()


func stage(shot: Dictionary) -> SubViewport:
	var view := SubViewport.new()
	view.size = Vector2i(shot.size, shot.size)
	view.own_world_3d = true
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(view)
	var effect: Node = load(shot.scene).instantiate()
	var material: ShaderMaterial
	if effect is CanvasItem:
		var backdrop := ColorRect.new()
		backdrop.color = gray(shot.gray)
		backdrop.size = view.size
		view.add_child(backdrop)
	else:
		add_world(view, shot)
	if shot.has("field"):
		effect.free()
		add_field(view, load(shot.scene), shot.field[0], shot.field[1])
		await frames(shot.wait)
		return view
	for key in shot.get("own", {}):
		effect.set(key, shot.own[key])
	if shot.has("at"):
		effect.position = Vector2(shot.at[0], shot.at[1])
	if shot.has("face"):
		effect.face(Vector2(shot.face[0], shot.face[1]))
	if shot.has("crowd"):
		effect.amount = shot.crowd
		effect.explosiveness = 1.0
		effect.process_material.emission_shape = ParticleProcessMaterial.EMISSION_SHAPE_BOX
		effect.process_material.emission_box_extents = Vector3(0.45, 0.45, 0) * shot.span
	if effect is ColorRect:
		effect.size = view.size
		material = effect.material.duplicate()
		effect.material = material
	elif effect is GeometryInstance3D:
		material = effect.material_override.duplicate()
		effect.material_override = material
		effect.basis = Basis(Vector3.BACK, deg_to_rad(shot.get("roll", 0.0))) * Basis.from_scale(vector(shot.get("scale", [1, 1, 1])))
	for key in shot.get("set", {}):
		# JSON has only floats, and a copy of a material drops a value that is not of its uniform's type.
		material.set_shader_parameter(key, int(shot.set[key]) if key in ["variant", "timing"] else shot.set[key])
	if shot.has("phase"):
		effect.random_start = false
		if effect is GPUParticles3D:
			effect.speed_scale = 0.0
		else:
			material.set_shader_parameter("timing", 1)
			material.set_shader_parameter("phase", shot.phase)
	view.add_child(effect)
	if shot.has("stop"):
		effect.stop(shot.stop)
	await frames(2)
	if effect is GPUParticles3D and shot.has("phase"):
		# Age the particle by the wanted time in one frame, and hold it there.
		effect.speed_scale = shot.phase * effect.lifetime / root.get_process_delta_time()
		await frames(1)
		effect.speed_scale = 0.0
	if shot.has("first_eye"):
		var camera := view.get_camera_3d()
		var place := camera.transform
		camera.look_at_from_position(vector(shot.first_eye) * shot.span, Vector3.ZERO)
		await frames(shot.wait)
		camera.transform = place
	await frames(2 if shot.has("first_eye") else shot.get("wait", 2))
	return view


# Untouched copies of the scene, from the top left. A card is a unit across, and the view is as wide as a row.
func add_field(view: SubViewport, scene: PackedScene, across: int, count: int) -> void:
	seed(1)
	for index in count:
		var card := scene.instantiate()
		var place := Vector2(index % across, floor(float(index) / across))
		if card is Control:
			card.size = Vector2(view.size) / across
			card.position = place * card.size
		else:
			card.position = Vector3(place.x + 0.5 - across / 2.0, across / 2.0 - place.y - 0.5, 0)
		view.add_child(card)


func add_world(view: SubViewport, shot: Dictionary) -> void:
	var camera := Camera3D.new()
	var span: float = shot.get("span", 1.0)
	var target := vector(shot.get("target", [0, 0, 0]))
	if shot.has("fov"):
		camera.set_perspective(shot.fov, 0.01 * span, 100 * span)
	else:
		camera.set_orthogonal(span, 0.1 * span, 10 * span)
	camera.look_at_from_position(target + vector(shot.get("eye", [0, 0, 2])) * span, target)
	var world := Environment.new()
	world.background_mode = Environment.BG_COLOR
	world.background_color = gray(shot.gray)
	world.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	world.ambient_light_color = gray(shot.get("ambient", 0.0))
	world.fog_enabled = shot.has("fog")
	world.fog_density = shot.get("fog", 0.0) / span
	world.fog_light_color = gray(shot.get("fog_gray", shot.gray))
	camera.environment = world
	view.add_child(camera)
	if shot.has("sun"):
		var sun := DirectionalLight3D.new()
		sun.look_at_from_position(vector(shot.sun), Vector3.ZERO, Vector3(0.01, 1, 0.02))
		sun.light_energy = shot.energy
		sun.shadow_enabled = shot.get("shadows", false)
		view.add_child(sun)
	if shot.has("lamp"):
		var lamp := OmniLight3D.new()
		lamp.position = vector(shot.lamp) * span
		lamp.omni_range = 10 * span
		lamp.light_energy = shot.energy
		view.add_child(lamp)
	if shot.has("wall"):
		var wall := MeshInstance3D.new()
		var paint := StandardMaterial3D.new()
		paint.shading_mode = BaseMaterial3D.SHADING_MODE_PER_PIXEL if shot.has("lit_wall") else BaseMaterial3D.SHADING_MODE_UNSHADED
		paint.albedo_color = gray(shot.gray)
		wall.mesh = QuadMesh.new()
		wall.material_override = paint
		wall.scale *= 2 * span
		wall.position.z = -shot.wall * span
		view.add_child(wall)
	if shot.has("ground"):
		var ground := MeshInstance3D.new()
		ground.mesh = PlaneMesh.new()
		ground.scale *= 50 * span
		ground.position.y = shot.ground
		ground.material_override = StandardMaterial3D.new()
		ground.material_override.albedo_color = Color(0.42, 0.4, 0.33)
		view.add_child(ground)


func gray(light: float) -> Color:
	return Color(light, light, light).linear_to_srgb()


func vector(parts: Array) -> Vector3:
	return Vector3(parts[0], parts[1], parts[2])


# A long wait passes in frames that are ten times as long.
func frames(count: int) -> void:
	var long_ones := count / 10 - 1 if count >= 50 else 0
	for frame in count - 9 * long_ones:
		Engine.time_scale = 10.0 if frame < long_ones else 1.0
		await RenderingServer.frame_post_draw
