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

varying flat float shown_phase;
varying flat float shown_member;
varying vec4 modulation;

void vertex() {
    shown_member = member_at(INSTANCE_CUSTOM, own_chance, vec2(0.0, 1.0));
    shown_phase = phase_at(TIME, INSTANCE_CUSTOM, played, head_start, shown_member);
    modulation = COLOR;
}

void fragment() {
    vec3 backdrop = vec3(0.19);
#ifdef READ_BACKDROP
    backdrop = textureLod(screen, SCREEN_UV, 0.0).rgb;
#endif
    vec4 color = surface_at(UV, shown_phase, shown_member, modulation, false).color;
    COLOR = works_in_srgb() ? flipbook_for_srgb_target(color, backdrop) : color;
}
