// Each node's mean of the medium. The material is applied first, and the mean taken of that.

const FAINTEST = 1e-6;

struct Shading {
    taps: f32,
    may_miss: f32,  // From one tap to the next, in the smoke's finest detail.
}
var<uniform> shading: Shading;
var new_glow: texture_storage_3d<rgba16float, write>;  // With the mean extinction last.
var new_scattering: texture_storage_3d<rgba16float, write>;
var new_extinction: texture_storage_3d<rgba16float, write>;

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let node = thread_of(id);
    if any(node >= lattice.nodes) { return; }
    let taps = i32(shading.taps);
    var sum = Medium();
    for (var tap = 0; tap < taps * taps * taps; tap++) {
        let within = vec3f(tap / vec3i(1, taps, taps * taps) % taps);
        sum = together(sum, medium_at(node + (within + 0.5) / shading.taps));
    }
    let share = 1 / f32(taps * taps * taps);
    // Where thin things may lie between the taps, rays search every brick.
    if shows(sum) * share < FAINTEST && (sum.volumes == 0 || shading.may_miss < 1.5) { return; }

    let texel = vec3u(node);
    textureStore(new_glow, texel, vec4f(sum.emission, mean(sum.extinction)) * share);
    if SCATTERING { textureStore(new_scattering, texel, vec4f(sum.scattering * share, 0)); }
    if COLORED { textureStore(new_extinction, texel, vec4f(sum.extinction * share, 0)); }
    // Light is wanted for two nodes around, since it is interpolated.
    for (var corner = 0; corner < 8; corner++) {
        let side = vec3f(vec3i(corner, corner >> 1, corner >> 2) & vec3i(1));
        filled[cell_at(node + 4 * side - 1.5)] = 1u;
    }
}
