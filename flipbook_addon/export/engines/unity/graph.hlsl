// For a Custom Function node in Shader Graph. The result is premultiplied.
// Written by Flipbook. CC0: use it in any game, with no credit.
#ifndef FLIPBOOK_@identifier@_GRAPH_INCLUDED
#define FLIPBOOK_@identifier@_GRAPH_INCLUDED

@functions@

void Flipbook_@identifier@_float(
    @parameters@)
{
    float2 card = float2(UV.x, 1.0 - UV.y);
    @body@
}

// For the sub-graph. Color is unlit. A lit graph takes LitEmission, Paint, Normal and LitAlpha in its place.
void FlipbookParticle_@identifier@_float(
    @particle_parameters@)
{
    float2 card = float2(UV.x, 1.0 - UV.y);
    float progress = Age * Speed, member = Member;
    @particle_body@
}

// A graph at half precision calls these. Places in an atlas need floats all the same.
@at_half@
#endif
