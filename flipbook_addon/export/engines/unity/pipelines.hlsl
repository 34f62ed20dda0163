// What differs between Unity's pipelines. Each gives the depth that is stored behind a pixel, and
// the fraction of it that fog leaves.
// Written by Flipbook. CC0: use it in any game, with no credit.

#if defined(FLIPBOOK_URP) || defined(FLIPBOOK_URP_2D)
    #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Core.hlsl"
#elif defined(FLIPBOOK_HDRP)
    #include "Packages/com.unity.render-pipelines.core/ShaderLibrary/Common.hlsl"
    #include "Packages/com.unity.render-pipelines.high-definition/Runtime/ShaderLibrary/ShaderVariables.hlsl"
#else
    #include "UnityCG.cginc"
#endif

#if defined(FLIPBOOK_URP)
    #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/DeclareDepthTexture.hlsl"
    #define STORED_DEPTH(input) SampleSceneDepth(GetNormalizedScreenSpaceUV(input.position))
#elif defined(FLIPBOOK_HDRP)
    #define STORED_DEPTH(input) LoadCameraDepth(uint2(input.position.xy))
#elif defined(SOFTPARTICLES_ON)
    UNITY_DECLARE_DEPTH_TEXTURE(_CameraDepthTexture);
    #define STORED_DEPTH(input) SAMPLE_DEPTH_TEXTURE(_CameraDepthTexture, input.screen.xy / input.screen.w)
#endif

// For the vertex stage: what the depth and the fog need of a clip position.
float4 ScreenAndFog(float4 clipPosition)
{
#if defined(FLIPBOOK_URP)
    return float4(0.0, 0.0, ComputeFogFactor(clipPosition.z), 1.0);
#elif defined(SOFTPARTICLES_ON)
    return ComputeScreenPos(clipPosition);
#else
    return (float4)0;
#endif
}

float4 FogColorAndShareLeft(float4 screen, float depth)
{
#if defined(FLIPBOOK_URP)
    return float4(unity_FogColor.rgb, MixFogColor((float3)1, (float3)0, screen.z).r);
#elif defined(FOG_LINEAR) || defined(FOG_EXP) || defined(FOG_EXP2)
    UNITY_CALC_FOG_FACTOR_RAW(depth);
    return float4(unity_FogColor.rgb, saturate(unityFogFactor));
#else
    return (float4)1;
#endif
}
