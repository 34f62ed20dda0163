// One level of a pyramid, from the one below it or from the lattice.

// The light that a node sends on, and its extinction.
fn sent_on(p: vec3f) -> vec4f {
    if any(p < ZERO) || any(p > inputs.nodes) || !is_filled(p) { return vec4f(); }
    let own = textureLoad(source, vec3u(p), 0);
    let share = textureLoad(scattering, vec3u(p), 0).xyz;
    let glance = glance_along(onward_at(p));
    var light = own.xyz;
    switch i32(inputs.kind) {
        case 1: { light += share * (direct_at(p, glance) + coarse(soft_color, p).xyz); }
        case 2: { light += share * coarse(soft_glow, p).xyz; }
        case 3: { light = mean(share) * (six_at(p, glance)[0] + coarse(soft_positive, p).xyz); }
        default: { light = mean(share) * (six_at(p, glance)[1] + coarse(soft_negative, p).xyz); }
    }
    return vec4f(light, own.w);
}

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = thread_of(id);
    let size = vec3f(textureDimensions(source));
    let first = inputs.start + texel * inputs.span;
    if any(first >= size) || any(first + inputs.span <= ZERO) { return; }
    // A lookup between eight texels gives their mean. The lattice's sides are empty.
    let taps = select(max(inputs.span / 2, 1), inputs.span, SENDS_ON);
    let count = taps * taps * taps;
    var sum = vec4f();
    for (var tap = 0.0; tap < count; tap += 1) {
        let p = first + tap_at(tap, taps) * inputs.span;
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
