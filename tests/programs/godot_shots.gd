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
	var gray := Color(shot.gray, shot.gray, shot.gray).linear_to_srgb()
	var effect: Node = load(shot.scene).instantiate()
	var material: ShaderMaterial
	if effect is ColorRect:
		var backdrop := ColorRect.new()
		backdrop.color = gray
		backdrop.size = view.size
		view.add_child(backdrop)
		effect.size = view.size
		material = effect.material
	else:
		var camera := Camera3D.new()
		camera.set_orthogonal(1.0, 0.1, 10.0)
		camera.position.z = 2.0
		camera.environment = Environment.new()
		camera.environment.background_mode = Environment.BG_COLOR
		camera.environment.background_color = gray
		view.add_child(camera)
		material = (effect.draw_pass_1 if effect is GPUParticles3D else effect.mesh).material
	if effect is GPUParticles3D:
		effect.speed_scale = 0.0
	elif shot.has("phase"):
		material.set_shader_parameter("timing", 1)
		material.set_shader_parameter("phase", shot.phase)
	view.add_child(effect)
	await frames(2)
	if effect is GPUParticles3D:
		# Age the particle by the wanted time in one frame, and hold it there.
		effect.speed_scale = shot.phase * effect.lifetime / root.get_process_delta_time()
		await frames(1)
		effect.speed_scale = 0.0
	await frames(shot.get("wait", 2))
	return view


func frames(count: int) -> void:
	for _frame in count:
		await RenderingServer.frame_post_draw
