// The camera's rays, for a band of rows.

struct Surface {
    z: f32,
    cover: f32,
    normal: vec3f,
}

struct Ray {
    origin: vec3f,
    way: vec3f,
    length: f32,
}

fn ray_through(pixel: vec2f) -> Ray {
    let place = vec3f(pixel.x, pixel.y + inputs.band.z, 1);
    let onward = (inputs.onward * place).xyz;
    return Ray((inputs.near * place).xyz, normalize(onward), length(onward));
}

fn index_of(pixel: vec2f, plane: i32) -> u32 {
    return flat_index(vec3f(pixel, f32(plane)), inputs.band);
}

fn distance_to(surface: Surface, ray: Ray) -> f32 {
    return (surface.z - ray.origin.z) / ray.way.z;
}
