// Two of the six lights: the one that an axis points at, and its opposite.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let line = thread_of(id).xy;
    if any(line >= inputs.sweep_size.xy) { return; }
    let first = (inputs.sweep_axes * vec3f(line, 0)).xyz + 0.5;
    let way = inputs.sweep_axes[2].xyz;
    var whole = 0.0;
    for (var layer = 0.0; layer < inputs.sweep_size.z; layer += 1) {
        let p = first + way * layer;
        if is_filled(p) { whole += textureLoad(glow, vec3u(p), 0).w; }
    }
    var behind = 0.0;
    for (var layer = 0.0; layer < inputs.sweep_size.z; layer += 1) {
        let p = first + way * layer;
        if is_filled(p) {
            let own = textureLoad(glow, vec3u(p), 0).w;
            let depths = vec2f(whole - behind - own / 2, behind + own / 2);
            let is_clear = vec2f(vec2f(reach(p, way), reach(p, -way)) == vec2f(FAR));
            let roots = exp(-clamp(depths / 4, vec2f(0), vec2f(30))) * is_clear;
            textureStore(new_light, vec3u(p), vec4f(roots, 0, 0));
            behind += own;
        }
    }
}
