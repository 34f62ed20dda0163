// Written by Flipbook. CC0: use it in any game, with no credit.

#ifndef FLIPBOOK_@identifier@_INCLUDED
#define FLIPBOOK_@identifier@_INCLUDED

@definitions@

float4 PlayFlipbook_@identifier@(
    Texture2D Atlas, SamplerState AtlasSampler, Texture2D Motion, SamplerState MotionSampler,
    Texture2D Field, SamplerState FieldSampler, float2 UV, float Phase,
    float4 Edge, float3 OutlineColor, float3 GlowColor@member_parameter@)
{
    float FireOpacity = -1.0;
    @playback@
}

#endif
