// This flipbook, premultiplied and linear. Upload its color atlas as sRGB, and no texture flipped.
const Flipbook BAKED = Flipbook(vec2(@columns@, @rows@), @cells@, @strength@, @motion_layout@, @loops@, @straight@);

uniform sampler2D color_atlas;
uniform sampler2D motion_atlas;
uniform sampler2D sdf_atlas;

@follow@

vec4 flipbook_draw(Flipbook book, vec2 card, float phase, FlipbookEdge edge) {
    vec4 followed = flipbook_follow(card, phase);
    vec2 uv = followed.xy;
    FlipbookMoment moment = flipbook_moment(book, motion_atlas, uv, followed.z);
    vec4 color = flipbook_play(book, color_atlas, moment, false);
    if (@has_field@) {
        return followed.w * flipbook_cut(book, color, flipbook_play(book, sdf_atlas, moment, false).r, @spread@, uv, edge);
    }
    return followed.w * flipbook_premultiplied(book, color);
}
