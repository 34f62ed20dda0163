// Written by Flipbook. CC0: use it in any game, with no credit.

shader_type canvas_item;
render_mode blend_premul_alpha;

varying vec4 modulation;

void vertex() {
    modulation = COLOR;
}

// The color was multiplied by alpha in linear light. 2D blends in sRGB, which would give it a pale rim.
void fragment() {
    vec4 stored = texture(TEXTURE, UV);
    vec3 rays = mix(stored.rgb / 12.92, pow((stored.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, stored.rgb));
    float cover = max(max(rays.r, rays.g), max(rays.b, max(stored.a, 0.0001)));
    vec3 paint = rays / cover;
    paint = mix(paint * 12.92, 1.055 * pow(paint, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, paint));
    COLOR = vec4(paint * cover * modulation.rgb, stored.a) * modulation.a;
}
