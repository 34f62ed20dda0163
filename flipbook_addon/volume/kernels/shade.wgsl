// Each node's mean of the medium. The material is applied first, and the mean taken of that.

const FAINTEST = 1e-5;  // A hundred such nodes in a row would not show in 8 bits.

struct Shading {
    taps: f32,
    span: f32,  // Of a node, in the smoke's finest detail.
}
var<uniform> shading: Shading;
var new_glow: texture_storage_3d<rgba16float, write>;  // With the mean extinction last.
var new_scattering: texture_storage_3d<rgba16float, write>;
var new_extinction: texture_storage_3d<rgba16float, write>;

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let node = thread_of(id);
    if any(node >= lattice.nodes) { return; }
    let count = shading.taps * shading.taps * shading.taps;
    var sum = Medium();
    // A node that is small beside a brick first looks whether its middle is in one.
    for (var tap = -f32(count > 1 && shading.span <= 5); tap < count; tap += 1) {
        let found = medium_at(node + select(tap_at(tap, shading.taps), vec3f(0.5), tap < 0));
        if tap >= 0 { sum = together(sum, found); } else if found.volumes == 0 { return; }
    }
    let share = 1 / count;
    // Where thin things may lie between the taps, rays search every brick.
    let may_hide_some = sum.volumes > 0 && shading.span >= 2 * shading.taps;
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
