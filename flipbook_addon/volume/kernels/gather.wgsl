// Add the lamps, or one more sun, to the light of those before.

var lamp_shadows: texture_3d<f32>;
var new_light: texture_storage_3d<rgba16float, write>;

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let p = thread_of(id) + 0.5;
    if any(p > lattice.nodes) || !is_filled(p) { return; }
    let onward = onward_at(p);
    var unshadowed = ZERO;
    for (var index = 0; index < i32(fittings.lamp_count); index++) {
        let lamp = lamps[index];
        let toward = unit(lamp.place - p);
        if lamp.casts_shadows == 0 || reach(p, toward) >= distance(lamp.place, p) {
            unshadowed += shining(lamp, p) * phase(vec3f(dot(toward, onward)));
        }
    }
    let light = direct_at(p, glance_along(onward)) + unshadowed * unpacked(coarse(lamp_shadows, p));
    textureStore(new_light, vec3u(p), packed(light));
}
