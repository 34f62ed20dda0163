// Written by Flipbook. CC0: use it in any game, with no credit.

#include "flipbook.gdshaderinc"

group_uniforms Playback;
uniform int timing : hint_enum("Time", "Phase", "Particle Age") = 0;
uniform float phase : hint_range(0.0, 1.0) = 0.0;
uniform float speed = 1.0;
uniform vec4 tint : source_color = vec4(1.0);
uniform float emission_strength = 1.0;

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
uniform sampler2D sdf_atlas : filter_linear_mipmap, repeat_disable;
// Godot makes this darker exactly where it works in linear light, which tells us that it does.
uniform vec3 mid_gray : source_color = vec3(0.5);
group_uniforms;

// These are not uniforms, so that a material that an artist has edited still follows a re-bake.
const float SECONDS = @seconds@;
const bool SRGB = @srgb@;
const bool HAS_FIELD = @has_field@;
const float SPREAD = @spread@;

@follow@

bool works_in_srgb() {
    return mid_gray.r > 0.4;
}

vec3 as_linear(vec3 chosen) {
    return works_in_srgb() ? flipbook_from_srgb(chosen) : chosen;
}

float phase_at(float now, float age) {
    return phase + (timing == 0 ? fract(now * speed / SECONDS) : (timing == 2 ? age * speed : 0.0));
}

// Premultiplied, and ready for the target. `backdrop` matters only where that blends in sRGB.
vec4 shade(vec2 card, float at, vec4 modulation, vec3 backdrop) {
    vec4 followed = flipbook_follow(card, at);
    vec2 uv = followed.xy;
    Flipbook book = Flipbook(vec2(@columns@, @rows@), @cells@, @strength@, @motion_layout@, @loops@, @straight@);
    FlipbookMoment moment = flipbook_moment(book, motion_atlas, uv, followed.z);
    vec4 color = flipbook_play(book, color_atlas, moment, SRGB && works_in_srgb());
    if (HAS_FIELD) {
        FlipbookEdge edge = FlipbookEdge(
            softness, thickness, outline, as_linear(outline_color), glow, as_linear(glow_color));
        color = flipbook_cut(book, color, flipbook_play(book, sdf_atlas, moment, false).r, SPREAD, uv, edge);
    } else {
        color = flipbook_premultiplied(book, color);
    }
    color.rgb *= as_linear(tint.rgb) * as_linear(modulation.rgb) * emission_strength;
    color *= tint.a * modulation.a * followed.w;
    return works_in_srgb() ? flipbook_for_srgb_target(color, backdrop) : color;
}
