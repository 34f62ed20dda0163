// The fire's light, from the mask in the alpha of the negative six-way texture.
vec3 flipbook_fire(float mask) {
    const vec3 stops[@stop_count@] = vec3[@stop_count@](@stops@);
    float place = clamp(mask, 0.0, 0.99999) * float(@stop_count@ - 1);
    return flipbook_from_srgb(mix(stops[int(place)], stops[int(place) + 1], fract(place)));
}
