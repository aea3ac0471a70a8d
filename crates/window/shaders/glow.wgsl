// The steps of the glow. `crates/raster/src/glow.rs` explains them, and has the same constants.

const GATHER = 0u;
const HALVE = 1u;
override STEP: u32;

const THRESHOLD = 0.1;
const BRIGHTEST = 12.0;
// OpenGL allows no weight above 1, so the light is gathered at this strength, and weighed down.
override MAX_GLOW: f32;
const LARGEST_HALF_FLOAT = 65504.0;

@group(0) @binding(0) var source: texture_2d<f32>;

struct Corner {
    @builtin(position) clip: vec4<f32>,
    // How many pixels of the finer picture lie along one of the coarser.
    @location(0) @interpolate(flat, either) factor: i32,
}

// The factor arrives as the number of the triangle.
@vertex
fn vertex(@builtin(vertex_index) vertex: u32) -> Corner {
    let corner = vertex % 3u;
    return Corner(vec4(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0), i32(vertex / 3u));
}

// Past an edge it gives the nearest pixel.
fn light_at(pixel: vec2<i32>) -> vec3<f32> {
    let inside = clamp(pixel, vec2(0), vec2<i32>(textureDimensions(source)) - 1);
    return min(textureLoad(source, inside, 0).rgb, vec3(LARGEST_HALF_FLOAT));
}

fn gather(block: vec2<i32>, side: i32) -> vec3<f32> {
    var sum = vec3(0.0);
    for (var number = 0; number < side * side; number++) {
        sum += light_at(block * side + vec2(number % side, number / side));
    }
    let light = sum / f32(side * side);
    let brightest = max(max(light.r, light.g), light.b);
    return light * MAX_GLOW * clamp(brightest - THRESHOLD, 0.0, BRIGHTEST) / max(brightest, THRESHOLD);
}

fn halve(pixel: vec2<i32>) -> vec3<f32> {
    var sum = vec3(0.0);
    for (var number = 0; number < 16; number++) {
        let offset = vec2(number % 4, number / 4) - 1;
        let weights = 4.0 - 2.0 * abs(vec2<f32>(offset) - 0.5);
        sum += light_at(2 * pixel + offset) * weights.x * weights.y;
    }
    return sum / 64.0;
}

fn stretch(centre: vec2<f32>, factor: i32) -> vec3<f32> {
    let place = centre / f32(factor) - 0.5;
    let first = vec2<i32>(floor(place));
    let share = fract(place);
    let upper = mix(light_at(first), light_at(first + vec2(1, 0)), share.x);
    let lower = mix(light_at(first + vec2(0, 1)), light_at(first + vec2(1, 1)), share.x);
    return mix(upper, lower, share.y);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    if STEP == GATHER {
        return vec4(gather(vec2<i32>(corner.clip.xy), corner.factor), 0.0);
    }
    if STEP == HALVE {
        return vec4(halve(vec2<i32>(corner.clip.xy)), 0.0);
    }
    return vec4(stretch(corner.clip.xy, corner.factor), 0.0);
}
