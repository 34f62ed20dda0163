// Lines through the lattice, for lights that are far away.

struct Sweep {
    sweep_axes: mat3x4f,  // The lattice's axes, with the one that the lines follow last.
    sweep_size: vec3f,
    casts_shadows: f32,
    sun_way: vec3f,
    sun_color: vec3f,
    sun_lean: vec2f,  // How far its lines go sideways in each layer.
}
var<uniform> sweep: Sweep;
var glow: texture_3d<f32>;
var extinction: texture_3d<f32>;

fn extinction_at(p: vec3f) -> vec3f {
    if COLORED { return fine(extinction, p).xyz; }
    return fine(glow, p).www;
}
