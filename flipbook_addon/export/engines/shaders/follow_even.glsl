// This flipbook's cells are evenly timed, and each fills the card.
vec4 flipbook_place(float progress) {
    return vec4(0.0, 0.0, 1.0, 1.0);
}

vec4 flipbook_follow(vec2 card, float progress) {
    return vec4(card, progress, 1.0);
}
