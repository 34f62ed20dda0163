// Trace cones through ever coarser copies of the lattice: a wider part reads a coarser copy.

// These were set by hand, on the `cycles` benchmark's first effect.
const WIDE = 0.5;  // A cone's width over its length, for light from all around.
const NARROW = 0.05;  // For a lamp.
const ROUNDING = 0.7;  // Toward a coarser level, so that cones overlap and miss no small fire.

struct Traced {
    clear: vec3f,
    light: vec3f,
}

// As if the copy had empty texels all around it.
fn inside_share(p: vec3f, level: f32) -> f32 {
    let within = p - inputs.corner;
    let texel = inputs.finest * exp2(level);
    let sides = saturate(min(within, inputs.extent - within) / texel + 0.5);
    return sides.x * sides.y * sides.z;
}

fn in_copy(copies: texture_3d<f32>, p: vec3f, level: f32) -> vec4f {
    return textureSampleLevel(copies, smoothly, (p - inputs.corner) / inputs.extent, level);
}

// Whether a node of this level is in the medium, or next to a node that is.
fn is_near_medium(p: vec3f, level: f32) -> bool {
    var sum = vec4f();
    for (var corner = 0.0; corner < 8; corner += 1) {
        let aside = (2 * tap_at(corner, 2) - 1) * inputs.finest * exp2(level);
        sum += in_copy(pyramid, p + aside, level);
    }
    return any(sum > vec4f(0));
}

fn trace(origin: vec3f, way: vec3f, farthest: f32, aperture: f32) -> Traced {
    let span = span_in(inputs.nodes, origin, way);
    var traced = Traced(ONE, ZERO);
    // A coarse copy reaches past the lattice, by about its own texel.
    var start = max(min(span.x, span.y) * (1 - 2 * aperture), 0);
    loop {
        let whole = max(inputs.finest, aperture * start);
        if start >= min(farthest, span.y + whole) || largest(traced.clear) < 1e-3 { break; }
        let level = min(floor(log2(whole / inputs.finest) + ROUNDING), inputs.top);
        let stretch = min(whole, farthest - start);
        let p = origin + way * (start + stretch / 2);
        let counted = stretch * inside_share(p, level);
        let found = in_copy(pyramid, p, level) * counted;
        var depth = found.www;
        if COLORED { depth = in_copy(dimming, p, level).xyz * counted; }
        let passed = transmitted(depth);
        traced.light += traced.clear * found.xyz * own_share(depth, passed);
        traced.clear = max(traced.clear * passed, vec3f(1e-12));
        start += whole;
    }
    return traced;
}
