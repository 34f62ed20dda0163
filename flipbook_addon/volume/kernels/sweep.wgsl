// Lines through the lattice, for lights that are far away.

fn extinction_at(p: vec3f) -> vec3f {
    if COLORED { return fine(extinction, p).xyz; }
    return fine(glow, p).www;
}
