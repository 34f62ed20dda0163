// The mean light from all around, by one cone for each part of the sky.

struct Soft {
    level: f32,
}
var<uniform> soft: Soft;
var with_sky: texture_storage_3d<rgba16float, write>;
var without_sky: texture_storage_3d<rgba16float, write>;

@compute @workgroup_size(4, 4, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let texel = thread_of(id);
    let within = (texel + 0.5) * lattice.finest * exp2(soft.level);
    let p = lattice.corner + within;
    if any(within > lattice.extent) || !is_near_medium(p, soft.level) { return; }
    var sky = ZERO;
    var smoke = ZERO;
    for (var cone = 0; cone < 24; cone++) {
        let way = world.sky_ways[cone].xyz;
        let farthest = reach(p, way);
        let traced = trace(p, way, farthest, WIDE);
        sky += traced.clear * world.sky[cone].xyz * f32(farthest == FAR);
        smoke += traced.light;
    }
    textureStore(with_sky, vec3u(texel), vec4f(min((smoke + sky) / 24, vec3f(LARGEST_HALF)), 0));
    textureStore(without_sky, vec3u(texel), vec4f(min(smoke / 24, vec3f(LARGEST_HALF)), 0));
}
