// Upload color, albedo and emission as sRGB, and no texture flipped.
const Flipbook BAKED = Flipbook(vec2(@columns@, @rows@), @cells@, @strength@, @motion_layout@, @loops@, @straight@);

@samplers@

@surface@

// This flipbook with no light on it, premultiplied and linear.
vec4 flipbook_draw(Flipbook book, vec2 card, float phase, FlipbookEdge edge) {
    FlipbookRamp none = FlipbookRamp(0.0, vec3(0.0), vec3(0.0), vec3(0.0));
    return flipbook_surface(book, card, phase, edge, none, false, false).color;
}
