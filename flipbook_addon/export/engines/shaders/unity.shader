// Written by Flipbook. CC0: use it in any game, with no credit.
// For particles, add the AgePercent custom vertex stream right after UV.
// With a shared atlas, add StableRandom.x after that.

Shader "Flipbook/@shader_name@"
{
    Properties
    {
        @texture_properties@
        [HDR][MainColor] _Tint ("Tint", Color) = (1, 1, 1, 1)
        [Enum(Time, 0, Phase, 1, Particle Age, 2)] _Timing ("Timing", Float) = 2
        _Phase ("Phase", Range(0, 1)) = 0
        _Speed ("Speed", Float) = 1
        _FadeOut ("Fade Out", Range(0, 1)) = @fade_out@
        _FireOpacity ("Fire Opacity", Range(0, 1)) = @fire_opacity@
        _Variant ("Variant of a Shared Atlas, or -1 for Any", Float) = -1
        _SoftDistance ("Soft Distance", Float) = @soft_distance@
        _NearDistance ("Near Distance", Float) = @near_distance@
        _Recolor ("Recolor by Heat", Range(0, 1)) = 0
        _CoolColor ("Cool Color", Color) = (0, 0.1, 1, 1)
        _WarmColor ("Warm Color", Color) = (0.1, 0.6, 1, 1)
        _HotColor ("Hot Color", Color) = (0.85, 1, 1, 1)
        _Edge ("Softness, Thickness, Outline, Glow", Vector) = (0, 0, 0, 0)
        _OutlineColor ("Outline Color", Color) = (0, 0, 0, 1)
        [HDR] _GlowColor ("Glow Color", Color) = (1, 1, 1, 1)
        // The prefab's script sets this: 0 for any mesh, or its own as 1 fixed, 2 facing, 3 upright.
        [HideInInspector] _Card ("Card", Float) = 0
        [HideInInspector] _Chance ("Chance", Float) = 0
    }
    @subshaders@
}
