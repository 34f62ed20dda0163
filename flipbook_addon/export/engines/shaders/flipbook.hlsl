// Motion-vector flipbook playback. Written by Flipbook. CC0: use it in any game, with no credit.
// This is a function's body, since Unreal's Custom node can hold nothing else. It returns a
// premultiplied float4. It is given UV, Phase, Atlas and Motion, each texture with its sampler,
// and with a distance field also Field, Edge, OutlineColor and GlowColor.
#if @heat@
// With the texture Heat, it is given Recolor, CoolColor, WarmColor and HotColor too.
#endif
#if @variant_count@ > 1
// A set shares its atlas, so it is given Member, the number of the one to draw.
#endif
#if @lighting@
// It is lit: it returns only the effect's own light, and sets Paint, Bump, Plus and Minus.
#endif

const float2 grid = float2(@columns@, @rows@);
const float strength = @strength@;
const int motionLayout = @motion_layout@; // 0 single, 1 dual, 2 stagger
const bool straight = @straight@;
const bool vIsUp = @v_is_up@;

// From here on, UVs start at the top left.
float2 card = float2(UV.x, vIsUp ? 1.0 - UV.y : UV.y);

@follow@
card = (card - place.xy) / place.zw;
float inside = @varies@ ? step(max(abs(card.x - 0.5), abs(card.y - 0.5)), 0.5) : 1.0;

float2 shown = float2(cell, cell + 1.5 < cells ? cell + 1.0 : 0.0);
#if @variant_count@ > 1
shown += floor(Member + 0.5) * @variant_cells@;
#endif
// Where Unreal traces rays, these are a plain 0, so each goes through a float2.
float2 slopeX = ddx(card);
float2 slopeY = ddy(card);

// The mip level comes from the card's own UVs, so neither a warp nor a cell's border changes it.
// It stops where a cell is 4 texels wide, and the lookup stays clear of the neighbor at that level.
#define FLIPBOOK_READ(result, atlas, bilinear, tiles, tile, uv) { \
    uint across, down; \
    atlas.GetDimensions(across, down); \
    float2 size = float2(across, down) / tiles; \
    float texels = max(length(slopeX * size), length(slopeY * size)); \
    float last = floor(log2(max(min(size.x, size.y), 4.0) / 4.0) + 0.001); \
    float level = clamp(log2(max(texels, 1.0)) - 0.01, 0.0, last); \
    float2 coarse = size / exp2(ceil(level)); \
    float2 inset = min((0.5 + 1.5 * step(0.001, abs(coarse - round(coarse)))) / coarse, 0.5); \
    float row = floor((tile + 0.5) / tiles.x); \
    float2 spot = (float2(tile - row * tiles.x, row) + clamp(uv, inset, 1.0 - inset)) / tiles; \
    result = atlas.SampleLevel(bilinear, float2(spot.x, vIsUp ? 1.0 - spot.y : spot.y), level); }

// The tile that holds each cell's vector, and 1 where that is in blue and alpha.
float2 motionGrid = grid;
float2 motionTiles = shown;
float2 isSecond = float2(0.0, 0.0);
if (motionLayout == 1)
{
    motionTiles = shown.xx;
    isSecond = float2(0.0, 1.0);
}
if (motionLayout == 2)
{
    motionGrid.y = ceil(grid.y * 0.5);
    motionTiles = floor(shown * 0.5 + 0.25);
    isSecond = shown - 2.0 * motionTiles;
}

float4 first, second;
FLIPBOOK_READ(first, Motion, MotionSampler, motionGrid, motionTiles.x, card)
FLIPBOOK_READ(second, Motion, MotionSampler, motionGrid, motionTiles.y, card)
float2 reach = float2(strength, -strength);
float2 firstUV = card - t * reach * (lerp(first.xy, first.zw, isSecond.x) * 2.0 - 1.0);
float2 secondUV = card + (1.0 - t) * reach * (lerp(second.xy, second.zw, isSecond.y) * 2.0 - 1.0);

