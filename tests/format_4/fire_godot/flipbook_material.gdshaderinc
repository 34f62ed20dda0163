// Written by Flipbook. CC0: use it in any game, with no credit.

#include "flipbook.gdshaderinc"

group_uniforms Playback;
uniform int timing : hint_enum("Time", "Phase", "Particle Age") = 0;
uniform float phase : hint_range(0.0, 1.0) = 0.0;
uniform float speed = 1.0;
#if 1 > 1
// The action and seed to show, or -1 for a random one.
uniform int variant = -1;
#endif
uniform vec4 tint : source_color = vec4(1.0);
uniform float emission_strength = 1.0;
// At 0, fire only adds light. At 1, it hides what is behind it.
uniform float fire_opacity : hint_range(0.0, 1.0) = 1.0;

group_uniforms Heat;
uniform float recolor : hint_range(0.0, 1.0) = 0.0;
uniform vec3 cool_color : source_color = vec3(0.0, 0.1, 1.0);
uniform vec3 warm_color : source_color = vec3(0.1, 0.6, 1.0);
uniform vec3 hot_color : source_color = vec3(0.85, 1.0, 1.0);

group_uniforms Edge;
uniform float softness : hint_range(0.0, 2.0) = 0.0;
uniform float thickness : hint_range(-1.0, 1.0) = 0.0;
uniform float outline : hint_range(0.0, 1.0) = 0.0;
uniform vec3 outline_color : source_color = vec3(0.0);
uniform float glow : hint_range(0.0, 1.0) = 0.0;
uniform vec3 glow_color : source_color = vec3(1.0);

group_uniforms Baked;
uniform sampler2D color_atlas : source_color, filter_linear_mipmap, repeat_disable;
uniform sampler2D motion_atlas : filter_linear_mipmap, repeat_disable;
uniform sampler2D six_way_positive_atlas : filter_linear_mipmap, repeat_disable;
uniform sampler2D six_way_negative_atlas : filter_linear_mipmap, repeat_disable;
// Godot makes this darker exactly where it works in linear light, which tells us that it does.
uniform vec3 mid_gray : source_color = vec3(0.5);

// The ready scenes' script sets these on its own copy of the material: the share that has played,
// where a loop starts, and a random number to pick a variant by. Instance uniforms would run out at
// 256 cards in the Compatibility renderer, and at about 16 on the web.
group_uniforms Clock;
uniform float played = -1.0;
uniform float head_start = 0.0;
uniform float own_chance = 0.0;
group_uniforms;

// These are not uniforms, so that a material that an artist has edited still follows a re-bake.
// In a shared atlas, each action and seed has its own length.
const float SECONDS[1] = float[1](0.04166667);

// This flipbook's cells are evenly timed, and each fills the card.
vec4 flipbook_place(float progress) {
    return vec4(0.0, 0.0, 1.0, 1.0);
}

vec4 flipbook_follow(vec2 card, float progress) {
    return vec4(card, progress, 1.0);
}

// Which member of a shared atlas to draw. `choice` counts actions and seeds; under 0, `chance`
// picks one. `toward` is the way to the camera, as x and z in the effect's own space.
float flipbook_variant(float choice, float chance, vec2 toward) {
#if 1 > 1
    float take = min(choice < 0.0 ? floor(chance * 1.0) : choice, 1.0 - 1.0);
    float turns = atan(toward.x, toward.y + 0.000001) / 6.2831853 + 1.0;
    return take * 1.0 + mod(floor(turns * 1.0 + 0.5), 1.0);
#else
    return 0.0;
#endif
}

// The fire's light, from the mask in the alpha of the negative six-way texture.
vec3 flipbook_fire(float mask) {
    const vec3 stops[8] = vec3[8](vec3(0.0, 0.0, 0.0), vec3(0.0598, 0.0162, 0.0022), vec3(0.1223, 0.0463, 0.0068), vec3(0.1929, 0.097, 0.0196), vec3(0.2808, 0.1438, 0.0384), vec3(0.3669, 0.2001, 0.0657), vec3(0.5808, 0.3298, 0.1273), vec3(0.6625, 0.3792, 0.1507));
    float place = clamp(mask, 0.0, 0.99999) * float(8 - 1);
    return flipbook_from_srgb(mix(stops[int(place)], stops[int(place) + 1], fract(place)));
}

