// The camera, as `render::scene_pass::Uniforms` writes it. Every scene shader is compiled after this text.

struct View {
    eye: vec3<f32>,
    near: f32,
    right: vec3<f32>,
    // Half the picture's width at a depth of 1 m.
    slope_x: f32,
    up: vec3<f32>,
    slope_y: f32,
    forward: vec3<f32>,
    // Widens the particles of a thinned picture, so that it covers about as much as the whole.
    widening: f32,
    half_size: vec2<f32>,
    // A page holds 2^page_bits records.
    page_bits: u32,
    // 1 where a particle hides what is behind it, and 0 where it only adds its light.
    hiding: f32,
    // Of a logarithmic `sim::OpacityScale`. The step is zero for a linear one.
    opacity_base: u32,
    opacity_step: u32,
    // The least alpha that blending is sure not to round away.
    least_alpha: f32,
    // If it is not zero, the ground has these two in full sun and in full shadow.
    is_ground_lit: u32,
    sunlit_ground: vec3<f32>,
    shaded_ground: vec3<f32>,
}

@group(0) @binding(0) var<uniform> view: View;

// Clip coordinates with the depth in w. There is no far plane and no depth buffer.
fn project(point: vec3<f32>) -> vec4<f32> {
    let offset = point - view.eye;
    return vec4(dot(offset, view.right) / view.slope_x, dot(offset, view.up) / view.slope_y, view.near, dot(offset, view.forward));
}
