// Written by Flipbook. CC0: use it in any game, with no credit.

shader_type spatial;
render_mode unshaded, blend_premul_alpha, cull_disabled, depth_draw_never, fog_disabled;

// The Compatibility renderer blends in sRGB, and reading the screen corrects for that. It costs
// one copy of the screen a frame. Remove the definition to save that.
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
#define READ_BACKDROP
#endif

uniform bool billboard = false;

#include "flipbook_material.gdshaderinc"

#ifdef READ_BACKDROP
uniform sampler2D screen : hint_screen_texture, filter_nearest;
#endif

varying flat float shown_phase;

void vertex() {
    shown_phase = phase_at(TIME, INSTANCE_CUSTOM.z);
    if (billboard) {
        float turn = timing == 2 ? INSTANCE_CUSTOM.x : 0.0;
        vec2 right = vec2(cos(turn), -sin(turn)) * length(MODEL_MATRIX[0].xyz);
        vec2 up = vec2(sin(turn), cos(turn)) * length(MODEL_MATRIX[1].xyz);
        MODELVIEW_MATRIX = mat4(
            vec4(right, 0.0, 0.0), vec4(up, 0.0, 0.0), vec4(0.0, 0.0, 1.0, 0.0), VIEW_MATRIX * MODEL_MATRIX[3]);
    }
}

void fragment() {
    vec3 backdrop = vec3(0.19);
#ifdef READ_BACKDROP
    backdrop = textureLod(screen, SCREEN_UV, 0.0).rgb;
#endif
    vec4 color = shade(UV, shown_phase, COLOR, backdrop);
    ALBEDO = color.rgb;
    ALPHA = color.a;
}
