// Cycles' Noise Texture, in one to four dimensions.

const FBM = 0;
const MULTIFRACTAL = 1;
const HYBRID = 2;
const RIDGED = 3;
const TERRAIN = 4;

struct Octaves {
    detail: f32,
    roughness: f32,
    lacunarity: f32,
}

fn fade(t: vec4f) -> vec4f {
    return t * t * t * (t * (t * 6 - 15) + 10);
}

fn flipped(x: f32, bit: u32) -> f32 {
    return select(x, -x, bit != 0);
}

// Perlin's slope at one corner of a cell, `d` away from it.
fn slope(corner: vec4i, d: vec4f, dimensions: i32) -> f32 {
    let h = jenkins(bitcast<vec4u>(corner), dimensions);
    if dimensions == 1 {
        return flipped(f32(1 + (h & 7)), h & 8) * d.x;
    }
    if dimensions == 2 {
        let pair = select(d.yx, d.xy, (h & 7) < 4);
        return flipped(pair.x, h & 1) + flipped(2 * pair.y, h & 2);
    }
    if dimensions == 3 {
        let second = select(select(d.z, d.x, (h & 13) == 12), d.y, (h & 15) < 4);
        return flipped(select(d.y, d.x, (h & 15) < 8), h & 1) + flipped(second, h & 2);
    }
    let three = select(d.yzw, d.xyz, vec3u(h & 31) < vec3u(24, 16, 8));
    return flipped(three.x, h & 1) + flipped(three.y, h & 2) + flipped(three.z, h & 4);
}

fn along_x(corner: vec4i, d: vec4f, share: f32, dimensions: i32) -> f32 {
    let next = slope(corner + vec4i(1, 0, 0, 0), d - vec4f(1, 0, 0, 0), dimensions);
    return mix(slope(corner, d, dimensions), next, share);
}

fn along_y(corner: vec4i, d: vec4f, shares: vec4f, dimensions: i32) -> f32 {
    let first = along_x(corner, d, shares.x, dimensions);
    if dimensions < 2 { return first; }
    let next = along_x(corner + vec4i(0, 1, 0, 0), d - vec4f(0, 1, 0, 0), shares.x, dimensions);
    return mix(first, next, shares.y);
}

fn along_z(corner: vec4i, d: vec4f, shares: vec4f, dimensions: i32) -> f32 {
    let first = along_y(corner, d, shares, dimensions);
    if dimensions < 3 { return first; }
    let next = along_y(corner + vec4i(0, 0, 1, 0), d - vec4f(0, 0, 1, 0), shares, dimensions);
    return mix(first, next, shares.z);
}

// From about -1 to 1.
fn perlin(p: vec4f, dimensions: i32) -> f32 {
    let cell = vec4i(floor(p));
    let d = p - floor(p);
    let shares = fade(d);
    var sum = along_z(cell, d, shares, dimensions);
    if dimensions == 4 {
        let next = along_z(cell + vec4i(0, 0, 0, 1), d - vec4f(0, 0, 0, 1), shares, dimensions);
        sum = mix(sum, next, shares.w);
    }
    return sum * vec4f(0.25, 0.6616, 0.982, 0.8344)[dimensions - 1];
}

// A last octave that is not whole counts for its part.
fn fractal(
    start: vec4f, octaves: Octaves, offset: f32, gain: f32,
    dimensions: i32, kind: i32, is_normalized: i32,
) -> f32 {
    let detail = clamp(octaves.detail, 0, 15);
    var p = start;
    var amplitude = 1.0;
    var weight = 1.0;
    var sums = vec2f();  // Of the octaves, and of their amplitudes.
    var value = f32(kind == MULTIFRACTAL);
    let count = select(detail, floor(detail), kind == RIDGED) + 1;
    for (var octave = 0.0; octave < count; octave += 1) {
        let n = perlin(p, dimensions);
        var next = value;
        if kind == FBM {
            sums += vec2f(n, 1) * amplitude;
            next = select(sums.x, 0.5 + 0.5 * sums.x / sums.y, is_normalized == 1);
        } else if kind == MULTIFRACTAL {
            next *= 1 + amplitude * n;
        } else if kind == HYBRID {
            let signal = (n + offset) * amplitude * select(0.0, min(weight, 1), weight > 0.001);
            next += signal;
            weight = gain * signal;
        } else if kind == RIDGED {
            let signal = (offset - abs(n)) * (offset - abs(n)) * weight;
            next += signal * amplitude;
            weight = saturate(signal * gain);
        } else {
            next += (n + offset) * amplitude * select(value, 1.0, octave == 0);
        }
        value = mix(value, next, min(detail + 1 - octave, 1));
        amplitude *= max(octaves.roughness, 0);
        p *= octaves.lacunarity;
    }
    return value;
}

// A far place that has its own pattern.
fn elsewhere(seed: i32, dimensions: i32) -> vec4f {
    let s = f32(seed);
    let x = chance(vec4f(s, 0, 0, 0), min(dimensions, 2));
    let y = chance(vec4f(s, 1, 0, 0), 2);
    return 100 + 100 * vec4f(x, y, chance(vec4f(s, 2, 0, 0), 2), chance(vec4f(s, 3, 0, 0), 2));
}

// One `channel` of its color. The first is its factor too.
fn noise(
    given: vec4f, octaves: Octaves, offset: f32, gain: f32, distortion: f32,
    dimensions: i32, kind: i32, is_normalized: i32, channel: i32,
) -> f32 {
    let start = select(given, given.wwww, dimensions == 1);
    var p = start;
    for (var axis = 0; distortion != 0 && axis < dimensions; axis++) {
        let along = vec4f(vec4i(axis) == vec4i(0, 1, 2, 3));
        p += along * distortion * perlin(start + elsewhere(axis, dimensions), dimensions);
    }
    if channel > 0 {
        p += elsewhere(dimensions + channel - 1, dimensions);
    }
    return fractal(p, octaves, offset, gain, dimensions, kind, is_normalized);
}
