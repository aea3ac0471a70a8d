// The ground: a line every metre in the plane y = 0, fading with distance from the origin.

const REACH_METRES = 16.0;
// How much brighter than a lit ground its lines are.
const LIT_LINES = 0.3;

// `sim::GroundLight`: each texel has the sunlight at its square's four corners.
@group(1) @binding(0) var squares: texture_2d<f32>;

struct Ground {
    @builtin(position) clip: vec4<f32>,
    @location(0) place: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) vertex: u32) -> Ground {
    // Two triangles, whose corners are the bits of these masks.
    let corner = vec2((0x32u >> vertex) & 1u, (0x2cu >> vertex) & 1u);
    let place = (vec2<f32>(corner) * 2.0 - 1.0) * REACH_METRES;
    return Ground(project(vec3(place.x, 0.0, place.y)), place);
}

fn sunlight(place: vec2<f32>) -> f32 {
    let side = f32(textureDimensions(squares).x);
    let at = (place / REACH_METRES + 1.0) * side / 2.0;
    let square = clamp(floor(at), vec2(0.0), vec2(side - 1.0));
    let corners = textureLoad(squares, vec2<i32>(square), 0);
    let along_x = mix(corners.rb, corners.ga, at.x - square.x);
    return mix(along_x.x, along_x.y, at.y - square.y);
}

@fragment
fn fragment(ground: Ground) -> @location(0) vec4<f32> {
    let metres_per_pixel = max(fwidth(ground.place), vec2(1e-6));
    let pixels_away = abs(fract(ground.place + 0.5) - 0.5) / metres_per_pixel;
    // Lines closer together than a few pixels would shimmer, so they fade.
    let lines = saturate(1.0 - pixels_away) * saturate(1.0 - 3.0 * metres_per_pixel);
    let nearness = saturate(1.0 - length(ground.place) / REACH_METRES);
    if view.is_ground_lit != 0u {
        let light = mix(view.shaded_ground, view.sunlit_ground, sunlight(ground.place));
        return vec4(light * nearness * nearness * (1.0 + LIT_LINES * max(lines.x, lines.y)), 0.0);
    }
    return vec4(0.05, 0.065, 0.095, 1.0) * max(lines.x, lines.y) * nearness;
}
