// What the code that compiler.py writes is built on.

struct Medium {
    extinction: vec3f,
    scattering: vec3f,
    emission: vec3f,
    way: vec3f,  // Where it goes in a frame, times how much of it shows.
    volumes: f32,  // How many have a brick here.
}

fn row(at: i32) -> vec4f {
    return numbers[at];
}

fn moved(at: i32, p: vec3f) -> vec3f {
    let point = vec4f(p, 1);
    return vec3f(dot(row(at), point), dot(row(at + 1), point), dot(row(at + 2), point));
}

// The table's entry for a place that is counted in bricks. Entry 0 is empty.
fn grid_cell(at: i32, place: vec3f) -> u32 {
    let counts = row(at + 3).xyz;
    let start = u32(row(at + 4).x) * 4096 + u32(row(at + 4).y);
    let is_within = all(place >= ZERO) && all(place < counts);
    return select(0u, start + flat_index(max(place, ZERO), counts), is_within);
}

fn in_brick(bricks: texture_3d<f32>, slot: u32, place: vec3f) -> vec4f {
    let corner = vec3f(vec3u(slot, slot >> 8, slot >> 16) & vec3u(255));
    let texel = corner * 9 + fract(place) * 8 + 0.5;
    return textureSampleLevel(bricks, smoothly, texel / vec3f(textureDimensions(bricks)), 0);
}

fn early_grid(at: i32, p: vec3f, is_inside: ptr<function, bool>) -> vec4f {
    let place = moved(at, p);
    let slot = early_table[grid_cell(at, place)];
    if slot == 0 { return vec4f(); }
    *is_inside = true;
    return in_brick(early_bricks, slot, place) * row(at + 5);
}

fn late_grid(at: i32, p: vec3f, is_inside: ptr<function, bool>) -> vec4f {
    let place = moved(at, p);
    let slot = late_table[grid_cell(at, place)];
    if slot == 0 { return vec4f(); }
    *is_inside = true;
    return in_brick(late_bricks, slot, place) * row(at + 5);
}

fn flow_at(at: i32, p: vec3f) -> vec3f {
    let texel = clamp(moved(at, p), ZERO, row(at + 3).xyz) + vec3f(0, 0, row(at + 3).w) + 0.5;
    let way = textureSampleLevel(flows, smoothly, texel / vec3f(textureDimensions(flows)), 0);
    return moved(at + 4, way.xyz);
}

fn shows(medium: Medium) -> f32 {
    return largest(medium.extinction) + largest(medium.emission);
}

// Values are held in range, which also takes care of infinities.
fn shaded(
    extinction: vec3f, scattering: vec3f, emission: vec3f, strength: f32, way: vec3f,
) -> Medium {
    let most = vec3f(LARGEST_HALF);
    var medium = Medium(
        clamp(extinction * strength, ZERO, most),
        clamp(scattering * strength, ZERO, most),
        clamp(emission * strength, ZERO, most),
        way,
        1,
    );
    medium.way *= shows(medium);
    return medium;
}

fn together(a: Medium, b: Medium) -> Medium {
    return Medium(
        a.extinction + b.extinction,
        a.scattering + b.scattering,
        a.emission + b.emission,
        a.way + b.way,
        a.volumes + b.volumes,
    );
}
