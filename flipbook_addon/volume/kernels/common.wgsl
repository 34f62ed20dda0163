// What every kernel has. A place is in the lattice's nodes, and a medium is for one node's length.

const PI = 3.14159265;
const ZERO = vec3f(0);
const ONE = vec3f(1);
const FAR = 1e30;
const LARGEST_HALF = 65000.0;
const CELL = 4.0;

// Groups take turns in a scattered order, so that any run of them is a fair sample of the work.
fn thread_of(id: vec3u) -> vec3f {
    let turn = id.x / GROUP.x + u32(inputs.turns.x);
    let stepped = (turn * u32(inputs.turns.y)) & ((1u << u32(inputs.turns.z)) - 1u);
    let mixed = stepped ^ (stepped >> max(u32(inputs.turns.z) / 2u, 1u));
    let index = f32(select(mixed, turn, inputs.turns.z == 0));
    let counts = inputs.groups;
    let rows = floor((index + 0.5) / vec3f(1, counts.x, counts.x * counts.y));
    let group = rows - vec3f(rows.yz, 0) * counts;
    return select(vec3f(FAR), group * vec3f(GROUP) + vec3f(id % GROUP), group.z < counts.z);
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
    return flat_index(clamp(p / CELL, ZERO, inputs.cells - 0.5), inputs.cells);
}

fn is_filled(p: vec3f) -> bool {
    return filled[cell_at(p)] != 0;
}

fn fine(values: texture_3d<f32>, p: vec3f) -> vec4f {
    return textureSampleLevel(values, smoothly, p / inputs.nodes, 0);
}

fn coarse(values: texture_3d<f32>, p: vec3f) -> vec4f {
    return textureSampleLevel(values, smoothly, (p - inputs.corner) / inputs.extent, 0);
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
    return select(vec3f(0, 0, 1), unit(p - inputs.eye.xyz), inputs.eye.w > 0);
}

// Henyey and Greenstein's, by the cosine from the camera's ray to the light.
fn phase(cosine: vec3f) -> vec3f {
    let g = inputs.anisotropy;
    let spread = 1 + g * g - 2 * g * cosine;
    return (1 - g * g) / (4 * PI) / (spread * sqrt(spread));
}
