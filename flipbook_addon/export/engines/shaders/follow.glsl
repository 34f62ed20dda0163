// This flipbook's cells are not evenly timed, or each has its own part of the card.

// The cell that shows, and how far it is toward the next. A knot is when a cell shows, from 0 to 1.
vec2 flipbook_step(float progress) {
    const float knots[@knot_count@] = float[@knot_count@](@knots@);
    float age = @loops@ ? fract(progress) : clamp(progress, 0.0, 1.0);
    int cell = 0;
    for (int stride = 128; stride > 0; stride /= 2) {
        int later = min(cell + stride, @knot_count@ - 2);
        cell = knots[later] <= age ? later : cell;
    }
    return vec2(float(cell), (age - knots[cell]) / (knots[cell + 1] - knots[cell]));
}

// The cell's left, top, width and height on the card.
vec4 flipbook_place_in(vec2 now) {
    const vec4 places[@knot_count@] = vec4[@knot_count@](@places@);
    return mix(places[int(now.x)], places[int(now.x) + 1], now.y);
}

vec4 flipbook_place(float progress) {
    return flipbook_place_in(flipbook_step(progress));
}

// The UV in the cell, the progress as if cells were evenly timed, and 0 outside the cell.
vec4 flipbook_follow(vec2 card, float progress) {
    vec2 now = flipbook_step(progress);
    vec4 place = flipbook_place_in(now);
    vec2 uv = (card - place.xy) / place.zw;
    vec2 inside = step(abs(uv - 0.5), vec2(0.5));
    return vec4(uv, @held@ ? now.x / (@cells@ - float(!@loops@)) : (now.x + now.y) / float(@knot_count@ - 1), inside.x * inside.y);
}
