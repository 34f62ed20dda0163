// Read the light that lighting.py has worked out.

// What a unit of scattering sends along one ray of the camera, from each far light in full.
struct Glance {
    sun: vec3f,
    positive: vec3f,
    negative: vec3f,
}

fn glance_along(onward: vec3f) -> Glance {
    let sun = inputs.sun_color * phase(vec3f(dot(onward, inputs.sun_way)));
    return Glance(sun, PI * phase(onward), PI * phase(-onward));
}

fn direct_at(p: vec3f, glance: Glance) -> vec3f {
    var light = ZERO;
    if SUN {
        let own = vec4f(p, 0) * inputs.sweep_axes;
        let texel = own - vec3f(inputs.sun_lean * (own.z - 0.5), 0);
        let stored = textureSampleLevel(sun_light, wrapping, texel / inputs.sweep_size, 0);
        light = glance.sun * unpacked(stored);
    }
    if LAMPS { light += unpacked(fine(lamp_light, p)); }
    return light;
}

// From the right, the top and the back, and then from their opposites.
fn six_at(p: vec3f, glance: Glance) -> mat2x3f {
    let x = unpacked(fine(six_x, p));
    let y = unpacked(fine(six_y, p));
    let z = unpacked(fine(six_z, p));
    return mat2x3f(vec3f(x.x, y.x, z.x) * glance.positive, vec3f(x.y, y.y, z.y) * glance.negative);
}
