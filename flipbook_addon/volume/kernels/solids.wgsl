// Rays against meshes, through their distance fields.

const MOST_STEPS = 96;
const TOUCHING = 0.02;  // In a field's nodes.

struct Solid {
    to_field: mat3x4f,  // Its rows.
    last: vec3f,  // The field's last index, and where it starts in `distances`.
    start: f32,
}

fn reach_in(solid: Solid, start: vec3f, way: vec3f) -> f32 {
    let origin = vec4f(start, 1) * solid.to_field;
    let stride = vec4f(way, 0) * solid.to_field;
    let span = span_in(solid.last, origin, stride);
    let size = vec3f(textureDimensions(distances));
    var along = max(span.x, 0);
    for (var count = 0; count < MOST_STEPS; count++) {
        if along >= span.y { return FAR; }
        let texel = origin + stride * along + vec3f(0, 0, solid.start) + 0.5;
        let nearest = textureSampleLevel(distances, smoothly, texel / size, 0);
        // Midway between two faces the ways cancel, but their lengths do not.
        let clear = max(length(nearest.xyz), nearest.w - 0.6);
        along += clear / length(stride);
        if clear < TOUCHING { break; }
    }
    return along;  // After all those steps, it grazes the surface.
}

// How far a ray goes until it meets a surface, or FAR.
fn reach(origin: vec3f, way: vec3f) -> f32 {
    var least = FAR;
    for (var index = 0; SOLIDS && index < i32(inputs.solid_count); index++) {
        least = min(least, reach_in(solids[index], origin, way));
    }
    return least;
}
