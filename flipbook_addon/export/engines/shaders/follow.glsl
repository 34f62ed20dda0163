// This flipbook's cells are not evenly timed, or each has its own part of the card.
// When each cell shows, from 0 to 1, and its left, top, width and height.
const float FLIPBOOK_KNOTS[@knot_count@] = float[@knot_count@](@knots@);
const vec4 FLIPBOOK_PLACES[@knot_count@] = vec4[@knot_count@](@places@);

// The cell that shows, and how far it is toward the next.
vec2 flipbook_step(float progress) {
    float age = @loops@ ? fract(progress) : clamp(progress, 0.0, 1.0);
    int cell = 0;
    for (int stride = 128; stride > 0; stride /= 2) {
        int later = min(cell + stride, @knot_count@ - 2);
        cell = FLIPBOOK_KNOTS[later] <= age ? later : cell;
    }
    return vec2(float(cell), (age - FLIPBOOK_KNOTS[cell]) / (FLIPBOOK_KNOTS[cell + 1] - FLIPBOOK_KNOTS[cell]));
}

vec4 flipbook_place(float progress) {
    vec2 now = flipbook_step(progress);
    return mix(FLIPBOOK_PLACES[int(now.x)], FLIPBOOK_PLACES[int(now.x) + 1], now.y);
}

// The UV in the cell, the progress as if cells were evenly timed, and 0 outside the cell.
vec4 flipbook_follow(vec2 card, float progress) {
    vec2 now = flipbook_step(progress);
    vec4 place = mix(FLIPBOOK_PLACES[int(now.x)], FLIPBOOK_PLACES[int(now.x) + 1], now.y);
    vec2 uv = (card - place.xy) / place.zw;
    vec2 inside = step(abs(uv - 0.5), vec2(0.5));
    return vec4(uv, (now.x + now.y) / float(@knot_count@ - 1), inside.x * inside.y);
}
