// Written by Flipbook. CC0: use it in any game, with no credit.

#include "flipbook.gdshaderinc"

group_uniforms Playback;
uniform int timing : hint_enum("Time", "Phase", "Particle Age") = 0;
uniform float phase : hint_range(0.0, 1.0) = 0.0;
uniform float speed = 1.0;
// Fade out over this much of its life, so that it does not pop off.
uniform float fade_out : hint_range(0.0, 1.0) = @fade_out@;
#if @variant_count@ > 1
// The action and seed to show, or -1 for a random one.
uniform int variant = -1;
#endif
uniform vec4 tint : source_color = vec4(1.0);
uniform float emission_strength = 1.0;
// At 0, fire only adds light. At 1, it hides what is behind it.
uniform float fire_opacity : hint_range(0.0, 1.0) = @fire_opacity@;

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
@samplers@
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
const float SECONDS[@take_count@] = float[@take_count@](@take_seconds@);

@surface@

bool works_in_srgb() {
    return mid_gray.r > 0.4;
}

vec3 as_linear(vec3 chosen) {
    return works_in_srgb() ? flipbook_from_srgb(chosen) : chosen;
}

// In a shared atlas, a particle's animation offset picks its variant, so its age is read apart.
float member_at(vec4 particle, float own, vec2 toward) {
#if @variant_count@ > 1
    return flipbook_variant(float(variant), timing == 2 ? particle.z : own, toward);
#else
    return 0.0;
#endif
}

float phase_at(float now, vec4 particle, float own, float ahead, float member) {
    float age = @variant_count@ > 1 ? particle.y / max(particle.w, 0.0001) : particle.z;
    float by_time = own < 0.0 ? fract(now * speed / SECONDS[int((member + 0.5) / @views@)]) : own;
    return phase + (timing == 1 ? 0.0 : ahead + (timing == 2 ? age * speed : by_time));
}

FlipbookSurface surface_at(vec2 card, float at, float member, vec4 modulation, bool lit) {
    Flipbook book = Flipbook(vec2(@columns@, @rows@), @cells@, @strength@, @motion_layout@, @loops@, @straight@);
    FlipbookEdge edge = FlipbookEdge(
        softness, thickness, outline, as_linear(outline_color), glow, as_linear(glow_color));
    FlipbookRamp ramp = FlipbookRamp(recolor, as_linear(cool_color), as_linear(warm_color), as_linear(hot_color));
    FlipbookSurface shown = flipbook_surface(book, card, at, member, edge, ramp, fire_opacity, @srgb@ && works_in_srgb(), lit);
    float kept = tint.a * modulation.a * flipbook_ending(at, fade_out);
    vec3 tinted = as_linear(tint.rgb) * as_linear(modulation.rgb) * kept;
    shown.color *= vec4(tinted * emission_strength, kept);
    shown.paint *= tinted;
    return shown;
}
