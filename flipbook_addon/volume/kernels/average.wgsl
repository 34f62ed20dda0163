// One level of a pyramid, from the one below it or from the lattice.

struct Averaging {
    start: vec3f,  // Of the first mean, in the source's texels.
    span: f32,  // Texels along each mean.
    kind: f32,  // As in lighting.py.
}
var<uniform> averaging: Averaging;
var source: texture_3d<f32>;
var scattering: texture_3d<f32>;
var means: texture_storage_3d<rgba16float, write>;

// The light that a node sends on, and its extinction.
fn sent_on(p: vec3f) -> vec4f {
    if any(p < ZERO) || any(p > lattice.nodes) || !is_filled(p) { return vec4f(); }
    let own = textureLoad(source, vec3u(p), 0);
    let share = textureLoad(scattering, vec3u(p), 0).xyz;
    let glance = glance_along(onward_at(p));
    var light = own.xyz;
    switch i32(averaging.kind) {
        case 1: { light += share * (direct_at(p, glance) + coarse(soft_color, p).xyz); }
        case 2: { light += share * coarse(soft_glow, p).xyz; }
        case 3: { light = mean(share) * (six_at(p, glance)[0] + coarse(soft_positive, p).xyz); }
        default: { light = mean(share) * (six_at(p, glance)[1] + coarse(soft_negative, p).xyz); }
    }
    return vec4f(light, own.w);
}

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = thread_of(id);
    let size = vec3f(textureDimensions(source));
    let first = averaging.start + texel * averaging.span;
    if any(first >= size) || any(first + averaging.span <= ZERO) { return; }
    // A lookup between eight texels gives their mean. The lattice's sides are empty.
    let taps = select(max(averaging.span / 2, 1), averaging.span, SENDS_ON);
    let count = taps * taps * taps;
    var sum = vec4f();
    for (var tap = 0.0; tap < count; tap += 1) {
        let p = first + tap_at(tap, taps) * averaging.span;
        if SENDS_ON {
            sum += sent_on(p);
        } else {
            sum += textureSampleLevel(source, smoothly, p / size, 0);
        }
    }
    if any(sum > vec4f(0)) {
        textureStore(means, vec3u(texel), min(sum / count, vec4f(LARGEST_HALF)));
    }
}
