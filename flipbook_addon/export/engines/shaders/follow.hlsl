// Phase runs from 0 to 1 over the animation. Past that a loop repeats, and all else holds.
const float cells = @cells@;
float steps = @loops@ ? cells : cells - 1.0;
float age = @loops@ ? frac(Phase) : saturate(Phase);
float cell = min(floor(age * steps), steps - 1.0);
float t = age * steps - cell;
float4 place = float4(0.0, 0.0, 1.0, 1.0); // The cell's left, top, width and height on the card.

#if @varies@
// When each cell shows, and its place.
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
place = lerp(places[knot], places[knot + 1], t);
#endif
