// Add the lamps, or one more sun, to the light of those before.

fn shadow_at(p: vec3f) -> vec3f {
    if !FAN { return unpacked(coarse(lamp_shadows, p)); }
    let own = vec4f(p - lamps[0].place, 0) * inputs.fan_axes;
    let within = (vec3f(own.xy / own.z, own.z) - inputs.fan_start) / inputs.fan_extent;
    return unpacked(textureSampleLevel(lamp_shadows, smoothly, within, 0));
}

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let p = thread_of(id) + 0.5;
    if any(p > inputs.nodes) || !is_filled(p) { return; }
    let onward = onward_at(p);
    var unshadowed = ZERO;
    for (var index = 0; index < i32(inputs.lamp_count); index++) {
        let lamp = lamps[index];
        let toward = unit(lamp.place - p);
        if lamp.casts_shadows == 0 || reach(p, toward) >= distance(lamp.place, p) {
            unshadowed += shining(lamp, p) * phase(vec3f(dot(toward, onward)));
        }
    }
    let light = direct_at(p, glance_along(onward)) + unshadowed * shadow_at(p);
    textureStore(new_light, vec3u(p), packed(light));
}
