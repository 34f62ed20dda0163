// Builds the card from its mesh's UVs.
// Facing is 0 to leave the mesh as it is, 1 to face the camera, and 2 to stand on its foot.
// Pose is its scale across, which is negative in a mirror, its scale up, and its clockwise roll.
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
float3 up = cross(right, front);
float3 vertical = float3(0.0, up.z, front.z);
float2 meters = float2(@card_left@, @card_bottom@) + float2(CardUV.x, 1.0 - CardUV.y) * float2(@card_width@, @card_height@);
@in_view@
return Facing > 0.5 ? ToPivot + 100.0 * (right * inView.x + up * inView.y + front * inView.z) : (float3)0;
