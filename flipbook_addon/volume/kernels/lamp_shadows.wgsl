// The share of all the lamps' light that gets through the smoke.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = thread_of(id);
    let p = inputs.corner + (texel + 0.5) * inputs.finest;
    if any(texel * inputs.finest >= inputs.extent) || !is_near_medium(p, 0) { return; }
    var whole = ZERO;
    var arrived = ZERO;
    for (var index = 0; index < i32(inputs.lamp_count); index++) {
        let lamp = lamps[index];
        let away = distance(lamp.place, p);
        // Just outside a beam it counts a little, since nodes inside are interpolated from here.
        let light = shining(lamp, p) + 1e-4 * lamp.color / (away * away + 1) + 1e-30;
        let aperture = clamp(lamp.width / (away + 1e-6), NARROW, WIDE);
        whole += light;
        let traced = trace(p, unit(lamp.place - p), away * lamp.casts_shadows, aperture);
        arrived += light * traced.clear;
    }
    textureStore(new_light, vec3u(texel), packed(arrived / whole));
}
