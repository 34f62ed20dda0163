// Each node's mean of the medium. The material is applied first, and the mean taken of that.

const FAINTEST = 1e-5;  // A hundred such nodes in a row would not show in 8 bits.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let node = thread_of(id);
    if any(node >= inputs.nodes) { return; }
    let count = inputs.taps * inputs.taps * inputs.taps;
    var sum = Medium();
    // A node that is small beside a brick first looks whether its middle is in one.
    for (var tap = -f32(count > 1 && inputs.span <= 5); tap < count; tap += 1) {
        let found = medium_at(node + select(tap_at(tap, inputs.taps), vec3f(0.5), tap < 0));
        if tap >= 0 { sum = together(sum, found); } else if found.volumes == 0 { return; }
    }
    let share = 1 / count;
    // Where thin things may lie between the taps, rays search every brick.
    let may_hide_some = sum.volumes > 0 && inputs.span >= 2 * inputs.taps;
    if shows(sum) * share < FAINTEST && !may_hide_some { return; }

    let texel = vec3u(node);
    textureStore(new_glow, texel, vec4f(sum.emission, mean(sum.extinction)) * share);
    if SCATTERING { textureStore(new_scattering, texel, vec4f(sum.scattering * share, 0)); }
    if COLORED { textureStore(new_extinction, texel, vec4f(sum.extinction * share, 0)); }
    // Light is interpolated, so it is wanted for two nodes around. That reaches eight cells. A 2 in
    // the last says that a neighbor has marked them all.
    let last = cell_at(node + 2.5);
    if filled[last] == 2 { return; }
    for (var corner = 0.0; corner < 7; corner += 1) {
        let cell = cell_at(node + 8 * tap_at(corner, 2) - 3.5);
        if filled[cell] == 0 { filled[cell] = 1u; }
    }
    filled[last] = 2u;
}
