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
    SubShader
    {
        Tags { "RenderPipeline" = "UniversalPipeline" "Queue" = "Transparent" "RenderType" = "Transparent" "PreviewType" = "Plane" "DisableBatching" = "True" }
        Blend One OneMinusSrcAlpha
        ZWrite Off
        Cull Off
        Pass
        {
            Tags { "LightMode" = "UniversalForward" }
            HLSLPROGRAM
            #pragma target 3.5
            #pragma vertex Vertex
            #pragma fragment Fragment
            #pragma multi_compile_fog
            @light_pragmas@
            #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Core.hlsl"
            #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/DeclareDepthTexture.hlsl"
            #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Lighting.hlsl"

            @textures@

            CBUFFER_START(UnityPerMaterial)
                float4 _Tint, _Edge, _OutlineColor, _GlowColor, _CoolColor, _WarmColor, _HotColor;
                float _Timing, _Phase, _Speed, _SoftDistance, _NearDistance, _FireOpacity, _Recolor, _Card, _Variant, _Chance;
            CBUFFER_END

            struct Attributes { float4 position : POSITION; float4 color : COLOR; float4 uvAgeAndChance : TEXCOORD0; };
            struct Varyings { float4 position : SV_POSITION; float4 color : COLOR; float4 uvPhaseAndMember : TEXCOORD0; float4 worldAndFog : TEXCOORD1; };

            @definitions@

            float4 Draw(
                @parameters@
                float2 UV, float Phase, float Member, float4 Edge, float3 OutlineColor, float3 GlowColor,
                float FireOpacity, float Recolor, float4 CoolColor, float4 WarmColor, float4 HotColor,
                inout float3 Paint, inout float3 Bump, inout float3 Plus, inout float3 Minus)
            {
                @playback@
            }

            Varyings Vertex(Attributes input)
            {
                float3 toCamera = TransformWorldToObjectDir(GetWorldSpaceNormalizeViewDir(TransformObjectToWorld(float3(0, 0, 0))));
                float member = flipbook_variant(_Variant, _Timing < 1.5 ? _Chance : input.uvAgeAndChance.w, float2(toCamera.x, -toCamera.z));
                const float takeSeconds[@take_count@] = {@take_seconds@};
                float seconds = takeSeconds[int((member + 0.5) / @views@)];
                float phase = _Phase + (_Timing < 0.5 ? frac(_Time.y * _Speed / seconds) : _Timing < 1.5 ? 0.0 : input.uvAgeAndChance.z * _Speed);
                float2 uv = input.uvAgeAndChance.xy;
                float3 local = input.position.xyz;
                if (_Card > 0.5)
                {
                    float4 place = flipbook_place(phase);
                    float2 onCard = float2(place.x, 1.0 - place.y - place.w) + uv * place.zw;
                    local.xy += (onCard - uv) * float2(@card_width@, @card_height@);
                    uv = onCard;
                }
                float3 world = TransformObjectToWorld(local);
                if (_Card > 1.5)
                {
                    float3 pivot = TransformObjectToWorld(float3(0, 0, 0));
                    float3 right = UNITY_MATRIX_V[0].xyz;
                    float3 up = _Card > 2.5 ? float3(0, 1, 0) : UNITY_MATRIX_V[1].xyz;
                    right = normalize(right - up * dot(right, up));
                    world = pivot + right * local.x * distance(TransformObjectToWorld(float3(1, 0, 0)), pivot)
                        + up * local.y * distance(TransformObjectToWorld(float3(0, 1, 0)), pivot);
                }
                Varyings output;
                output.position = TransformWorldToHClip(world);
                output.color = input.color * _Tint;
                output.uvPhaseAndMember = float4(uv, phase, member);
                output.worldAndFog = float4(world, ComputeFogFactor(output.position.z));
                return output;
            }

            #if @lighting@
            float3 FromLight(Light light, float3x3 card, float3 plus, float3 minus)
            {
                return light.color * light.distanceAttenuation * flipbook_response(plus, minus, mul(card, light.direction));
            }

            float3 LightOn(Varyings input, float3 bump, float3 plus, float3 minus)
            {
                // The card's axes come from its UVs, so they turn with a particle.
                float3 world = input.worldAndFog.xyz;
                float2 acrossUV = ddx(input.uvPhaseAndMember.xy), downUV = ddy(input.uvPhaseAndMember.xy);
                float flip = sign(acrossUV.x * downUV.y - acrossUV.y * downUV.x);
                float3 right = normalize(ddx(world) * downUV.y - ddy(world) * acrossUV.y) * flip;
                float3 up = normalize(ddy(world) * acrossUV.x - ddx(world) * downUV.x) * flip;
                float3 front = cross(right, up);
                front *= sign(dot(front, GetWorldSpaceNormalizeViewDir(world)));
                float3x3 card = float3x3(right, up, front);

                float3 total = SampleSH(mul(bump, card)) + FromLight(GetMainLight(), card, plus, minus);
                #if defined(_ADDITIONAL_LIGHTS)
                InputData inputData = (InputData)0;
                inputData.positionWS = world;
                inputData.normalizedScreenSpaceUV = GetNormalizedScreenSpaceUV(input.position);
                uint count = GetAdditionalLightsCount();
                LIGHT_LOOP_BEGIN(count)
                    total += FromLight(GetAdditionalLight(lightIndex, world), card, plus, minus);
                LIGHT_LOOP_END
                #endif
                return total;
            }
            #endif

            float Kept(Varyings input)
            {
                bool isPerspective = unity_OrthoParams.w < 0.5;
                float depth = -TransformWorldToView(input.worldAndFog.xyz).z;
                float stored = SampleSceneDepth(GetNormalizedScreenSpaceUV(input.position));
                float behind = isPerspective ? LinearEyeDepth(stored, _ZBufferParams) : LinearDepthToEyeDepth(stored);
                float soft = _SoftDistance > 0.0 ? smoothstep(0.0, _SoftDistance, behind - depth) : 1.0;
                return soft * (isPerspective && _NearDistance > 0.0 ? smoothstep(0.25 * _NearDistance, _NearDistance, depth) : 1.0);
            }

            float4 Fragment(Varyings input) : SV_Target
            {
                float3 paint = (float3)0, bump = (float3)0, plus = (float3)0, minus = (float3)0;
                float4 color = Draw(
                    @arguments@
                    input.uvPhaseAndMember.xy, input.uvPhaseAndMember.z, input.uvPhaseAndMember.w, _Edge, _OutlineColor.rgb, _GlowColor.rgb,
                    _FireOpacity, _Recolor, _CoolColor, _WarmColor, _HotColor, paint, bump, plus, minus);
                #if @lighting@
                color.rgb += paint * LightOn(input, bump, plus, minus);
                #endif
                color *= float4(input.color.rgb, 1.0) * input.color.a * Kept(input);
                return float4(MixFogColor(color.rgb, unity_FogColor.rgb * color.a, input.worldAndFog.w), color.a);
            }
            ENDHLSL
        }
    }
}
