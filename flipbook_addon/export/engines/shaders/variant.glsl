// Which member of a shared atlas to draw. `choice` counts actions and seeds; under 0, `chance`
// picks one. `toward` is the way to the camera, as x and z in the effect's own space.
float flipbook_variant(float choice, float chance, vec2 toward) {
#if @variant_count@ > 1
    float take = min(choice < 0.0 ? floor(chance * @takes@) : choice, @takes@ - 1.0);
    float turns = atan(toward.x, toward.y + 0.000001) / 6.2831853 + 1.0;
    return take * @views@ + mod(floor(turns * @views@ + 0.5), @views@);
#else
    return 0.0;
#endif
}
