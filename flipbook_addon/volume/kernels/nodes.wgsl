// The longer formulas of shader.py. They give what Cycles' nodes do.

fn divided(a: vec3f, b: vec3f) -> vec3f {
    return select(a / b, ZERO, b == ZERO);
}

fn power(a: vec3f, b: vec3f) -> vec3f {
    let size = select(pow(abs(a), b), vec3f(b == ZERO), a == ZERO);
    let sign_below_zero = vec3f(b == floor(b)) * (1 - 4 * fract(b / 2));
    return size * select(ONE, sign_below_zero, a < ZERO);
}

fn logarithm(a: vec3f, b: vec3f) -> vec3f {
    return divided(log(select(ONE, a, a > ZERO)), log(select(ONE, b, b > ZERO)));
}

fn wrapped(x: vec3f, high: vec3f, low: vec3f) -> vec3f {
    return low + (high - low) * fract(divided(x - low, high - low));
}

fn smooth_minimum(a: vec3f, b: vec3f, reach: vec3f) -> vec3f {
    let near = divided(max(reach - abs(a - b), ZERO), reach);
    return min(a, b) - near * near * near * reach / 6;
}

// Around X, then Y, then Z.
fn euler(angles: vec3f) -> mat3x3f {
    let c = cos(angles);
    let s = sin(angles);
    return mat3x3f(c.z, s.z, 0, -s.z, c.z, 0, 0, 0, 1)
        * mat3x3f(c.y, 0, -s.y, 0, 1, 0, s.y, 0, c.y)
        * mat3x3f(1, 0, 0, 0, c.x, s.x, 0, -s.x, c.x);
}

fn looked_up(start: f32, share: vec3f, is_smooth: f32) -> vec3f {
    let place = saturate(share.x) * 256;
    let at = u32(start) + u32(place);
    return mix(tables[at].xyz, tables[at + 1].xyz, fract(place) * is_smooth);
}

fn each_looked_up(start: f32, shares: vec3f, is_smooth: f32) -> vec3f {
    return vec3f(
        looked_up(start, shares.xxx, is_smooth).x,
        looked_up(start, shares.yyy, is_smooth).y,
        looked_up(start, shares.zzz, is_smooth).z,
    );
}

// Linear, quadratic, easing, diagonal, radial, spherical, and the square of that.
fn gradient(p: vec3f, kind: i32) -> f32 {
    let along = saturate(p.x);
    let inward = saturate(0.999999 - length(p));
    switch kind {
        case 0: { return along; }
        case 1: { return along * along; }
        case 2: { return smoothstep(0.0, 1.0, along); }
        case 3: { return saturate((p.x + p.y) / 2); }
        case 4: { return saturate(atan2(p.y, p.x + 1e-20) / (2 * PI) + 0.5); }
        case 5: { return inward; }
        default: { return inward * inward; }
    }
}

// `axis` 3 is the diagonal for bands, and a sphere for rings. Profiles are sine, saw and triangle.
fn wave(
    p: vec3f, distortion: f32, detail: f32, detail_scale: f32, roughness: f32, offset: f32,
    has_rings: i32, axis: i32, profile: i32,
) -> f32 {
    let along = vec3f(vec3i(axis) == vec3i(0, 1, 2));
    let bands = select(dot(p, along), (p.x + p.y + p.z) / 2, axis == 3);
    var angle = 20 * select(bands, length(p * (1 - along)), has_rings == 1) + offset;
    if distortion != 0 {
        let octaves = Octaves(detail, roughness, 2);
        let lumps = fractal(vec4f(p * detail_scale, 0), octaves, 0, 0, 3, FBM, 1);
        angle += distortion * (2 * lumps - 1);
    }
    let turns = angle / (2 * PI);
    switch profile {
        case 0: { return 0.5 - cos(angle) / 2; }
        case 1: { return fract(turns); }
        default: { return 2 * abs(turns - floor(turns + 0.5)); }
    }
}
