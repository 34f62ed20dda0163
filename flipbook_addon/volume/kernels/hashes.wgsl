// The hashes that decide Cycles' patterns.

fn rolled(x: u32, bits: u32) -> u32 {
    return (x << bits) | (x >> (32 - bits));
}

// One round of each half of Bob Jenkins' lookup3. The three words then change places.
fn stirred(s: vec3u, bits: u32) -> vec3u {
    return vec3u(s.y, s.z + s.y, (s.x - s.z) ^ rolled(s.z, bits));
}

fn settled(s: vec3u, bits: u32) -> vec3u {
    return vec3u(s.y, (s.z ^ s.y) - rolled(s.y, bits), s.x);
}

// Of the first `count` words.
fn jenkins(key: vec4u, count: i32) -> u32 {
    let used = select(vec4u(0), key, vec4i(0, 1, 2, 3) < vec4i(count));
    var s = used.xyz + (0xdeadbeefu + 4 * u32(count) + 13);
    if count == 4 {
        s = stirred(stirred(stirred(stirred(stirred(stirred(s, 4), 6), 8), 16), 19), 4);
        s.x += key.w;
    }
    s = settled(settled(settled(s, 14), 11), 25);
    return settled(settled(settled(settled(s, 16), 4), 14), 24).y;
}

// From 0 to 1.
fn chance(key: vec4f, count: i32) -> f32 {
    // A zero's sign would change its hash. Fast math may drop any float arithmetic that clears it.
    let bits = bitcast<vec4u>(key);
    let words = select(bits, vec4u(0), bits == vec4u(0x80000000u));
    return f32(jenkins(words, count)) / 4294967295.0;
}

// Jarzynski and Olano's PCG hashes, on signed words, from 0 to 1.
fn pcg_round(given: vec4i, count: i32) -> vec4i {
    var v = given;
    if count == 2 {
        v.x += v.y * 1664525;
        v.y += v.x * 1664525;
        return v;
    }
    v.x += v.y * select(v.z, v.w, count == 4);
    v.y += v.z * v.x;
    v.z += v.x * v.y;
    v.w += v.y * v.z;
    return v;
}

fn pcg(key: vec4f, count: i32) -> vec4f {
    let half_done = pcg_round(vec4i(key) * 1664525 + 1013904223, count);
    let done = pcg_round(half_done ^ (half_done >> vec4u(16)), count);
    return vec4f(done & vec4i(0x7fffffff)) / 2147483647.0;
}
