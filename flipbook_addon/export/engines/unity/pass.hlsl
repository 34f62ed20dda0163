// The card, for every pass of its shader. A pass names its pipeline.
// Written by Flipbook. CC0: use it in any game, with no credit.

#include "FlipbookPipelines.hlsl"
@if lit
#ifdef FLIPBOOK_URP
    #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Lighting.hlsl"
#else
    #include "UnityLightingCommon.cginc"
    #include "AutoLight.cginc"
#endif
@end

@textures@

CBUFFER_START(UnityPerMaterial)
    float4 _OwnLamp, _Tint@color_names@;
    float _Timing, _Phase, _Speed, _SoftDistance, _NearDistance, _Card, _Variant, _Chance@number_names@;
CBUFFER_END

struct Attributes
{
    float4 position : POSITION;
    float4 color : COLOR;
    float4 uvAgeAndChance : TEXCOORD0;
    float3 center : TEXCOORD1;
    UNITY_VERTEX_INPUT_INSTANCE_ID
};

struct Varyings
{
    float4 position : SV_POSITION;
    float4 color : COLOR;
    float4 uvPhaseAndMember : TEXCOORD0;
    float4 worldAndDepth : TEXCOORD1;
    float4 screen : TEXCOORD2;
    float worn : TEXCOORD3;
    UNITY_VERTEX_OUTPUT_STEREO
};

@from_srgb@

// A project in the gamma color space decodes no texture or color, and blends in sRGB.
#ifdef UNITY_COLORSPACE_GAMMA
    #define IS_GAMMA true
#else
    #define IS_GAMMA false
#endif

float3 AsLinear(float3 color)
{
    return IS_GAMMA ? flipbook_from_srgb(color) : color;
}

float4 Decoded(float4 texel)
{
    return float4(AsLinear(texel.rgb), texel.a);
}

PLAYER

float3 ToCamera(float3 world)
{
    float3 inView = unity_OrthoParams.w > 0.5 ? float3(0.0, 0.0, 1.0) : -mul(UNITY_MATRIX_V, float4(world, 1.0)).xyz;
    return mul(inView, (float3x3)UNITY_MATRIX_V);
}

Varyings Vertex(Attributes input)
{
    Varyings output = (Varyings)0;
    UNITY_SETUP_INSTANCE_ID(input);
    UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(output);
    float4x4 axes = transpose(UNITY_MATRIX_M);
    float3 pivot = axes[3].xyz;
    bool isParticle = _Timing > 1.5;
    float chance = isParticle ? input.uvAgeAndChance.w : _Chance;
@if variants
    // A particle system is one object, so each particle's own place comes in a stream.
    float3 toCamera = ToCamera(isParticle && any(input.center) ? input.center : pivot);
    float2 side = float2(dot(toCamera, normalize(axes[0].xyz)), -dot(toCamera, normalize(axes[2].xyz)));
    float member = flipbook_member(_Variant, chance, side);
    float seconds = flipbook_seconds(member);
@else
    float member = 0.0, seconds = @seconds@;
@end
    float phase = _Phase + (_Timing < 0.5 ? frac(_Time.y * _Speed / seconds) : _Timing < 1.5 ? 0.0 : input.uvAgeAndChance.z * _Speed);
    float2 varied = flipbook_varied(phase, chance), uv = input.uvAgeAndChance.xy;
    if (isParticle)
    {
        phase = varied.x;
        uv.x = 0.5 + (uv.x - 0.5) * varied.y;
        output.worn = flipbook_worn(input.uvAgeAndChance.z);
    }
    float3 local = input.position.xyz;
@if shrinks
    if (_Card > 0.5)
    {
        float2 onCard = flipbook_corner(float2(uv.x, 1.0 - uv.y), phase);
        onCard.y = 1.0 - onCard.y;
        local.xy += (onCard - uv) * float2(@card_width@, @card_height@);
        uv = onCard;
    }
@end
    float3 world = mul(UNITY_MATRIX_M, float4(local, 1.0)).xyz;
    if (_Card > 1.5)
    {
        float3x3 view = (float3x3)UNITY_MATRIX_V;
        float3 pose = flipbook_pose(axes[0].xyz, axes[1].xyz, axes[2].xyz);
        world = pivot + mul(flipbook_facing(local.xy, pose, mul(view, float3(0.0, 1.0, 0.0)), step(2.5, _Card)), view);
    }
    output.position = mul(UNITY_MATRIX_VP, float4(world, 1.0));
    output.color = float4(AsLinear(input.color.rgb * _Tint.rgb), input.color.a * _Tint.a);
    output.uvPhaseAndMember = float4(uv, phase, member);
    output.worldAndDepth = float4(world, -mul(UNITY_MATRIX_V, float4(world, 1.0)).z);
    output.screen = ScreenAndFog(output.position);
    return output;
}

@if lit
struct Shading { float3x3 card; @shading_members@ };

// The card has its own fire's light baked in, so it leaves out the lamp at _OwnLamp, if its w is 1.
bool IsOwnLamp(float3 world, float3 toward)
{
    return _OwnLamp.w * dot(normalize(toward), normalize(_OwnLamp.xyz - world)) > 0.9995;
}

float3 FromLight(Shading shading, float3 color, float3 toward)
{
    return AsLinear(color) * flipbook_response(@shading@, mul(shading.card, toward));
}

