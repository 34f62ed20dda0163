float2 flipbook_size(Texture2D atlas) {
    uint across, down;
    atlas.GetDimensions(across, down);
    return float2(across, down);
}

// `uv` starts at the top left, whichever way the engine's V runs.
float4 flipbook_texel(Texture2D atlas, SamplerState bilinear, float2 uv, float level) {
    return atlas.SampleLevel(bilinear, float2(uv.x, @v_is_up@ ? 1.0 - uv.y : uv.y), level);
}
