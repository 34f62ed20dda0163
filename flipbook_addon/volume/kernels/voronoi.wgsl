// Cycles' Voronoi Texture, in two to four dimensions. Blender 5 changed its hash.

const F1 = 0;
const F2 = 1;
const SMOOTH_F1 = 2;
const TO_EDGE = 3;

struct Cells {
    smoothness: f32,
    exponent: f32,
    randomness: f32,
    dimensions: i32,
    feature: i32,
    metric: i32,  // Euclidean, Manhattan, Chebyshev or Minkowski.
    uses_pcg: i32,
}

struct Site {
    distance: f32,
    color: vec3f,
    place: vec4f,
}

fn used_axes(c: Cells) -> vec4f {
    return vec4f(vec4i(0, 1, 2, 3) < vec4i(c.dimensions));
}

fn site_color(cell: vec4f, c: Cells) -> vec3f {
    if c.uses_pcg == 1 {
        return pcg(cell, max(c.dimensions, 3)).xyz;
    }
    if c.dimensions == 4 {
        return vec3f(chance(cell, 4), chance(cell.zxwy, 4), chance(cell.wzyx, 4));
    }
    let spare = vec4f(vec4i(0, 1, 2, 3) == vec4i(c.dimensions));
    let count = c.dimensions;
    let red = chance(cell, count);
    return vec3f(red, chance(cell + spare, count + 1), chance(cell + 2 * spare, count + 1));
}

// From a cell's corner to its site.
fn site_in(cell: vec4f, c: Cells) -> vec4f {
    var found = vec4f(site_color(cell, c), 0);
    if c.uses_pcg == 1 {
        found = pcg(cell, c.dimensions);
    } else if c.dimensions == 4 {
        let first = vec2f(chance(cell, 4), chance(cell.wxyz, 4));
        found = vec4f(first, chance(cell.zwxy, 4), chance(cell.yzwx, 4));
    }
    return found * saturate(c.randomness) * used_axes(c);
}

fn measured(way: vec4f, c: Cells) -> f32 {
    let d = abs(way);
    switch c.metric {
        case 0: { return length(d); }
        case 1: { return dot(d, vec4f(1)); }
        case 2: { return max(largest(d.xyz), d.w); }
        default: {
            return pow(dot(pow(d + 1e-20, vec4f(c.exponent)), used_axes(c)), 1 / c.exponent);
        }
    }
}

fn neighbors(reach: i32, c: Cells) -> i32 {
    let side = 2 * reach + 1;
    return side * side * select(1, side, c.dimensions > 2) * select(1, side, c.dimensions > 3);
}

// X changes fastest, since the smooth minimum depends on the order.
fn neighbor(index: i32, reach: i32, c: Cells) -> vec4f {
    let side = f32(2 * reach + 1);
    let rows = floor((f32(index) + 0.5) / vec4f(1, side, side * side, side * side * side));
    return (rows - vec4f(rows.yzw, 0) * side - f32(reach)) * used_axes(c);
}

struct Nearest {
    distances: vec2f,
    first: vec4f,  // The cells of the two nearest sites.
    second: vec4f,
}

fn with_site_of(cell: vec4f, p: vec4f, known: Nearest, c: Cells) -> Nearest {
    let away = measured(cell - p + site_in(cell, c), c);
    let d = known.distances;
    return Nearest(
        vec2f(min(away, d.x), min(max(away, d.x), d.y)),
        select(known.first, cell, away < d.x),
        select(select(known.second, cell, away < d.y), known.first, away < d.x),
    );
}

// No site is nearer than its cell's walls.
fn may_be_nearer(cell: vec4f, p: vec4f, known: Nearest, c: Cells) -> bool {
    return measured(p - clamp(p, cell, cell + 1), c) <= known.distances[i32(c.feature == F2)];
}

fn with_row_of(cell: vec4f, p: vec4f, known: Nearest, c: Cells) -> Nearest {
    if !may_be_nearer(cell, p, known, c) { return known; }
    let before = with_site_of(cell - vec4f(1, 0, 0, 0), p, known, c);
    return with_site_of(cell + vec4f(1, 0, 0, 0), p, with_site_of(cell, p, before, c), c);
}

