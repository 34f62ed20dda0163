// Motion-vector flipbook playback, for GLSL ES 3.00, GLSL 3.30 and Godot.
// Written by Flipbook. CC0: use it in any game, with no credit.
//
//     FlipbookMoment moment = flipbook_moment(book, motion_atlas, uv, phase);
//     vec4 color = flipbook_premultiplied(book, flipbook_play(book, color_atlas, moment, false));
//
// UVs start at the top left, in the cell and in the atlas. Colors are linear.

struct Flipbook {
    vec2 grid;
    float cells;
    float strength;
    int motion_layout; // 0 single, 1 dual, 2 stagger
    bool loops;
    bool straight;
};

struct FlipbookMoment {
    vec2 uv;
    vec2 next_uv;
    vec2 cells;
    float blend;
    vec4 slopes;
};

// Widths are shares of the distance field's spread.
struct FlipbookEdge {
    float softness;
    float thickness;
    float outline;
    vec3 outline_color;
    float glow;
    vec3 glow_color;
};

// Recolors fire by its heat. At an amount of 0, the baked colors stay.
struct FlipbookRamp {
    float amount;
    vec3 cool;
    vec3 warm;
    vec3 hot;
};

// One pixel, before the game's lights. Directions are x right, y up and z toward the viewer.
struct FlipbookSurface {
    vec4 color; // Its own light, premultiplied, and its opacity.
    vec3 paint; // What it shows under an ambient light of 1, premultiplied.
    vec3 positive; // Its share of that from the right, top and back. Or else its normal.
    vec3 negative; // From the left, bottom and front.
};

// No variable below may share a name with a Godot uniform: Vulkan builds would read the uniform.

