// The share of a sun that gets to each layer, as a running sum along lines that point at it.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let line = thread_of(id).xy;
    let size = inputs.sweep_size;
    if any(line >= size.xy) { return; }
    let rise = dot(inputs.sweep_axes[2].xyz, inputs.sun_way);
    let half_step = inputs.casts_shadows / abs(rise) / 2;
    var depth = ZERO;
    var lap = vec2f();
    for (var count = 0.0; count < size.z; count += 1) {
        let layer = select(count, size.z - 1 - count, rise > 0);
        let across = line + 0.5 + inputs.sun_lean * layer;
        // A line that leaves by one side comes in again by the other, as a new one.
        let laps = floor(across / size.xy);
        depth = select(depth, ZERO, any(laps != lap));
        lap = laps;
        let p = (inputs.sweep_axes * vec3f(across - laps * size.xy, layer + 0.5)).xyz;
        if is_filled(p) {
            let half_depth = extinction_at(p) * half_step;
            let is_clear = inputs.casts_shadows == 0 || reach(p, inputs.sun_way) == FAR;
            let root = transmitted((depth + half_depth) / 4) * f32(is_clear);
            textureStore(new_light, vec3u(vec3f(line, layer)), vec4f(root, 0));
            depth += 2 * half_depth;
        }
    }
}
