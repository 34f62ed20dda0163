// Written by Flipbook. CC0: use it in any game, with no credit.

shader_type spatial;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
render_mode @mode@, blend_mix, cull_disabled, depth_draw_never;
#else
render_mode @mode@, blend_premul_alpha, cull_disabled, depth_draw_never;
#define ALWAYS_LINEAR
#endif

// The Compatibility renderer blends in sRGB, and reading the screen corrects for that. It costs
// one copy of the screen a frame. Two slashes before a definition turn it off.
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
@off_on_phones@#define READ_BACKDROP
#endif

// Soft edges, which need a Soft Distance too, cost one copy of the depth buffer a frame.
@off_on_phones@#define READ_DEPTH
@if has_fire

// The fire bends the scene behind it, for one copy of the screen a frame.
//#define HEAT_HAZE
@end

group_uniforms Card;
uniform bool billboard = false;
uniform bool upright = false;
uniform float soft_distance = @soft_distance@;
uniform float near_distance = @near_distance@;
#ifdef HEAT_HAZE
uniform float heat_haze : hint_range(0.0, 4.0) = 1.0;
#endif
group_uniforms;

#include "@included@"

#if defined(READ_BACKDROP) || defined(HEAT_HAZE)
uniform sampler2D screen : hint_screen_texture, filter_linear;
#endif
#ifdef READ_DEPTH
uniform sampler2D depth_buffer : hint_depth_texture, filter_nearest;
#endif

@if lit
varying flat vec3 card_right;
varying flat vec3 card_up;
@shading_varyings@
@end

@if shrinks
// The exported mesh shrinks to what it shows. It is known by where its corners are for their UVs.
bool is_exported_mesh(vec3 point, vec2 at) {
    vec2 sides = vec2(@card_width@, @card_height@);
    vec2 share = (point.xy - vec2(@card_left@, @card_bottom@)) / sides;
    // The middle of any plane could match, and is no corner.
    return distance(share, vec2(at.x, 1.0 - at.y)) < 0.001 && point.z == 0.0 && distance(at, vec2(0.5)) > 0.001;
}

@end
void vertex() {
@if variants
    vec3 to_camera = PROJECTION_MATRIX[3][3] == 0.0 ? -MODELVIEW_MATRIX[3].xyz : vec3(0.0, 0.0, 1.0);
    float member = member_at(INSTANCE_CUSTOM, (to_camera * mat3(MODELVIEW_MATRIX)).xz);
@end
    vec3 shown = varied(phase_at(TIME, INSTANCE_CUSTOM@and_member@), INSTANCE_CUSTOM, INSTANCE_ID);
    {
        float progress = shown.x, worn = shown.z;
        @moment@
    }
@if shrinks
    if (is_exported_mesh(VERTEX, UV)) {
        vec2 on_card = flipbook_corner(UV, shown.x);
        VERTEX.xy += (on_card - UV) * vec2(@card_width@, -@card_height@);
        UV = on_card;
    }
@end
    mat4 seen = MODELVIEW_MATRIX;
    if (billboard) {
        vec3 pose = flipbook_pose(MODEL_MATRIX[0].xyz, MODEL_MATRIX[1].xyz, MODEL_MATRIX[2].xyz);
        pose.z += timing == 2 ? INSTANCE_CUSTOM.x : 0.0;
        vec3 vertical = normalize(VIEW_MATRIX[1].xyz);
        vec3 foot = flipbook_facing(vec2(0.0), pose, vertical, float(upright));
        seen[0].xyz = flipbook_facing(vec2(1.0, 0.0), pose, vertical, float(upright)) - foot;
        seen[1].xyz = flipbook_facing(vec2(0.0, 1.0), pose, vertical, float(upright)) - foot;
        seen[2].xyz = vec3(0.0, 0.0, 1.0);
        seen[3].xyz += foot;
        MODELVIEW_NORMAL_MATRIX = mat3(1.0);
    }
    seen[0].xyz *= shown.y;
    MODELVIEW_MATRIX = seen;
@if lit
    card_right = normalize(vec3(seen[0].xy, billboard ? 0.0 : seen[0].z));
    card_up = normalize(vec3(seen[1].xy, billboard ? 0.0 : seen[1].z));
@end
}