vec3 flipbook_from_srgb(vec3 stored) {
    vec3 curve = pow((max(stored, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));
    return mix(stored / 12.92, curve, step(vec3(0.04045), stored));
}

vec3 flipbook_to_srgb(vec3 rays) {
    vec3 shown = clamp(rays, vec3(0.0), vec3(1.0));
    return mix(shown * 12.92, 1.055 * pow(shown, vec3(1.0 / 2.4)) - 0.055, step(vec3(0.0031308), shown));
}

// The mip level comes from the card's own UVs, so neither a warp nor a cell's border changes it.
// It stops where a cell is 4 texels wide, and the lookup stays clear of the neighbor at that level.
vec4 flipbook_read(sampler2D atlas, vec2 tiles, float tile, vec2 uv, vec4 slopes) {
    vec2 size = vec2(textureSize(atlas, 0)) / tiles;
    float texels = max(length(slopes.xy * size), length(slopes.zw * size));
    float last = floor(log2(max(min(size.x, size.y), 4.0) / 4.0) + 0.001);
    float level = clamp(log2(max(texels, 1.0)) - 0.01, 0.0, last);
    vec2 coarse = size / exp2(ceil(level));
    vec2 inset = min((0.5 + 1.5 * step(vec2(0.001), abs(coarse - round(coarse)))) / coarse, vec2(0.5));
    float row = floor((tile + 0.5) / tiles.x);
    vec2 corner = vec2(tile - row * tiles.x, row);
    return textureLod(atlas, (corner + clamp(uv, inset, 1.0 - inset)) / tiles, level);
}

// A cell's vector, in cells, with Y down. In the dual layout, `back` picks the second pair.
vec2 flipbook_vector(Flipbook book, sampler2D motion, float cell, bool back, vec2 uv, vec4 slopes) {
    bool staggered = book.motion_layout == 2;
    float tile = staggered ? floor(cell * 0.5 + 0.25) : cell;
    vec2 tiles = vec2(book.grid.x, staggered ? ceil(book.grid.y * 0.5) : book.grid.y);
    vec4 stored = flipbook_read(motion, tiles, tile, uv, slopes);
    float second = staggered ? cell - 2.0 * tile : float(back);
    return (mix(stored.xy, stored.zw, second) * 2.0 - 1.0) * vec2(book.strength, -book.strength);
}

// `progress` runs from 0 to 1 over the animation. Past that a loop repeats, and all else holds.
// `start` is its first cell, which is 0 unless a set shares the atlas.
FlipbookMoment flipbook_moment_from(Flipbook book, sampler2D motion, vec2 uv, float progress, float start) {
    float steps = book.loops ? book.cells : book.cells - 1.0;
    float place = (book.loops ? fract(progress) : clamp(progress, 0.0, 1.0)) * steps;
    float cell = min(floor(place), steps - 1.0);
    float next = start + (cell + 1.5 < book.cells ? cell + 1.0 : 0.0);
    float t = place - cell;
    cell += start;
    // Where Unreal traces rays, each slope is a plain 0, so each goes through a variable.
    vec2 slope_x = dFdx(uv);
    vec2 slope_y = dFdy(uv);
    vec4 slopes = vec4(slope_x, slope_y);
    bool dual = book.motion_layout == 1;
    vec2 leaving = flipbook_vector(book, motion, cell, false, uv, slopes);
    vec2 arriving = flipbook_vector(book, motion, dual ? cell : next, dual, uv, slopes);
    FlipbookMoment moment = FlipbookMoment(uv - t * leaving, uv + (1.0 - t) * arriving, vec2(cell, next), t, slopes);
    return moment;
}

FlipbookMoment flipbook_moment(Flipbook book, sampler2D motion, vec2 uv, float progress) {
    return flipbook_moment_from(book, motion, uv, progress, 0.0);
}

// Plays the color atlas, or any other. Set `decode` where the GPU does not decode its sRGB.
vec4 flipbook_play(Flipbook book, sampler2D atlas, FlipbookMoment moment, bool decode) {
    vec4 first = flipbook_read(atlas, book.grid, moment.cells.x, moment.uv, moment.slopes);
    vec4 second = flipbook_read(atlas, book.grid, moment.cells.y, moment.next_uv, moment.slopes);
    if (decode) {
        first.rgb = flipbook_from_srgb(first.rgb);
        second.rgb = flipbook_from_srgb(second.rgb);
    }
    return mix(first, second, moment.blend);
}

vec4 flipbook_premultiplied(Flipbook book, vec4 color) {
    return book.straight ? vec4(color.rgb * color.a, color.a) : color;
}

// The alpha of a premultiplied color, whose fire has the opacity `baked`, at the opacity `wanted`.
// Fire that was baked opaque has lost its own alpha, and is told from smoke by its brightness.
float flipbook_fire_alpha(vec4 color, float baked, float wanted) {
    float bright = min(max(color.r, max(color.g, color.b)), 1.0);
    float share = bright / max(max(color.a, bright), 0.000001);
    float known = clamp((bright - color.a) / max(1.0 - baked, 0.1), 0.0, bright);
    float guessed = bright * share * share * share * share;
    return clamp(color.a + (wanted - baked) * (baked < 0.9 ? known : guessed), 0.0, 1.0);
}

// Use this in place of flipbook_premultiplied with a distance field. `field` is its played red.
vec4 flipbook_cut(Flipbook book, vec4 color, float field, float reach, vec2 uv, FlipbookEdge edge) {
    float cover = clamp(max(max(color.r, color.g), max(color.b, color.a)), 0.000001, 1.0);
    vec3 paint = book.straight ? color.rgb : color.rgb / cover;
    float width = clamp(fwidth(uv.x) / reach + edge.softness, 0.000001, 2.0);
    float outside = 1.0 - 2.0 * field;
    float room = 1.0 - 0.5 * width;
    float left = clamp(edge.thickness + 1.0, 0.0, 1.0);
    float grown = min(edge.thickness * (1.0 + 0.5 * width), room);
    float rim = min(grown + edge.outline * left, room);
    float body = clamp(0.5 - (outside - grown) / width, 0.0, 1.0);
    float alpha = clamp(0.5 - (outside - rim) / width, 0.0, 1.0);
    float span = min(edge.glow * left, 1.0 - rim);
    float halo = span > 0.0 ? clamp(1.0 - (outside - rim) / span, 0.0, 1.0) : 0.0;
    vec3 light = edge.glow_color * halo * halo * (1.0 - alpha);
    return vec4(paint * body + edge.outline_color * (alpha - body) + light, alpha);
}

// `heat` is that pass, as played. `share` is how much of `rays` the fire itself gives off.
vec3 flipbook_recolored(vec3 rays, float heat, float share, FlipbookRamp ramp) {
    vec3 hue = mix(mix(ramp.cool, ramp.warm, min(2.0 * heat, 1.0)), ramp.hot, max(2.0 * heat - 1.0, 0.0));
    return mix(rays, hue * max(rays.r, max(rays.g, rays.b)), share * ramp.amount);
}

// Mixes the six baked lights for a light in the unit direction `toward`. It is exact on each axis.
float flipbook_six_way(vec3 positive, vec3 negative, vec3 toward) {
    vec3 along = vec3(toward.xy, -toward.z);
    vec3 even = along * along;
    vec3 odd = along * (0.8 + 0.2 * abs(along));
    float root = max(dot(even + odd, sqrt(positive)) + dot(even - odd, sqrt(negative)), 0.0) * 0.5;
    return root * root;
}

// For a target that blends sRGB values, where a bake assumes linear ones. Blended as
// premultiplied, the result is exact over `backdrop`, which is sRGB, and near it elsewhere.
vec4 flipbook_for_srgb_target(vec4 color, vec3 backdrop) {
    float clear = 1.0 - color.a;
    vec3 over_dark = flipbook_to_srgb(color.rgb + clear * 0.03);
    vec3 over_light = flipbook_to_srgb(color.rgb + clear * 0.7);
    vec3 range = flipbook_to_srgb(vec3(0.7)) - flipbook_to_srgb(vec3(0.03));
    vec3 exact = flipbook_to_srgb(color.rgb + clear * flipbook_from_srgb(backdrop));
    float shows = color.a > 0.0 ? dot((over_light - over_dark) / range, vec3(1.0 / 3.0)) : 1.0;
    // No channel may show more of the backdrop than its exact value has room for.
    vec3 most = (exact + 0.001) / (backdrop + 0.001);
    shows = min(shows, min(most.r, min(most.g, most.b)));
    return vec4(max(exact - shows * backdrop, vec3(0.0)), 1.0 - shows);
}