#define FLIPBOOK_PLAY(result, atlas, bilinear) \
    FLIPBOOK_READ(first, atlas, bilinear, grid, shown.x, firstUV) \
    FLIPBOOK_READ(second, atlas, bilinear, grid, shown.y, secondUV) \
    float4 result = lerp(first, second, t);

FLIPBOOK_PLAY(color, Atlas, AtlasSampler)

#if @field_count@
// Edge is softness, thickness, outline and glow, as shares of the field's spread.
FLIPBOOK_PLAY(field, Field, FieldSampler)
float outside = 1.0 - 2.0 * field.r;
float cover = clamp(max(max(color.r, color.g), max(color.b, color.a)), 0.000001, 1.0);
float3 paint = color.rgb / (straight ? 1.0 : cover);
float width = clamp((abs(slopeX.x) + abs(slopeY.x)) / @spread@ + Edge.x, 0.000001, 2.0);
float room = 1.0 - 0.5 * width;
float left = saturate(Edge.y + 1.0);
float grown = min(Edge.y * (1.0 + 0.5 * width), room);
float rim = min(grown + Edge.z * left, room);
float body = saturate(0.5 - (outside - grown) / width);
float alpha = saturate(0.5 - (outside - rim) / width);
float span = min(Edge.w * left, 1.0 - rim);
float halo = span > 0.0 ? saturate(1.0 - (outside - rim) / span) : 0.0;
color = float4(paint * body + OutlineColor * (alpha - body) + GlowColor * halo * halo * (1.0 - alpha), alpha);
color *= @field_fades@ ? field.g : 1.0;
#else
color.rgb *= straight ? color.a : 1.0;
#endif

// Paint is what shows under an ambient light of 1. Bump is a normal in the card's tangent space.
// Plus is the share of Paint from the right, top and back, and Minus from the left, bottom and front.
#if @lighting@ == 2
FLIPBOOK_PLAY(positive, Positive, PositiveSampler)
FLIPBOOK_PLAY(negative, Negative, NegativeSampler)
float sky = max(dot(positive.rgb + negative.rgb, (float3)(4.0 / 6.0)), 0.0001);
color = float4(float3(@glow_color@) * negative.a, @field_count@ ? color.a : positive.a);
Paint = float3(@smoke_color@) * sky * color.a * inside;
Plus = positive.rgb / sky;
Minus = negative.rgb / sky;
Bump = normalize(float3(Plus.xy - Minus.xy, max(Minus.z - Plus.z, 0.0) + 0.1));
#elif @lighting@ == 1
FLIPBOOK_PLAY(normals, Normals, NormalsSampler)
Bump = normalize((normals.rgb * 2.0 - 1.0) * float3(1.0, @green@, 1.0));
Plus = Minus = (float3)0;
Paint = color.rgb * inside;
color.rgb = (float3)0;
#if @albedo@
FLIPBOOK_PLAY(albedo, Albedo, AlbedoSampler)
color.a = @field_count@ ? color.a : albedo.a;
Paint = albedo.rgb * color.a * inside;
#endif
#if @emission@
FLIPBOOK_PLAY(emission, Emission, EmissionSampler)
color.rgb = emission.rgb * emission.a * @emission_range@;
#endif
#endif
#if @lighting@
Bump.y *= vIsUp ? 1.0 : -1.0;
#endif

#if @heat@
FLIPBOOK_PLAY(heat, Heat, HeatSampler)
float3 hue = lerp(lerp(CoolColor.rgb, WarmColor.rgb, saturate(2.0 * heat.r)), HotColor.rgb, saturate(2.0 * heat.r - 1.0));
color.rgb = lerp(color.rgb, hue * max(color.r, max(color.g, color.b)), Recolor * (@lighting@ ? 1.0 : heat.g));
#endif

#undef FLIPBOOK_PLAY
#undef FLIPBOOK_READ
return color * inside;
