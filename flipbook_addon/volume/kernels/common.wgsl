// What every kernel has. A place is in the lattice's nodes, and a medium is for one node's length.

const PI = 3.14159265;
const ZERO = vec3f(0);
const ONE = vec3f(1);
const FAR = 1e30;
const LARGEST_HALF = 65000.0;
const CELL = 4.0;

struct Lattice {
    nodes: vec3f,
    first_row: f32,  // Of this dispatch. A long job takes several.
    cells: vec3f,
    anisotropy: f32,
    eye: vec4f,  // The last is 1 in perspective.
    // The box of the coarse copies, their finest texel, and their last level.
    corner: vec3f,
    finest: f32,
    extent: vec3f,
    top: f32,
}
var<uniform> lattice: Lattice;
var<storage, read_write> filled: array<u32>;  // Whether each cell is near any medium.
var smoothly: sampler;

fn thread_of(id: vec3u) -> vec3f {
    return vec3f(id) + vec3f(0, lattice.first_row, 0);
}

fn mean(v: vec3f) -> f32 {
    return (v.x + v.y + v.z) / 3;
}

fn largest(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn smallest(v: vec3f) -> f32 {
    return min(v.x, min(v.y, v.z));
}

fn unit(v: vec3f) -> vec3f {
    return v * inverseSqrt(max(dot(v, v), 1e-30));
}

fn flat_index(cell: vec3f, counts: vec3f) -> u32 {
    let at = vec3u(cell);
    return at.x + u32(counts.x) * (at.y + u32(counts.y) * at.z);
}

// The middle of one of `taps` cubed parts of a unit cube. Software drivers divide integers slowly.
fn tap_at(index: f32, taps: f32) -> vec3f {
    let rows = floor((index + 0.5) / vec3f(1, taps, taps * taps));
    return (rows - vec3f(rows.yz, 0) * taps + 0.5) / taps;
}

fn cell_at(p: vec3f) -> u32 {
    return flat_index(clamp(p / CELL, ZERO, lattice.cells - 0.5), lattice.cells);
}

fn is_filled(p: vec3f) -> bool {
    return filled[cell_at(p)] != 0;
}

fn fine(values: texture_3d<f32>, p: vec3f) -> vec4f {
    return textureSampleLevel(values, smoothly, p / lattice.nodes, 0);
}

fn coarse(values: texture_3d<f32>, p: vec3f) -> vec4f {
    return textureSampleLevel(values, smoothly, (p - lattice.corner) / lattice.extent, 0);
}

// Light falls off exponentially between two nodes, and its fourth root nearly in a line.
fn packed(light: vec3f) -> vec4f {
    return vec4f(sqrt(sqrt(light)), 0);
}

fn unpacked(stored: vec4f) -> vec3f {
    let root = stored.xyz * stored.xyz;
    return root * root;
}

fn transmitted(depth: vec3f) -> vec3f {
    // Tinier results would be denormal numbers, which are slow.
    let held = min(depth, vec3f(30));
    return select(vec3f(exp(-held.x)), exp(-held), COLORED);
}

// What a step of this optical depth leaves of the light that it gives off itself.
fn own_share(depth: vec3f, passed: vec3f) -> vec3f {
    return select((1 - passed) / depth, 1 - depth / 2, depth < vec3f(0.01));
}

// Where a ray enters and leaves a box that starts at the origin.
fn span_in(size: vec3f, origin: vec3f, way: vec3f) -> vec2f {
    let slowness = 1 / select(way, vec3f(1e-9), abs(way) < vec3f(1e-9));
    let first = -origin * slowness;
    let second = (size - origin) * slowness;
    return vec2f(largest(min(first, second)), smallest(max(first, second)));
}

// The way that the camera's ray goes through a place.
fn onward_at(p: vec3f) -> vec3f {
    return select(vec3f(0, 0, 1), unit(p - lattice.eye.xyz), lattice.eye.w > 0);
}

// Henyey and Greenstein's, by the cosine from the camera's ray to the light.
fn phase(cosine: vec3f) -> vec3f {
    let g = lattice.anisotropy;
    let spread = 1 + g * g - 2 * g * cosine;
    return (1 - g * g) / (4 * PI) / (spread * sqrt(spread));
}
