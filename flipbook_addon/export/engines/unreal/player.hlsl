// This returns a premultiplied float4. Phase runs from 0 to 1 over the animation. Its inputs are:
// @inputs@.
@if lit
// It is lit, so it returns only the effect's own light. Paint is what shows under an ambient light
// of 1, and Bump is a normal in the card's tangent space.
@end
@if six_way
// Plus is the fraction of Paint from the right, top and back, and Minus from the other three.
@end
float2 card = UV;
float progress = Phase;
@if variants
float member = floor(Member + 0.5);
@end
@if has_fire
FireOpacity = FireOpacity < 0.0 ? @fire_opacity@ : FireOpacity; // Under 0, it is as it was baked.
@end

@body@
