// The share of all the lamps' light that gets through the smoke.

var new_light: texture_storage_3d<rgba16float, write>;

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = thread_of(id);
    let p = lattice.corner + (texel + 0.5) * lattice.finest;
    if any(texel * lattice.finest >= lattice.extent) || !is_near_medium(p, 0) { return; }
    var whole = ZERO;
    var arrived = ZERO;
    for (var index = 0; index < i32(fittings.lamp_count); index++) {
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
