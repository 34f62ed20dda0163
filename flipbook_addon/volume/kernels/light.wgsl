// Read the light that lighting.py has worked out.

var sun_light: texture_3d<f32>;
var lamp_light: texture_3d<f32>;
var six_x: texture_3d<f32>;
var six_y: texture_3d<f32>;
var six_z: texture_3d<f32>;
var soft_color: texture_3d<f32>;
var soft_glow: texture_3d<f32>;
var soft_positive: texture_3d<f32>;
var soft_negative: texture_3d<f32>;
var wrapping: sampler;

// What a unit of scattering sends along one ray of the camera, from each far light in full.
struct Glance {
    sun: vec3f,
    positive: vec3f,
    negative: vec3f,
}

fn glance_along(onward: vec3f) -> Glance {
    let sun = sweep.sun_color * phase(vec3f(dot(onward, sweep.sun_way)));
    return Glance(sun, PI * phase(onward), PI * phase(-onward));
}

fn direct_at(p: vec3f, glance: Glance) -> vec3f {
    var light = ZERO;
    if SUN {
        let own = vec4f(p, 0) * sweep.sweep_axes;
        let texel = own - vec3f(sweep.sun_lean * (own.z - 0.5), 0);
        let stored = textureSampleLevel(sun_light, wrapping, texel / sweep.sweep_size, 0);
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
