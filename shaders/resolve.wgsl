// Copies the linear picture to an 8-bit target, and encodes it as sRGB unless the target does that itself.

override ENCODE: bool;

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

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    let size = textureDimensions(picture);
    let color = saturate(textureLoad(picture, min(vec2<u32>(corner.place * vec2<f32>(size)), size - 1u), 0).rgb);
    if ENCODE {
        return vec4(select(1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3(0.0031308)), 1.0);
    }
    return vec4(color, 1.0);
}
