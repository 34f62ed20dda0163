// The mean light from all around, by one cone for each part of the sky.

@compute @workgroup_size(GROUP.x, GROUP.y, GROUP.z)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = thread_of(id);
    let within = (texel + 0.5) * inputs.finest * exp2(inputs.level);
    let p = inputs.corner + within;
    if any(within > inputs.extent) || !is_near_medium(p, inputs.level) { return; }
    var sky = ZERO;
    var smoke = ZERO;
    for (var cone = 0; cone < 24; cone++) {
        let way = inputs.sky_ways[cone].xyz;
        let farthest = reach(p, way);
        let traced = trace(p, way, farthest, WIDE);
        sky += traced.clear * inputs.sky[cone].xyz * f32(farthest == FAR);
        smoke += traced.light;
    }
    textureStore(with_sky, vec3u(texel), vec4f(min((smoke + sky) / 24, vec3f(LARGEST_HALF)), 0));
    textureStore(without_sky, vec3u(texel), vec4f(min(smoke / 24, vec3f(LARGEST_HALF)), 0));
}
