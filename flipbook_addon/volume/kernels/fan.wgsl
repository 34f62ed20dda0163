// The share of a small lamp that gets to each layer, as a running sum along lines that leave it.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let line = thread_of(id).xy;
    let size = vec3f(textureDimensions(new_light));
    if any(line >= size.xy) { return; }
    let step = inputs.fan_extent / size;
    let onward = (inputs.fan_axes * vec3f(inputs.fan_start.xy + (line + 0.5) * step.xy, 1)).xyz;
    let half_step = length(onward) * step.z / 2;
    var depth = ZERO;
    for (var layer = 0.0; layer < size.z; layer += 1) {
        let p = lamps[0].place + onward * (inputs.fan_start.z + (layer + 0.5) * step.z);
        if is_filled(p) {
            let half_depth = extinction_at(p) * half_step;
            let root = transmitted((depth + half_depth) / 4);
            textureStore(new_light, vec3u(vec3f(line, layer)), vec4f(root, 0));
            depth += 2 * half_depth;
        }
    }
}
