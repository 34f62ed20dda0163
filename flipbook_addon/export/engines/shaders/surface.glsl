@follow@

@fire_ramp@

// With `lit`, the surface is for the game's lights to shade. Without, its color is all of it.
// `fire` is how much the fire hides what is behind it, from 0 to 1.
FlipbookSurface flipbook_surface(
        @atlas_parameters@Flipbook book, vec2 card, float progress, float member, FlipbookEdge edge, FlipbookRamp ramp,
        float fire, bool decode, bool lit) {
    vec4 followed = flipbook_follow(card, progress);
    FlipbookMoment moment = flipbook_moment_from(book, motion_atlas, followed.xy, followed.z, member * @variant_cells@);
    vec4 color = flipbook_play(book, color_atlas, moment, decode);
#if @field_count@
    vec2 field = flipbook_play(book, sdf_atlas, moment, false).rg;
    color = flipbook_cut(book, color, field.x, @spread@, followed.xy, edge) * (@field_fades@ ? field.y : 1.0);
#else
    color = flipbook_premultiplied(book, color);
    color.a = fire == @fire_opacity@ ? color.a : flipbook_fire_alpha(color, @fire_opacity@, fire);
#endif
    FlipbookSurface shown = FlipbookSurface(color, vec3(0.0), vec3(0.0), vec3(0.0));
#if @lighting@ == 2
    if (lit) {
        vec4 plus = max(flipbook_play(book, six_way_positive_atlas, moment, false), vec4(0.0));
        vec4 minus = max(flipbook_play(book, six_way_negative_atlas, moment, false), vec4(0.0));
        // A sky of 1 gives 4 pi in all: a sixth of it from each side, where a baked sun gave pi.
        float sky = max(dot(plus.rgb + minus.rgb, vec3(4.0 / 6.0)), 0.0001);
        float alpha = @has_field@ ? color.a : plus.a;
#if @glow@
        shown.color = vec4(flipbook_play(book, glow_atlas, moment, decode).rgb * @glow_range@, alpha);
#elif @has_ramp@
        // Each cell is colored before they are mixed, so that a fading flame keeps its hue.
        float first = flipbook_read(six_way_negative_atlas, book.grid, moment.cells.x, moment.uv, moment.slopes).a;
        float second = flipbook_read(six_way_negative_atlas, book.grid, moment.cells.y, moment.next_uv, moment.slopes).a;
        shown.color = vec4(mix(flipbook_fire(first), flipbook_fire(second), moment.blend), alpha);
#else
        shown.color = vec4(vec3(@glow_color@) * minus.a, alpha);
#endif
        shown.paint = vec3(@smoke_color@) * sky * alpha;
        shown.positive = plus.rgb / sky;
        shown.negative = minus.rgb / sky;
    }
#elif @lighting@ == 1
    if (lit) {
        vec3 bump = (flipbook_play(book, normal_atlas, moment, false).rgb * 2.0 - 1.0) * vec3(1.0, @green@, 1.0);
        shown.color.rgb = vec3(0.0);
        shown.paint = color.rgb;
        shown.positive = normalize(bump);
#if @albedo@
        vec4 base = flipbook_play(book, albedo_atlas, moment, decode);
        shown.color.a = @has_field@ ? color.a : base.a;
        shown.paint = base.rgb * shown.color.a;
#endif
#if @emission@
        vec4 given = flipbook_play(book, emission_atlas, moment, decode);
        shown.color.rgb = given.rgb * given.a * @emission_range@;
#endif
    }
#endif
#if @lit_fire_hides@
    shown.color.a = lit ? flipbook_fire_alpha(shown.color, 0.0, fire) : shown.color.a;
#endif
#if @heat@
    vec2 heat = flipbook_play(book, heat_atlas, moment, false).rg;
    shown.color.rgb = flipbook_recolored(shown.color.rgb, heat.x, lit ? 1.0 : heat.y, ramp);
#endif
    shown.color *= followed.w;
    shown.paint *= followed.w;
    return shown;
}

// How many times its paint a surface shows, under a light that a white wall would show as 1.
float flipbook_response(vec3 positive, vec3 negative, vec3 toward) {
#if @lighting@ == 2
    return flipbook_six_way(positive, negative, toward);
#else
    return max(dot(positive, toward), 0.0);
#endif
}
