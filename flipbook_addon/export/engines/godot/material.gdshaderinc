// Written by Flipbook. CC0: use it in any game, with no credit.

group_uniforms Playback;
uniform int timing : hint_enum("Time", "Phase", "Particle Age") = 0;
uniform float phase : hint_range(0.0, 1.0) = 0.0;
uniform float speed = 1.0;
@if variants
// The action and seed to show, or -1 for a random one.
uniform int variant = -1;
@end
uniform vec4 tint : source_color = vec4(1.0);
uniform float emission_strength = 1.0;

@controls@

group_uniforms Baked;
@samplers@
// Godot makes this darker exactly where it works in linear light, which tells us that it does.
uniform vec3 mid_gray : source_color = vec3(0.5);

// The ready scenes' script sets these on its own copy of the material: the fraction that has played,
// where a loop starts, a random number, and how far stop() has got. Instance uniforms would run out at
// 256 cards in the Compatibility renderer, and at about 16 on the web.
group_uniforms Clock;
uniform float played = -1.0;
uniform float head_start = 0.0;
uniform float own_chance = 0.0;
uniform float put_out = 0.0;
group_uniforms;

@from_srgb@

bool works_in_srgb() {
#ifdef ALWAYS_LINEAR
    return false;
#else
    return mid_gray.r > 0.4;
#endif
}

vec3 as_linear(vec3 chosen) {
    return works_in_srgb() ? flipbook_from_srgb(chosen) : chosen;
}

vec4 decoded(vec4 texel) {
    return vec4(as_linear(texel.rgb), texel.a);
}

// The flipbook's own numbers are not uniforms, so that an edited material still follows a re-bake.

// All that is the same for each pixel of a card, which vertex() works out.
@varyings@

@player@

@if variants
// In a shared atlas, a particle's animation offset picks its variant, so its age is read apart.
float member_at(vec4 particle, vec2 toward) {
    return flipbook_member(float(variant), timing == 2 ? particle.z : own_chance, toward);
}

float phase_at(float now, vec4 particle, float shown) {
    float age = particle.y / max(particle.w, 0.0001);
    float by_time = played < 0.0 ? fract(now * speed / flipbook_seconds(shown)) : played;
@else
float phase_at(float now, vec4 particle) {
    float age = particle.z;
    float by_time = played < 0.0 ? fract(now * speed / @seconds@) : played;
@end
    return phase + (timing == 1 ? 0.0 : head_start + (timing == 2 ? age * speed : by_time));
}

// Returns the phase, the side that it shows, and how far it has eroded.
vec3 varied(float now, vec4 particle, int index) {
    if (timing != 2) {
        return vec3(now, flipbook_varied(0.0, own_chance).y, put_out);
    }
    // Sorting changes a particle's index, so its own lifetime is the seed, if that is random.
    float chance = fract(particle.w < 1.0 ? particle.w * 773.0 : float(index + 1) * 0.618034);
    return vec3(flipbook_varied(now, chance), flipbook_worn(particle.y / max(particle.w, 0.0001)));
}

// What a premultiplied color is multiplied by.
vec4 tint_with(vec4 modulation) {
    return vec4(as_linear(tint.rgb) * as_linear(modulation.rgb), 1.0) * tint.a * modulation.a;
}