// The Compatibility renderer's own curves: the light that it shows as `stored`, and the color that
// it reads as `rays`. They only approximate sRGB.
vec3 light_shown_as(vec3 stored) {
    return pow((max(stored, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));
}

vec3 color_read_as(vec3 rays) {
    vec3 guess = pow(rays, vec3(0.45));
    for (int i = 0; i < 3; i++) {
        vec3 read = guess * (guess * (guess * 0.305306 + 0.682171) + 0.012523);
        guess -= (read - rays) / (guess * (guess * 0.915918 + 1.364342) + 0.012523);
    }
    return guess;
}

void fragment() {
    float kept = 1.0;
    if (near_distance > 0.0 && PROJECTION_MATRIX[3][3] == 0.0) {
        kept = smoothstep(0.25 * near_distance, near_distance, -VERTEX.z);
    }
#ifdef READ_DEPTH
    float depth = textureLod(depth_buffer, SCREEN_UV, 0.0).r;
    if (soft_distance > 0.0 && depth > 0.0) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
        depth = depth * 2.0 - 1.0;
#endif
        vec4 behind = INV_PROJECTION_MATRIX * vec4(SCREEN_UV * 2.0 - 1.0, depth, 1.0);
        kept *= smoothstep(0.0, soft_distance, VERTEX.z - behind.z / behind.w);
    }
#endif
    vec4 tinted = tint_with(COLOR) * kept;
    vec3 paint = vec3(0.0);
@if lit
    @shading_variables@
    vec4 color = flipbook_lit_surface(UV, paint, @shading@) * tinted;
    paint *= tinted.rgb;
    @shading_kept@
@else
    vec4 color = flipbook_surface(UV) * tinted;
@end
#ifdef HEAT_HAZE
    float hot = clamp(8.0 * max(color.r, max(color.g, color.b)), 0.0, 1.0);
    vec2 ripple = sin(UV.yx * vec2(61.0, 47.0) + TIME * vec2(13.0, 9.0) + hot * 5.0);
    vec3 bent = textureLod(screen, SCREEN_UV + ripple * hot * heat_haze * 0.02 * fwidth(SCREEN_UV) / fwidth(UV), 0.0).rgb;
#endif
    color.rgb *= emission_strength;
#ifdef HEAT_HAZE
    // Only the change is added, since the screen's copy lacks the particles behind this one.
    vec3 change = as_linear(bent) - as_linear(textureLod(screen, SCREEN_UV, 0.0).rgb);
    change *= timing == 2 ? 0.2 : 1.0; // About five particles overlap, and each adds its own.
    color.rgb = max(color.rgb + change * (1.0 - color.a), vec3(0.0));
#endif

    // Godot adds fog and then multiplies by `weight`, so clear pixels stay clear in fog.
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
    vec3 backdrop = vec3(0.19);
#ifdef READ_BACKDROP
    backdrop = textureLod(screen, SCREEN_UV, 0.0).rgb;
#endif
    // The blend is made exact with no light and with half of one, and is near it elsewhere.
    vec3 rest = color.rgb + (1.0 - color.a) * flipbook_from_srgb(backdrop);
    vec3 dark = flipbook_to_srgb(rest) - backdrop;
    vec3 half_lit = rest + 0.5 * paint;
    // Clipped at white, it would leave smoke too dark beside a bright fire.
    vec3 bright = max(flipbook_to_srgb(half_lit), 1.055 * pow(half_lit, vec3(1.0 / 2.4)) - 0.055) - backdrop;
    vec3 brightest = flipbook_to_srgb(rest + 1.5 * paint) - backdrop;
    vec3 least = max(brightest / (1.001 - backdrop), -dark / (backdrop + 0.001));
    float weight = flipbook_for_srgb_target(color, backdrop).a;
    weight = clamp(max(weight, max(least.r, max(least.g, least.b))), 0.002, 1.0);
    vec3 own = light_shown_as(backdrop + dark / weight);
    paint = color_read_as(2.0 * max(light_shown_as(backdrop + bright / weight) - own, vec3(0.0)));
    own = color_read_as(own);
    ALPHA = weight;
#else
    float weight = max(color.a, 0.004);
    vec3 own = color.rgb / weight;
    paint /= weight;
    ALPHA = color.a;
    PREMUL_ALPHA_FACTOR = weight;
#endif
@if lit
    ALBEDO = paint;
    EMISSION = own;
    SPECULAR = 0.0;
    ROUGHNESS = 1.0;
}

void light() {
    vec3 front = cross(card_right, card_up);
    vec3 toward = LIGHT * mat3(card_right, card_up, dot(front, VIEW) < 0.0 ? -front : front);
    DIFFUSE_LIGHT += LIGHT_COLOR / PI * ATTENUATION * flipbook_response(@shown_shading@, toward);
@else
    ALBEDO = own;
@end
}
