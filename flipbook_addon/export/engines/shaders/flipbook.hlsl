// Motion-vector flipbook playback. Written by Flipbook. CC0: use it in any game, with no credit.
// This is a function's body, since Unreal's Custom node can hold nothing else. It returns a
// premultiplied float4. It is given UV, Phase, Atlas and Motion, each texture with its sampler,
// and with a distance field also Field, Edge, OutlineColor and GlowColor.

const float2 grid = float2(@columns@, @rows@);
const float cells = @cells@;
const float strength = @strength@;
const int motionLayout = @motion_layout@; // 0 single, 1 dual, 2 stagger
const bool loops = @loops@;
const bool straight = @straight@;
const bool vIsUp = @v_is_up@;

// From here on, UVs start at the top left.
float2 card = float2(UV.x, vIsUp ? 1.0 - UV.y : UV.y);

// Phase runs from 0 to 1 over the animation. Past that a loop repeats, and all else holds.
float steps = loops ? cells : cells - 1.0;
float age = loops ? frac(Phase) : saturate(Phase);
float cell = min(floor(age * steps), steps - 1.0);
float t = age * steps - cell;
float inside = 1.0;

#if @varies@
// When each cell shows, and its left, top, width and height on the card.
const float knots[@knot_count@] = {@knots@};
const float4 places[@knot_count@] = {@places@};
int knot = 0;
for (int stride = 128; stride > 0; stride >>= 1)
{
    int later = min(knot + stride, @knot_count@ - 2);
    knot = knots[later] <= age ? later : knot;
}
cell = knot;
t = (age - knots[knot]) / (knots[knot + 1] - knots[knot]);
float4 place = lerp(places[knot], places[knot + 1], t);
card = (card - place.xy) / place.zw;
inside = step(max(abs(card.x - 0.5), abs(card.y - 0.5)), 0.5);
#endif

float2 shown = float2(cell, cell + 1.5 < cells ? cell + 1.0 : 0.0);
float4 slopes = float4(ddx(card), ddy(card));

// The mip level comes from the card's own UVs, so neither a warp nor a cell's border changes it.
// It stops where a cell is 4 texels wide, and the lookup stays clear of the neighbor at that level.
#define FLIPBOOK_READ(result, atlas, bilinear, tiles, tile, uv) { \
    uint across, down; \
    atlas.GetDimensions(across, down); \
    float2 size = float2(across, down) / tiles; \
    float texels = max(length(slopes.xy * size), length(slopes.zw * size)); \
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
    motionTiles = float2(cell, cell);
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

FLIPBOOK_READ(first, Atlas, AtlasSampler, grid, shown.x, firstUV)
FLIPBOOK_READ(second, Atlas, AtlasSampler, grid, shown.y, secondUV)
float4 color = lerp(first, second, t);

#if @field_count@
// Edge is softness, thickness, outline and glow, as shares of the field's spread.
FLIPBOOK_READ(first, Field, FieldSampler, grid, shown.x, firstUV)
FLIPBOOK_READ(second, Field, FieldSampler, grid, shown.y, secondUV)
float outside = 1.0 - 2.0 * lerp(first.r, second.r, t);
float cover = clamp(max(max(color.r, color.g), max(color.b, color.a)), 0.000001, 1.0);
float3 paint = color.rgb / (straight ? 1.0 : cover);
float width = clamp(fwidth(card.x) / @spread@ + Edge.x, 0.000001, 2.0);
float room = 1.0 - 0.5 * width;
float left = saturate(Edge.y + 1.0);
float grown = min(Edge.y * (1.0 + 0.5 * width), room);
float rim = min(grown + Edge.z * left, room);
float body = saturate(0.5 - (outside - grown) / width);
float alpha = saturate(0.5 - (outside - rim) / width);
float span = min(Edge.w * left, 1.0 - rim);
float halo = span > 0.0 ? saturate(1.0 - (outside - rim) / span) : 0.0;
color = float4(paint * body + OutlineColor * (alpha - body) + GlowColor * halo * halo * (1.0 - alpha), alpha);
#else
color.rgb *= straight ? color.a : 1.0;
#endif

#undef FLIPBOOK_READ
return color * inside;
