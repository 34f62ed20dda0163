// For a Custom Function node in Shader Graph. The result is premultiplied.
// Written by Flipbook. CC0: use it in any game, with no credit.
#ifndef FLIPBOOK_@identifier@_GRAPH_INCLUDED
#define FLIPBOOK_@identifier@_GRAPH_INCLUDED

@functions@

void Flipbook_@identifier@_float(
    UnityTexture2D Atlas, UnityTexture2D Motion, float2 UV, float progress,
@if has_field
    UnityTexture2D Field, float4 Edge, float3 OutlineColor, float3 GlowColor,
@end
@if light_textures
    @light_textures@
@end
@if variants
    float member,
@end
    out float4 Color)
{
    float2 card = float2(UV.x, 1.0 - UV.y);
    @body@
}

// For the sub-graph. Color is unlit. A lit graph takes Emission, Paint, Normal and LitAlpha in its place.
void FlipbookParticle_@identifier@_float(
    @particle_parameters@)
{
    float2 card = float2(UV.x, 1.0 - UV.y);
    float progress = Age * Speed, member = Member;
    @particle_body@
}
#endif