#ifdef FLIPBOOK_URP
float3 FromUrpLight(Shading shading, Light light)
{
    return FromLight(shading, light.color, light.direction) * light.distanceAttenuation;
}

float3 FromAllLights(Varyings input, Shading shading, float3 normal)
{
    float3 world = input.worldAndDepth.xyz;
    float3 total = AsLinear(SampleSH(normal)) + FromUrpLight(shading, GetMainLight());
    #if defined(_FORWARD_PLUS) || defined(_CLUSTER_LIGHT_LOOP)
    // Its clusters hold no directional light.
    for (uint sun = 0; sun < min(URP_FP_DIRECTIONAL_LIGHTS_COUNT, MAX_VISIBLE_LIGHTS); sun++)
        total += FromUrpLight(shading, GetAdditionalLight(sun, world));
    #endif
    #ifdef _ADDITIONAL_LIGHTS
    InputData inputData = (InputData)0;
    inputData.positionWS = world;
    inputData.normalizedScreenSpaceUV = GetNormalizedScreenSpaceUV(input.position);
    uint count = GetAdditionalLightsCount();
    LIGHT_LOOP_BEGIN(count)
        Light light = GetAdditionalLight(lightIndex, world);
        total += IsOwnLamp(world, light.direction) ? (float3)0 : FromUrpLight(shading, light);
    LIGHT_LOOP_END
    #endif
    return total;
}
#else
// The built-in pipeline draws the card once for each light.
float3 FromAllLights(Varyings input, Shading shading, float3 normal)
{
    float3 world = input.worldAndDepth.xyz;
    float3 toward = _WorldSpaceLightPos0.xyz - world * _WorldSpaceLightPos0.w;
    float3 total = FromLight(shading, _LightColor0.rgb, toward / max(length(toward), 0.0001));
    #ifdef FLIPBOOK_ADDS
    UNITY_LIGHT_ATTENUATION(reach, 0, world);
    return IsOwnLamp(world, toward) ? (float3)0 : total * reach;
    #else
    return total + AsLinear(ShadeSH9(float4(normal, 1.0)));
    #endif
}
#endif

float3 LightOn(Varyings input, Shading shading)
{
    // The card's axes come from its UVs, so they turn with a particle.
    float3 world = input.worldAndDepth.xyz;
    float2 acrossUV = ddx(input.uvPhaseAndMember.xy), downUV = ddy(input.uvPhaseAndMember.xy);
    float flip = sign(acrossUV.x * downUV.y - acrossUV.y * downUV.x);
    float3 right = normalize(ddx(world) * downUV.y - ddy(world) * acrossUV.y) * flip;
    float3 up = normalize(ddy(world) * acrossUV.x - ddx(world) * downUV.x) * flip;
    float3 front = cross(right, up);
    shading.card = float3x3(right, up, front * sign(dot(front, ToCamera(world))));
    return FromAllLights(input, shading, mul(flipbook_normal(@shading@), shading.card));
}
@end

float Kept(Varyings input)
{
    bool isPerspective = unity_OrthoParams.w < 0.5;
    float depth = input.worldAndDepth.w;
    float kept = isPerspective && _NearDistance > 0.0 ? smoothstep(0.25 * _NearDistance, _NearDistance, depth) : 1.0;
#ifdef STORED_DEPTH
    float stored = STORED_DEPTH(input);
    #if UNITY_REVERSED_Z
    float share = 1.0 - stored;
    #else
    float share = stored;
    #endif
    float behind = isPerspective
        ? 1.0 / (_ZBufferParams.z * stored + _ZBufferParams.w)
        : lerp(_ProjectionParams.y, _ProjectionParams.z, share);
    // This pixel has passed the depth test. So a surface in front of it, or on the near plane, means
    // that the pipeline has no depth texture yet, and has bound a blank one.
    bool isKnown = share > 0.0 && behind > depth - 0.1 * _SoftDistance;
    kept *= isKnown && _SoftDistance > 0.0 ? smoothstep(0.0, _SoftDistance, behind - depth) : 1.0;
#endif
    return kept;
}

float4 Fragment(Varyings input) : SV_Target
{
    UNITY_SETUP_STEREO_EYE_INDEX_POST_VERTEX(input);
    float2 card = float2(input.uvPhaseAndMember.x, 1.0 - input.uvPhaseAndMember.y);
    float phase = input.uvPhaseAndMember.z;
@if variants
    float member = floor(input.uvPhaseAndMember.w + 0.5);
@end
@if lit
    float3 paint;
    Shading shading = (Shading)0;
    float4 color = flipbook_lit_surface(card, phase@and_member@, input.worn, paint, @shading@);
#ifdef FLIPBOOK_ADDS
    color = (float4)0;
#endif
    color.rgb += paint * LightOn(input, shading);
@else
    float4 color = flipbook_surface(card, phase@and_member@, input.worn);
@end
    color *= float4(input.color.rgb, 1.0) * input.color.a * Kept(input);
    float4 fog = FogColorAndShareLeft(input.screen, input.worldAndDepth.w);
    color.rgb = lerp(AsLinear(fog.rgb) * color.a, color.rgb, fog.a);
    // It is exact over this gray, and near it elsewhere.
    return IS_GAMMA ? flipbook_for_srgb_target(color, (float3)0.19) : color;
}
