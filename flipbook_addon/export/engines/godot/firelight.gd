## The fire's own light. It follows the power, the color and the center of its parent's fire.
## Written by Flipbook. CC0: use it in any game, with no credit.
extends OmniLight3D

## At even times: the linear color times the energy, and then x and y in meters from the pivot.
const KEYS := @lamp_keys@

## Multiplies the light that was measured.
@export var brightness := 1.0
## How many moments to average, for a stream of particles that are all of different ages.
@export var moments := 1


func _process(_delta: float) -> void:
	var effect := get_parent() as GeometryInstance3D
	var rays := Vector3.ZERO
	var center := Vector2.ZERO
	for moment in moments:
		var phase: float = effect.shown_phase()
		var key := _key_at(fposmod(phase + float(moment) / moments, 1.0) if moments > 1 else phase)
		var own := Vector3(key[0], key[1], key[2]) / moments
		rays += own
		center = center.lerp(Vector2(key[3], key[4]), own.length() / maxf(rays.length(), 0.0001))
	var energy := rays[rays.max_axis_index()]
	var hue := Color(rays.x, rays.y, rays.z) / maxf(energy, 0.0001)
	hue = hue.lerp(effect.setting("warm_color", Color(@warm_color@)).srgb_to_linear(), effect.setting("gradient", 0.0))
	var tint: Color = effect.setting("tint", Color.WHITE)
	light_color = Color(hue.linear_to_srgb() * tint, 1.0)
	light_energy = energy * brightness * tint.a * effect.strength() * effect.setting("emission_strength", 1.0)
	light_energy *= effect.global_basis.y.length()
	# The card turns to the camera, and so does its right.
	var camera := get_viewport().get_camera_3d()
	var right := camera.global_basis.x if camera else Vector3.RIGHT
	global_position = effect.to_global(Vector3.UP * center.y) + right * center.x * effect.global_basis.x.length()


func _key_at(phase: float) -> Array:
	var place := clampf(phase, 0.0, 0.9999) * (KEYS.size() - 1)
	return range(5).map(func(part): return lerpf(KEYS[int(place)][part], KEYS[int(place) + 1][part], fmod(place, 1.0)))
