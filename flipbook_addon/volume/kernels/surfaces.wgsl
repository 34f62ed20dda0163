// What the smoke does to the light on a surface: the share that it leaves, and what it adds.

const CONES = 48;

struct Sun {
    toward: vec3f,
    casts_shadows: f32,
    color: vec3f,
}

fn clear_along(origin: vec3f, way: vec3f, farthest: f32) -> vec3f {
    let span = span_in(inputs.nodes, origin, way);
    var depth = ZERO;
    for (var along = max(span.x, 0) + 0.5; along < min(span.y, farthest); along += 1) {
        let p = origin + way * along;
        if !is_filled(p) { continue; }
        if COLORED { depth += fine(extinction, p).xyz; } else { depth += fine(glow, p).w; }
    }
    return transmitted(depth);
}

fn sky_along(way: vec3f) -> vec3f {
    var sum = vec4f();
    for (var part = 0; part < 24; part++) {
        let nearness = max(dot(way, inputs.sky_ways[part].xyz) - 0.8, 1e-6);
        sum += vec4f(inputs.sky[part].xyz, 1) * nearness;
    }
    return sum.xyz / sum.w;
}

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let pixel = thread_of(id).xy;
    if any(pixel >= inputs.band.xy) { return; }
    let surface = surfaces[index_of(pixel, 0)];
    seen[index_of(pixel, 0)] = vec4f(1);
    if surface.cover <= 0 { return; }
    let ray = ray_through(pixel + 0.5);
    let p = ray.origin + ray.way * distance_to(surface, ray);
    let normal = unit(surface.normal);

    var whole = vec3f(1e-9);  // The irradiance with no smoke, and with it.
    var arrived = whole;
    for (var index = 0; index < i32(inputs.sun_count); index++) {
        let sun = suns[index];
        let light = sun.color * max(dot(normal, sun.toward), 1e-4);
        whole += light;
        arrived += light * clear_along(p, sun.toward, FAR * sun.casts_shadows);
    }
    for (var index = 0; index < i32(inputs.lamp_count); index++) {
        let lamp = lamps[index];
        let toward = unit(lamp.place - p);
        let light = shining(lamp, p) * max(dot(normal, toward), 1e-4);
        whole += light;
        arrived += light * clear_along(p, toward, distance(lamp.place, p) * lamp.casts_shadows);
    }
    var sky = ZERO;
    for (var part = 0; part < 24; part++) {
        sky += inputs.sky[part].xyz * max(dot(normal, inputs.sky_ways[part].xyz), 0) * PI / 6;
    }

    // The cones spiral out over as much of the sky as the lattice may fill.
    let inward = inputs.nodes / 2 - p;
    let filling = dot(inputs.nodes, inputs.nodes) / 4 / dot(inward, inward);
    let axis = select(normal, unit(inward), filling < 1);
    let height = 1 - sqrt(max(1 - filling, 0));
    let side = unit(cross(axis, select(vec3f(1, 0, 0), vec3f(0, 1, 0), abs(axis.x) > 0.9)));
    let angle = 2 * PI * height / CONES;
    var hidden = ZERO;
    var added = ZERO;
    for (var cone = 0; cone < CONES; cone++) {
        let rise = 1 - height * (f32(cone) + 0.5) / CONES;
        let turn = f32(cone) * 2.399963;
        let around = side * cos(turn) + cross(axis, side) * sin(turn);
        let way = axis * rise + around * sqrt(1 - rise * rise);
        let weight = dot(normal, way) * angle;
        if weight <= 0 { continue; }
        let traced = trace(p, way, FAR, min(sqrt(angle), WIDE));
        hidden += sky_along(way) * (1 - traced.clear) * weight;
        added += traced.light * weight;
    }
    seen[index_of(pixel, 0)] = vec4f((arrived + max(sky - hidden, ZERO)) / (whole + sky), 0);
    seen[index_of(pixel, 1)] = vec4f(added / PI, 0);
}
