// A few values of each pattern, which a device must get right. The place is `inputs.eye`.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if any(thread_of(id) > ZERO) { return; }
    let octaves = Octaves(2.0, 0.5, 2.0);
    var found = vec2f();
    if VORONOI {
        found.x = voronoi(inputs.eye, 1, octaves, Cells(0, 1, 1, 3, F1, 0, 0), 0, 0).x;
        found.y = voronoi(inputs.eye, 1, octaves, Cells(0, 1, 1, 3, F1, 0, 1), 0, 0).x;
    } else {
        found.x = noise(inputs.eye, octaves, 0, 0, 0, 3, FBM, 1, 0);
        found.y = noise(inputs.eye, octaves, 0, 0, 0, 4, FBM, 1, 1);
    }
    filled[0] = bitcast<u32>(found.x);
    filled[1] = bitcast<u32>(found.y);
}