// With `lit`, the surface is for the game's lights to shade. Without, its color is all of it.
// `fire` is how much the fire hides what is behind it, from 0 to 1.
FlipbookSurface flipbook_surface(
        Flipbook book, vec2 card, float progress, float member, FlipbookEdge edge, FlipbookRamp ramp,
        float fire, bool decode, bool lit) {
    vec4 followed = flipbook_follow(card, progress);
    FlipbookMoment moment = flipbook_moment_from(book, motion_atlas, followed.xy, followed.z, member * 2.0);
    vec4 color = flipbook_play(book, color_atlas, moment, decode);
#if 0
    vec2 field = flipbook_play(book, sdf_atlas, moment, false).rg;
    color = flipbook_cut(book, color, field.x, 0.125, followed.xy, edge) * (false ? field.y : 1.0);
#else
    color = flipbook_premultiplied(book, color);
    color.a = fire == 1.0 ? color.a : flipbook_fire_alpha(color, 1.0, fire);
#endif
    FlipbookSurface shown = FlipbookSurface(color, vec3(0.0), vec3(0.0), vec3(0.0));
#if 2 == 2
    if (lit) {
        vec4 plus = max(flipbook_play(book, six_way_positive_atlas, moment, false), vec4(0.0));
        vec4 minus = max(flipbook_play(book, six_way_negative_atlas, moment, false), vec4(0.0));
        // A sky of 1 gives 4 pi in all: a sixth of it from each side, where a baked sun gave pi.
        float sky = max(dot(plus.rgb + minus.rgb, vec3(4.0 / 6.0)), 0.0001);
        float alpha = false ? color.a : plus.a;
#if 0
        shown.color = vec4(flipbook_play(book, glow_atlas, moment, decode).rgb * 1.0, alpha);
#elif 1
        // Each cell is colored before they are mixed, so that a fading flame keeps its hue.
        float first = flipbook_read(six_way_negative_atlas, book.grid, moment.cells.x, moment.uv, moment.slopes).a;
        float second = flipbook_read(six_way_negative_atlas, book.grid, moment.cells.y, moment.next_uv, moment.slopes).a;
        shown.color = vec4(mix(flipbook_fire(first), flipbook_fire(second), moment.blend), alpha);
#else
        shown.color = vec4(vec3(0.3985652, 0.118597, 0.0194284) * minus.a, alpha);
#endif
        shown.paint = vec3(0.6124974, 0.5444456, 0.4763904) * sky * alpha;
        shown.positive = plus.rgb / sky;
        shown.negative = minus.rgb / sky;
    }
#elif 2 == 1
    if (lit) {
        vec3 bump = (flipbook_play(book, normal_atlas, moment, false).rgb * 2.0 - 1.0) * vec3(1.0, 1.0, 1.0);
        shown.color.rgb = vec3(0.0);
        shown.paint = color.rgb;
        shown.positive = normalize(bump);
#if 0
        vec4 base = flipbook_play(book, albedo_atlas, moment, decode);
        shown.color.a = false ? color.a : base.a;
        shown.paint = base.rgb * shown.color.a;
#endif
#if 0
        vec4 given = flipbook_play(book, emission_atlas, moment, decode);
        shown.color.rgb = given.rgb * given.a * 1.0;
#endif
    }
#endif
#if 1
    shown.color.a = lit ? flipbook_fire_alpha(shown.color, 0.0, fire) : shown.color.a;
#endif
#if 0
    vec2 heat = flipbook_play(book, heat_atlas, moment, false).rg;
    shown.color.rgb = flipbook_recolored(shown.color.rgb, heat.x, lit ? 1.0 : heat.y, ramp);
#endif
    shown.color *= followed.w;
    shown.paint *= followed.w;
    return shown;
}

// How many times its paint a surface shows, under a light that a white wall would show as 1.
float flipbook_response(vec3 positive, vec3 negative, vec3 toward) {
#if 2 == 2
    return flipbook_six_way(positive, negative, toward);
#else
    return max(dot(positive, toward), 0.0);
#endif
}

bool works_in_srgb() {
    return mid_gray.r > 0.4;
}

vec3 as_linear(vec3 chosen) {
    return works_in_srgb() ? flipbook_from_srgb(chosen) : chosen;
}

// In a shared atlas, a particle's animation offset picks its variant, so its age is read apart.
float member_at(vec4 particle, float own, vec2 toward) {
#if 1 > 1
    return flipbook_variant(float(variant), timing == 2 ? particle.z : own, toward);
#else
    return 0.0;
#endif
}

float phase_at(float now, vec4 particle, float own, float ahead, float member) {
    float age = 1 > 1 ? particle.y / max(particle.w, 0.0001) : particle.z;
    float by_time = own < 0.0 ? fract(now * speed / SECONDS[int((member + 0.5) / 1.0)]) : own;
    return phase + (timing == 1 ? 0.0 : ahead + (timing == 2 ? age * speed : by_time));
}

FlipbookSurface surface_at(vec2 card, float at, float member, vec4 modulation, bool lit) {
    Flipbook book = Flipbook(vec2(2.0, 1.0), 2.0, 0.04866258, 0, false, false);
    FlipbookEdge edge = FlipbookEdge(
        softness, thickness, outline, as_linear(outline_color), glow, as_linear(glow_color));
    FlipbookRamp ramp = FlipbookRamp(recolor, as_linear(cool_color), as_linear(warm_color), as_linear(hot_color));
    FlipbookSurface shown = flipbook_surface(book, card, at, member, edge, ramp, fire_opacity, true && works_in_srgb(), lit);
    float kept = tint.a * modulation.a;
    vec3 tinted = as_linear(tint.rgb) * as_linear(modulation.rgb) * kept;
    shown.color *= vec4(tinted * emission_strength, kept);
    shown.paint *= tinted;
    return shown;
}