// The point's own row comes first, so that most others can be left out. Rows are written out,
// since a loop's turn costs a software device as much as a hash.
fn nearest_site(p: vec4f, c: Cells) -> Site {
    let home = floor(p);
    let layers = neighbors(1, c) / 9;
    var known = Nearest(vec2f(FAR), home, home);
    for (var turn = 0; turn < layers; turn++) {
        let middle = home + neighbor(9 * ((turn + layers / 2) % layers) + 4, 1, c);
        known = with_row_of(middle, p, known, c);
        known = with_row_of(middle - vec4f(0, 1, 0, 0), p, known, c);
        known = with_row_of(middle + vec4f(0, 1, 0, 0), p, known, c);
    }
    let cell = select(known.first, known.second, c.feature == F2);
    let distance = known.distances[i32(c.feature == F2)];
    return Site(distance, site_color(cell, c), cell + site_in(cell, c));
}

fn smooth_site(p: vec4f, c: Cells) -> Site {
    let softness = clamp(c.smoothness / 2, 1e-6, 0.5);
    let home = floor(p);
    var sum = Site();
    for (var index = 0; index < neighbors(2, c); index++) {
        let cell = home + neighbor(index, 2, c);
        let place = cell + site_in(cell, c);
        let away = measured(place - p, c);
        let share = select(smoothstep(-softness, softness, sum.distance - away), 1.0, index == 0);
        let dip = softness * share * (1 - share);
        let lesser = dip / (1 + 3 * softness);
        sum.distance = mix(sum.distance, away, share) - dip;
        sum.color = mix(sum.color, site_color(cell, c), share) - lesser;
        sum.place = mix(sum.place, place, share) - lesser * used_axes(c);
    }
    return sum;
}

fn to_edge(p: vec4f, c: Cells) -> f32 {
    let own = nearest_site(p, c).place - p;
    var least = FAR;
    for (var index = 0; index < neighbors(1, c); index++) {
        let cell = floor(p) + neighbor(index, 1, c);
        let other = cell - p + site_in(cell, c);
        let apart = length(other - own);
        least = min(least, select(FAR, dot(own + other, other - own) / (2 * apart), apart > 0.01));
    }
    return least;
}

// `wanted` is 0 for its distance, 1 for its color and 2 for its position.
fn voronoi(
    given: vec4f, scale: f32, octaves: Octaves, c: Cells, is_normalized: i32, wanted: i32,
) -> vec3f {
    let roughness = saturate(octaves.roughness);
    let detail = select(clamp(octaves.detail, 0, 15), 0.0, roughness == 0);
    let longest = 0.5 + 0.5 * saturate(c.randomness);
    let p = given * scale * used_axes(c);
    var sum = Site(select(0.0, 8.0, c.feature == TO_EDGE), ZERO, vec4f());
    var most = select(0.0, longest, c.feature == TO_EDGE);
    var amplitude = 1.0;
    var fineness = 1.0;
    for (var octave = 0.0; octave < detail + 1; octave += 1) {
        let weight = amplitude * min(detail + 1 - octave, 1);
        if c.feature == TO_EDGE {
            let nearer = min(sum.distance, to_edge(p * fineness, c) / fineness);
            sum.distance = mix(sum.distance, nearer, weight);
            most = mix(most, longest / fineness, weight);
        } else {
            var site: Site;
            if c.feature == SMOOTH_F1 {
                site = smooth_site(p * fineness, c);
            } else {
                site = nearest_site(p * fineness, c);
            }
            sum.distance += site.distance * weight;
            sum.color += site.color * weight;
            sum.place = mix(sum.place, site.place / fineness, weight);
            most += weight;
        }
        amplitude *= roughness;
        fineness *= octaves.lacunarity;
    }
    if is_normalized == 1 {
        let farthest = measured(longest * used_axes(c), c) * select(1.0, 2.0, c.feature == F2);
        sum.distance /= most * select(farthest, 1.0, c.feature == TO_EDGE);
        sum.color /= most;
    }
    switch wanted {
        case 0: { return vec3f(sum.distance); }
        case 1: { return sum.color; }
        default: { return divided(sum.place.xyz, vec3f(scale)); }
    }
}
