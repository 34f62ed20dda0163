// Builds the card from its mesh's UVs.
// Facing is 0 to leave the mesh as it is, 1 to face the camera, and 2 to stand on its foot.
// It returns the World Position Offset, and sets CardUV to where this point is on the whole card.
@if windows
float progress = Phase;
@window@
CardUV = Facing > 0.5 ? shown.xy + UV * shown.zw : UV;
@else
CardUV = UV;
@end
float3 front = normalize(ToCamera + float3(0.001, 0.0, 0.0));
float3 right = normalize(float3(front.y, -front.x, 0.0));
// A standing card keeps its height on screen, and its top stays as near as a post's would.
float3 up = cross(right, front) + (Facing > 1.5 ? front * front.z : (float3)0);
float2 meters = float2(@card_left@, @card_bottom@) + float2(CardUV.x, 1.0 - CardUV.y) * float2(@card_width@, @card_height@);
float2 centimeters = meters * 100.0 * Scale;
return Facing > 0.5 ? ToPivot + right * centimeters.x + up * centimeters.y : (float3)0;
