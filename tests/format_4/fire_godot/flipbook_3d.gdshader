// Written by Flipbook. CC0: use it in any game, with no credit.

shader_type spatial;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
render_mode unshaded, blend_mix, cull_disabled, depth_draw_never;
#else
render_mode unshaded, blend_premul_alpha, cull_disabled, depth_draw_never;
#endif

// The Compatibility renderer blends in sRGB, and reading the screen corrects for that. It costs
// one copy of the screen a frame. Remove the definition to save that.
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
#define READ_BACKDROP
#endif

// Soft edges cost one copy of the depth buffer a frame. Remove this line to save that.
#define READ_DEPTH

group_uniforms Card;
uniform bool billboard = false;
uniform bool upright = false;
uniform float soft_distance = 6.4;
uniform float near_distance = 25.6;
group_uniforms;

#include "flipbook_material.gdshaderinc"

#ifdef READ_BACKDROP
uniform sampler2D screen : hint_screen_texture, filter_nearest;
#endif
#ifdef READ_DEPTH
uniform sampler2D depth_buffer : hint_depth_texture, filter_nearest;
#endif

varying flat float shown_phase;
varying flat float shown_member;
#if 0
varying flat vec3 card_right;
varying flat vec3 card_up;
varying vec3 shown_positive;
varying vec3 shown_negative;
#endif

// That mesh shrinks to each cell's own window. It is known by where its corners are for their UVs.
bool is_exported_mesh(vec3 point, vec2 at) {
    vec2 sides = vec2(64.0, 64.0);
    vec2 share = (point.xy - vec2(-32.0, -32.0)) / sides;
    // The middle of any plane could match, and is no corner.
    return distance(share, vec2(at.x, 1.0 - at.y)) < 0.001 && point.z == 0.0 && distance(at, vec2(0.5)) > 0.001;
}

void vertex() {
    vec3 to_camera = PROJECTION_MATRIX[3][3] == 0.0 ? -MODELVIEW_MATRIX[3].xyz : vec3(0.0, 0.0, 1.0);
    shown_member = member_at(INSTANCE_CUSTOM, own_chance, (to_camera * mat3(MODELVIEW_MATRIX)).xz);
    shown_phase = phase_at(TIME, INSTANCE_CUSTOM, played, head_start, shown_member);
    if (is_exported_mesh(VERTEX, UV)) {
        vec4 place = flipbook_place(shown_phase);
        vec2 on_card = place.xy + UV * place.zw;
        VERTEX.xy += (on_card - UV) * vec2(64.0, -64.0);
        UV = on_card;
    }
    mat4 seen = MODELVIEW_MATRIX;
    if (billboard) {
        vec3 up = upright ? normalize(VIEW_MATRIX[1].xyz) : vec3(0.0, 1.0, 0.0);
        vec3 right = normalize(cross(up, vec3(0.0, 0.0, 1.0)) + vec3(0.0001, 0.0, 0.0));
        float turn = timing == 2 ? INSTANCE_CUSTOM.x : 0.0;
        seen = mat4(
            vec4((cos(turn) * right - sin(turn) * up) * length(MODEL_MATRIX[0].xyz), 0.0),
            vec4((sin(turn) * right + cos(turn) * up) * length(MODEL_MATRIX[1].xyz), 0.0),
            vec4(cross(right, up), 0.0),
            VIEW_MATRIX * MODEL_MATRIX[3]);
        MODELVIEW_NORMAL_MATRIX = mat3(right, up, cross(right, up));
    }
    MODELVIEW_MATRIX = seen;
#if 0
    card_right = normalize(seen[0].xyz);
    card_up = normalize(seen[1].xyz);
#endif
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
    FlipbookSurface shown = surface_at(UV, shown_phase, shown_member, COLOR * vec4(1.0, 1.0, 1.0, kept), 0 == 1);

    // Godot adds fog and then multiplies by `weight`, so clear pixels stay clear in fog.
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
    vec3 backdrop = vec3(0.19);
#ifdef READ_BACKDROP
    backdrop = textureLod(screen, SCREEN_UV, 0.0).rgb;
#endif
    // The blend is made exact with no light and with half of one, and is near it elsewhere.
    vec3 rest = shown.color.rgb + (1.0 - shown.color.a) * flipbook_from_srgb(backdrop);
    vec3 dark = flipbook_to_srgb(rest) - backdrop;
    vec3 half_lit = rest + 0.5 * shown.paint;
    // Clipped at white, it would leave smoke too dark beside a bright fire.
    vec3 bright = max(flipbook_to_srgb(half_lit), 1.055 * pow(half_lit, vec3(1.0 / 2.4)) - 0.055) - backdrop;
    vec3 brightest = flipbook_to_srgb(rest + 1.5 * shown.paint) - backdrop;
    vec3 least = max(brightest / (1.001 - backdrop), -dark / (backdrop + 0.001));
    float weight = flipbook_for_srgb_target(shown.color, backdrop).a;
    weight = clamp(max(weight, max(least.r, max(least.g, least.b))), 0.002, 1.0);
    vec3 own = light_shown_as(backdrop + dark / weight);
    vec3 paint = color_read_as(2.0 * max(light_shown_as(backdrop + bright / weight) - own, vec3(0.0)));
    own = color_read_as(own);
    ALPHA = weight;
#else
    float weight = max(shown.color.a, 0.004);
    vec3 own = shown.color.rgb / weight;
    vec3 paint = shown.paint / weight;
    ALPHA = shown.color.a;
    PREMUL_ALPHA_FACTOR = weight;
#endif
#if 0
    ALBEDO = paint;
    EMISSION = own;
    SPECULAR = 0.0;
    ROUGHNESS = 1.0;
    shown_positive = shown.positive;
    shown_negative = shown.negative;
#else
    ALBEDO = own;
#endif
}

#if 0
void light() {
    vec3 toward = LIGHT * mat3(card_right, card_up, cross(card_right, card_up));
    DIFFUSE_LIGHT += LIGHT_COLOR / PI * ATTENUATION * flipbook_response(shown_positive, shown_negative, toward);
}
#endif
