// The camera's rays, for a band of rows.

struct Rays {
    // By a pixel's x, y and 1: its place on the near plane, and the way from there to the far one.
    near: mat3x4f,
    onward: mat3x4f,
    band: vec3f,  // Its width, its height and its first row.
}
struct Surface {
    z: f32,
    cover: f32,
    normal: vec3f,
}
var<uniform> rays: Rays;
var<storage> surfaces: array<Surface>;
var<storage, read_write> seen: array<vec4f>;  // One plane after another.

struct Ray {
    origin: vec3f,
    way: vec3f,
    length: f32,
}

fn ray_through(pixel: vec2f) -> Ray {
    let place = vec3f(pixel.x, pixel.y + rays.band.z, 1);
    let onward = (rays.onward * place).xyz;
    return Ray((rays.near * place).xyz, normalize(onward), length(onward));
}

fn index_of(pixel: vec2f, plane: i32) -> u32 {
    return flat_index(vec3f(pixel, f32(plane)), rays.band);
}

fn distance_to(surface: Surface, ray: Ray) -> f32 {
    return (surface.z - ray.origin.z) / ray.way.z;
}
