// Copies the linear picture to an 8-bit target, and encodes it as sRGB unless the target does that itself.

override ENCODE: bool;
// For added light, which can be of any brightness.
override ROLL_OFF: bool;
// For the CPU's pictures, whose first byte is blue.
override SWAP_RED_AND_BLUE: bool;

const KNEE = 0.5;
const LARGEST_HALF_FLOAT = 65504.0;

@group(0) @binding(0) var picture: texture_2d<f32>;

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) place: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) vertex: u32) -> Corner {
    let place = vec2(f32(vertex & 1u), f32(vertex >> 1u)) * 2.0;
    return Corner(vec4(place.x * 2.0 - 1.0, 1.0 - place.y * 2.0, 0.0, 1.0), place);
}

// These two are explained in `crates/raster/src/color.rs`.
fn compress(light: vec3<f32>) -> vec3<f32> {
    let excess = max(light - KNEE, vec3(0.0));
    return min(light, vec3(KNEE)) + (1.0 - KNEE) * excess / (1.0 - KNEE + excess);
}

fn roll_off(light: vec3<f32>) -> vec3<f32> {
    let brightest = max(max(light.r, light.g), light.b);
    return (compress(light) + light * compress(vec3(brightest)) / brightest) / 2.0;
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    let size = textureDimensions(picture);
    let texel = textureLoad(picture, min(vec2<u32>(corner.place * vec2<f32>(size)), size - 1u), 0);
    let light = min(select(texel.rgb, texel.bgr, SWAP_RED_AND_BLUE), vec3(LARGEST_HALF_FLOAT));
    let color = saturate(select(light, roll_off(light), ROLL_OFF));
    if ENCODE {
        return vec4(select(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3(0.0031308)), 1.0);
    }
    return vec4(color, 1.0);
}
