// Written by Flipbook. CC0: use it in any game, with no credit.
// For particles, the custom vertex streams are Position, Color, UV, AgePercent, StableRandom.x and Center.

Shader "Flipbook/@shader_name@"
{
    Properties
    {
        @texture_properties@
        [HDR][MainColor] _Tint ("Tint", Color) = (1, 1, 1, 1)
        [Enum(Time, 0, Phase, 1, Particle Age, 2)] _Timing ("Timing", Float) = 2
        _Phase ("Phase", Range(0, 1)) = 0
        _Speed ("Speed", Float) = 1
@if variants
        _Variant ("Variant of a Shared Atlas, or -1 for Any", Float) = -1
@end
        _SoftDistance ("Soft Distance", Float) = @soft_distance@
        _NearDistance ("Near Distance", Float) = @near_distance@
        @controls@
@if has_field
        _Edge ("Softness, Thickness, Outline, Glow", Vector) = (0, 0, 0, 0)
@end
        // The prefab's script sets this: 0 for any mesh, or its own as 1 fixed, 2 facing, 3 upright.
        [HideInInspector] _Card ("Card", Float) = 0
        [HideInInspector] _Chance ("Chance", Float) = 0
        [HideInInspector] _OwnLamp ("Own Lamp", Vector) = (0, 0, 0, 0)
    }
    @subshaders@
}
