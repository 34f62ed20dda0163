// Upload color, albedo, emission and glow as sRGB, and no texture flipped.
const Flipbook BAKED = Flipbook(vec2(@columns@, @rows@), @cells@, @strength@, @motion_layout@, @loops@, @straight@);

@samplers@

@surface@

// One member of a shared atlas with no light on it, premultiplied and linear.
vec4 flipbook_draw_member(Flipbook book, vec2 card, float phase, float member, FlipbookEdge edge) {
    FlipbookRamp none = FlipbookRamp(0.0, vec3(0.0), vec3(0.0), vec3(0.0));
    return flipbook_surface(book, card, phase, member, edge, none, @fire_opacity@, false, false).color;
}

// The same for a flipbook that has an atlas of its own.
vec4 flipbook_draw(Flipbook book, vec2 card, float phase, FlipbookEdge edge) {
    return flipbook_draw_member(book, card, phase, 0.0, edge);
}
