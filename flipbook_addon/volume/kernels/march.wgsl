// March each pixel's rays, front to back, and shade every sample.

const OPAQUE = 1e-3;  // The share of light that is taken for none.

var<private> color: vec4f;  // Or else the motion across and down, and how much shows.
var<private> fire: vec4f;  // With how much shows.
var<private> positive: vec4f;  // With that times its depth.
var<private> negative: vec3f;
var<private> all_sides: vec3f;

fn on_screen(p: vec3f) -> vec2f {
    let clip = vec4f(p, 1) * inputs.to_clip;
    return clip.xy / max(clip.w, 1e-6);
}

// `weight` is the length that the sample counts for, less what hides it.
fn add_sample(p: vec3f, medium: Medium, weight: vec3f, glance: Glance) {
    let shown = mean(weight) * shows(medium);
    if MOTION {
        color += vec4f(on_screen(p + medium.way / shows(medium)) - on_screen(p), 1, 0) * shown;
        return;
    }
    var light = direct_at(p, glance);
    if SOFT { light += coarse(soft_color, p).xyz; }
    let own = weight * medium.emission;
    let scattered = weight * medium.scattering;
    color += vec4f(own + scattered * light, mean(weight * medium.extinction));
    if !PASSES { return; }

    var six = six_at(p, glance);
    if BOUNCES { six += mat2x3f(coarse(soft_positive, p).xyz, coarse(soft_negative, p).xyz); }
    fire += vec4f(own + scattered * coarse(soft_glow, p).xyz, shown);
    positive += vec4f(mean(scattered) * six[0], shown * (p.z - inputs.eye.z));
    negative += mean(scattered) * six[1];
    all_sides += scattered * mean(six[0] + six[1]) / 2;
}

// Return the share of light that gets through, of that which is `left`.
fn march_part(ray: Ray, span: vec2f, offset: f32, left: vec3f) -> vec3f {
    let stride = inputs.stride;
    let glance = glance_along(ray.way);
    let slowness = 1 / max(abs(ray.way) * stride, vec3f(1e-9));
    var clear = left;
    // Samples keep their places along a ray, whatever the bounds are on this frame.
    var along = (floor(span.x / stride - offset + 0.5) + offset) * stride;
    let end = select(-FAR, span.y + stride / 2, span.y > span.x);
    while along < end && largest(clear) > OPAQUE {
        var p = ray.origin + ray.way * along;
        while along < end && !is_filled(p) {
            let walls = (floor(p / CELL) + step(ZERO, ray.way)) * CELL;
            along += max(ceil(smallest((abs(walls - p) + 1e-3) * slowness)), 1) * stride;
            p = ray.origin + ray.way * along;
        }
        let stretch = min(along + stride / 2, span.y) - max(along - stride / 2, span.x);
        let medium = medium_at(p);
        if stretch > 0 && shows(medium) > 0 {
            let depth = medium.extinction * stretch;
            let passed = transmitted(depth);
            add_sample(p, medium, clear * own_share(depth, passed) * stretch, glance);
            clear *= passed;
        }
        along += stride;
    }
    return clear;
}

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = thread_of(id).xy;
    if any(pixel >= inputs.band.xy) { return; }
    let count = inputs.across * inputs.across;
    var through = ZERO;
    for (var index = 0.0; index < count; index += 1) {
        let key = vec4f(pixel.x, pixel.y + inputs.band.z, index, 0);
        let aside = (pcg(key, 3).xyz - 0.5) * inputs.scatter;
        let ray = ray_through(pixel + tap_at(index, inputs.across).xy + aside.xy / inputs.across);
        let inside = span_in(inputs.nodes, ray.origin, ray.way);
        let held_out = reach(ray.origin, ray.way);
        let span = vec2f(max(inside.x, 0), min(min(inside.y, ray.length), held_out));
        // A pixel's rays sample different depths, so that thin layers make no bands.
        let offset = fract(index * 0.618 + aside.z);
        var surface = Surface();
        var cut = span.y;
        if SURFACES {
            surface = surfaces[index_of(pixel, 0)];
            cut = min(max(distance_to(surface, ray), span.x), span.y);
        }
        // The ray goes on past a surface, in the part of the pixel which that leaves.
        var clear = ONE;
        for (var leg = 0; leg <= i32(SURFACES); leg++) {
            let part = select(vec2f(cut, span.y), vec2f(span.x, cut), leg == 0);
            clear = march_part(ray, part, offset, clear);
            let shares = select(vec2f(1, 0), vec2f(surface.cover, 1), inputs.has_sky > 0);
            through += clear * shares[leg];
            clear *= 1 - surface.cover;
        }
    }
    let share = 1 / count;
    seen[index_of(pixel, 0)] = color * share;
    if PASSES {
        seen[index_of(pixel, 1)] = fire * share;
        seen[index_of(pixel, 2)] = positive * share;
        seen[index_of(pixel, 3)] = vec4f(negative * share, 0);
        seen[index_of(pixel, 4)] = vec4f(all_sides * share, 0);
    }
    if SURFACES { seen[index_of(pixel, select(1, 5, PASSES))] = vec4f(through * share, 0); }
}
