# Times a frame of 1,000 particles, with each of the materials that shots.json lists.
extends SceneTree

const COUNT := 1000
const FRAMES := 7


func _initialize() -> void:
	for shot: Dictionary in JSON.parse_string(FileAccess.get_file_as_string("res://shots.json")):
		var view := stage(shot)
		var times := []
		for frame in FRAMES + 3:
			var start := Time.get_ticks_usec()
			await RenderingServer.frame_post_draw
			view.get_texture().get_image()  # It waits for the GPU.
			times.append((Time.get_ticks_usec() - start) / 1000.0)
		times = times.slice(3)
		times.sort()
		print("TIME %s: %.0f ms" % [shot.name, times[FRAMES / 2]])
		view.free()
	quit()


func stage(shot: Dictionary) -> SubViewport:
	var view := SubViewport.new()
	view.size = Vector2i(320, 180)
	view.own_world_3d = true
	view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
	root.add_child(view)
	var camera := Camera3D.new()
	camera.position.z = 4 * shot.size[1]
	view.add_child(camera)
	view.add_child(DirectionalLight3D.new())
	var effect: GPUParticles3D = load(shot.scene).instantiate()
	for lamp in effect.get_children():
		lamp.free()
	effect.amount = shot.get("amount", COUNT)
	effect.one_shot = false
	effect.preprocess = effect.lifetime
	effect.process_material.emission_shape = ParticleProcessMaterial.EMISSION_SHAPE_BOX
	effect.process_material.emission_box_extents = Vector3(4.5, 2.5, 0) * shot.size[1]
	effect.material_override = load(shot.material) if shot.has("material") else stock(shot, effect)
	view.add_child(effect)
	return view


# Godot's own particle material, with soft edges as ours has.
func stock(shot: Dictionary, effect: GPUParticles3D) -> Material:
	var material := StandardMaterial3D.new()
	material.albedo_texture = effect.material_override.get_shader_parameter("color_atlas")
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.shading_mode = BaseMaterial3D.SHADING_MODE_PER_PIXEL if shot.lit else BaseMaterial3D.SHADING_MODE_UNSHADED
	material.billboard_mode = BaseMaterial3D.BILLBOARD_PARTICLES
	material.particles_anim_h_frames = shot.grid[0]
	material.particles_anim_v_frames = shot.grid[1]
	material.vertex_color_use_as_albedo = true
	material.proximity_fade_enabled = true
	effect.draw_pass_1 = QuadMesh.new()
	effect.draw_pass_1.size = Vector2(shot.size[0], shot.size[1])
	return material
