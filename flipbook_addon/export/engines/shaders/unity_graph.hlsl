// For a Custom Function node in Shader Graph. The result is premultiplied.
// Written by Flipbook. CC0: use it in any game, with no credit.

#ifndef FLIPBOOK_@identifier@_GRAPH_INCLUDED
#define FLIPBOOK_@identifier@_GRAPH_INCLUDED

#include "Flipbook.hlsl"

#if @field_count@
void Flipbook_@identifier@_float(
    UnityTexture2D Atlas, UnityTexture2D Motion, float2 UV, float Phase,
    UnityTexture2D Field, float4 Edge, float3 OutlineColor, float3 GlowColor@member_parameter@, out float4 Color)
{
    Color = PlayFlipbook_@identifier@(
        Atlas.tex, Atlas.samplerstate, Motion.tex, Motion.samplerstate,
        Field.tex, Field.samplerstate, UV, Phase, Edge, OutlineColor, GlowColor@member_argument@);
}
#else
void Flipbook_@identifier@_float(UnityTexture2D Atlas, UnityTexture2D Motion, float2 UV, float Phase@member_parameter@, out float4 Color)
{
    Color = PlayFlipbook_@identifier@(
        Atlas.tex, Atlas.samplerstate, Motion.tex, Motion.samplerstate,
        Atlas.tex, Atlas.samplerstate, UV, Phase, (float4)0, (float3)0, (float3)0@member_argument@);
}
#endif

#endif
