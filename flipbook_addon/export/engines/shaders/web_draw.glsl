// This flipbook, premultiplied and linear. Upload its color atlas as sRGB, and no texture flipped.
const Flipbook BAKED = Flipbook(vec2(@columns@, @rows@), @cells@, @strength@, @motion_layout@, @loops@, @straight@);

uniform sampler2D color_atlas;
uniform sampler2D motion_atlas;
uniform sampler2D sdf_atlas;

vec4 flipbook_draw(Flipbook book, vec2 uv, float phase, FlipbookEdge edge) {
    FlipbookMoment moment = flipbook_moment(book, motion_atlas, uv, phase);
    vec4 color = flipbook_play(book, color_atlas, moment, false);
    if (@has_field@) {
        return flipbook_cut(book, color, flipbook_play(book, sdf_atlas, moment, false).r, @spread@, uv, edge);
    }
    return flipbook_premultiplied(book, color);
}
