// Written by Flipbook. CC0: use it in any game, with no credit.

shader_type canvas_item;
render_mode unshaded, blend_premul_alpha;

// 2D blends in sRGB, and reading the screen corrects for that. It costs one copy of the screen a
// frame. Remove this line to save that, or if the project has HDR 2D on.
#define READ_BACKDROP

#include "flipbook_material.gdshaderinc"

#ifdef READ_BACKDROP
uniform sampler2D screen : hint_screen_texture, filter_nearest;
#endif

varying vec4 modulation;

void vertex() {
@if variants
    float member = member_at(INSTANCE_CUSTOM, vec2(0.0, 1.0));
@end
    vec3 shown = varied(phase_at(TIME, INSTANCE_CUSTOM@and_member@), INSTANCE_CUSTOM, INSTANCE_ID);
    {
        float progress = shown.x, worn = shown.z;
        @moment@
    }
    UV.x = 0.5 + (UV.x - 0.5) * shown.y;
    modulation = COLOR;
}

void fragment() {
    vec3 backdrop = vec3(0.19);
#ifdef READ_BACKDROP
    backdrop = textureLod(screen, SCREEN_UV, 0.0).rgb;
#endif
    vec4 color = flipbook_surface(UV) * tint_with(modulation);
    color.rgb *= emission_strength;
    COLOR = works_in_srgb() ? flipbook_for_srgb_target(color, backdrop) : color;
}
