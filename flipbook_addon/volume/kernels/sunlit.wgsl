// What the lattice's own medium sends to each pixel of one sun, and the pixel's opacity.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = thread_of(id).xy;
    if any(pixel >= inputs.band.xy) { return; }
    let ray = ray_through(pixel + 0.5);
    let span = span_in(inputs.nodes, ray.origin, ray.way);
    let glance = glance_along(ray.way);
    var light = 0.0;
    var clear = 1.0;
    var along = max(span.x, 0) + inputs.stride / 2;
    for (; along < min(span.y, ray.length) && clear > 0.003; along += inputs.stride) {
        let p = ray.origin + ray.way * along;
        if is_filled(p) {
            let depth = fine(glow, p).www * inputs.stride;
            let passed = exp(-min(depth, vec3f(30)));
            let scattered = fine(scattering, p).xyz * direct_at(p, glance) * inputs.stride;
            light += clear * mean(own_share(depth, passed) * scattered);
            clear *= passed.x;
        }
    }
    seen[index_of(pixel, 0)] = vec4f(light, 0, 0, 1 - clear);
}
