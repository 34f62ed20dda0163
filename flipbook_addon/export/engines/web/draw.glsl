// Plays the flipbook, for GLSL ES 3.00 and GLSL 3.30.
// Written by Flipbook. CC0: use it in any game, with no credit.
//
//     vec4 color = flipbook_draw(BAKED, uv, phase, edge);
//
// UVs start at the top left. Upload the color as sRGB, and no texture flipped.

struct Flipbook {
    float strength;
};

// For a distance field. Widths are fractions of its spread.
struct FlipbookEdge {
    float softness;
    float thickness;
    float outline;
    vec3 outline_color;
    float glow;
    vec3 glow_color;
};

const Flipbook BAKED = Flipbook(@strength@);
@samplers@

@functions@

// The result is premultiplied and linear. `progress` runs from 0 to 1 over the animation.
@if variants
vec4 flipbook_draw_member(Flipbook book, vec2 card, float progress, float member, FlipbookEdge edge) {
    @body@
}

vec4 flipbook_draw(Flipbook book, vec2 card, float progress, FlipbookEdge edge) {
    return flipbook_draw_member(book, card, progress, 0.0, edge);
@else
vec4 flipbook_draw(Flipbook book, vec2 card, float progress, FlipbookEdge edge) {
    @body@
@end
}
