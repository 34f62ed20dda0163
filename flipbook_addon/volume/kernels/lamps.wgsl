// Points that shine, with no shadows yet. lamps.py makes them.

struct Lamp {
    place: vec3f,
    nearest: f32,  // The square of its radius, within which it gets no brighter.
    color: vec3f,
    casts_shadows: f32,
    beam: vec3f,  // Even, spot or flat, and two numbers that shape the last two.
    width: f32,
    to_own: mat3x4f,  // Its rows.
}

// Its irradiance at a place.
fn shining(lamp: Lamp, p: vec3f) -> vec3f {
    let way = p - lamp.place;
    let square = dot(way, way);
    let cosine = -unit(vec4f(way, 0) * lamp.to_own).z;
    if lamp.beam.x == 2 {
        let tangent = sqrt(max(1 - cosine * cosine, 0)) / max(cosine, 1e-6);
        let slats = max((lamp.beam.y - tangent) * lamp.beam.z, 0);
        return lamp.color * max(cosine, 0) * slats / (square + lamp.nearest);
    }
    let cone = smoothstep(0.0, 1.0, (cosine - lamp.beam.y) * lamp.beam.z);
    return lamp.color * select(1.0, cone, lamp.beam.x == 1) / max(square, lamp.nearest);
}
