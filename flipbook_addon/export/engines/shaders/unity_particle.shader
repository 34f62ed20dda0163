// Written by Flipbook. CC0: use it in any game, with no credit.
// For particles, add the AgePercent custom vertex stream right after UV.

Shader "Flipbook/@identifier@"
{
    Properties
    {
        [MainTexture][NoScaleOffset] _Atlas ("Color", 2D) = "white" {}
        [NoScaleOffset] _Motion ("Motion", 2D) = "linearGrey" {}
        [NoScaleOffset] _Field ("Distance Field", 2D) = "white" {}
        [HDR][MainColor] _Tint ("Tint", Color) = (1, 1, 1, 1)
        [Enum(Time, 0, Phase, 1, Particle Age, 2)] _Timing ("Timing", Float) = 2
        _Phase ("Phase", Range(0, 1)) = 0
        _Speed ("Speed", Float) = 1
        _Edge ("Softness, Thickness, Outline, Glow", Vector) = (0, 0, 0, 0)
        _OutlineColor ("Outline Color", Color) = (0, 0, 0, 1)
        [HDR] _GlowColor ("Glow Color", Color) = (1, 1, 1, 1)
    }
    SubShader
    {
        Tags { "RenderPipeline" = "UniversalPipeline" "Queue" = "Transparent" "RenderType" = "Transparent" "PreviewType" = "Plane" }
        Blend One OneMinusSrcAlpha
        ZWrite Off
        Cull Off
        Pass
        {
            HLSLPROGRAM
            #pragma target 3.5
            #pragma vertex Vertex
            #pragma fragment Fragment
            #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Core.hlsl"
            #include "Flipbook.hlsl"

            TEXTURE2D(_Atlas); SAMPLER(sampler_Atlas);
            TEXTURE2D(_Motion); SAMPLER(sampler_Motion);
            TEXTURE2D(_Field); SAMPLER(sampler_Field);

            CBUFFER_START(UnityPerMaterial)
                float4 _Tint, _Edge, _OutlineColor, _GlowColor;
                float _Timing, _Phase, _Speed;
            CBUFFER_END

            struct Attributes { float4 position : POSITION; float4 color : COLOR; float3 uvAndAge : TEXCOORD0; };
            struct Varyings { float4 position : SV_POSITION; float4 color : COLOR; float3 uvAndPhase : TEXCOORD0; };

            Varyings Vertex(Attributes input)
            {
                float phase = _Timing < 0.5 ? frac(_Time.y * _Speed / @seconds@) : _Timing < 1.5 ? 0.0 : input.uvAndAge.z * _Speed;
                Varyings output;
                output.position = TransformObjectToHClip(input.position.xyz);
                output.color = input.color * _Tint;
                output.uvAndPhase = float3(input.uvAndAge.xy, phase + _Phase);
                return output;
            }

            float4 Fragment(Varyings input) : SV_Target
            {
                float4 color = PlayFlipbook_@identifier@(
                    _Atlas, sampler_Atlas, _Motion, sampler_Motion, _Field, sampler_Field,
                    input.uvAndPhase.xy, input.uvAndPhase.z, _Edge, _OutlineColor.rgb, _GlowColor.rgb);
                return color * float4(input.color.rgb, 1.0) * input.color.a;
            }
            ENDHLSL
        }
    }
}
