// Soft, round billboards, pulled through the sorted indices so that the CPU never has to gather records.
// Each is one triangle around its circle: most particles are about a pixel wide, where vertices are the cost.

// One binding holds too few records, and a sorted draw crosses them all, so the index's top bits pick a page.
@group(1) @binding(0) var<storage> order: array<u32>;
@group(1) @binding(1) var<storage> page_0: array<vec4<u32>>;
@group(1) @binding(2) var<storage> page_1: array<vec4<u32>>;
@group(1) @binding(3) var<storage> page_2: array<vec4<u32>>;
@group(1) @binding(4) var<storage> page_3: array<vec4<u32>>;
@group(1) @binding(5) var<storage> page_4: array<vec4<u32>>;
@group(1) @binding(6) var<storage> page_5: array<vec4<u32>>;
@group(1) @binding(7) var<storage> page_6: array<vec4<u32>>;

// A smaller particle is drawn this large and fainter, or it would blink as it passed between pixel centres.
// At this radius the pixels that it covers add up to the same within a few percent, wherever it falls.
const LEAST_RADIUS_PIXELS = 1.5;
// A particle is gone once its depth is down to its radius, and starts to fade at twice that, so that one which passes the
// camera neither fills the picture nor pops. For that, its radius counts as at least the near plane and at most this.
const MAX_FADING_METRES = 1.0;

fn record_at(index: u32) -> vec4<u32> {
    let place = index & ((1u << view.page_bits) - 1u);
    let page = index >> view.page_bits;
    if page == 0u {
        return page_0[place];
    }
    switch page {
        case 1u: { return page_1[place]; }
        case 2u: { return page_2[place]; }
        case 3u: { return page_3[place]; }
        case 4u: { return page_4[place]; }
        case 5u: { return page_5[place]; }
        default: { return page_6[place]; }
    }
}

// As `sim::OpacityScale` says.
fn opacity_of(byte: u32) -> f32 {
    if byte == 0u || view.opacity_step == 0u {
        return f32(byte) / 255.0;
    }
    return bitcast<f32>(view.opacity_base + byte * view.opacity_step);
}

// From 0 to 1. The rank tells particles apart that are alike in all else.
fn chance(record: vec4<u32>, rank: u32) -> f32 {
    var bits = rank;
    for (var word = 0; word < 4; word++) {
        bits = (bits ^ record[word]) * 0x9e3779b9u;
        bits ^= bits >> 15u;
    }
    return f32((bits * 0x85ebca6bu) >> 8u) / 16777216.0;
}

fn linear_from_srgb(color: vec3<f32>) -> vec3<f32> {
    return select(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, color <= vec3(0.04045));
}

struct Corner {
    @builtin(position) clip: vec4<f32>,
    // In radii from the centre.
    @location(0) offset: vec2<f32>,
    // Linear, and multiplied by alpha.
    @location(1) @interpolate(flat, either) color: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) vertex: u32) -> Corner {
    // The layout is `sim::DrawRecord`'s.
    let record = record_at(order[vertex / 3u]);
    let nibbles = record.xyz & vec3(15u);
    let radius = bitcast<f32>(((nibbles.x | (nibbles.y << 4u) | (nibbles.z << 8u)) << 17u) + (95u << 23u));
    let centre = project(bitcast<vec3<f32>>(record.xyz ^ nibbles));
    let color = unpack4x8unorm(record.w);

    let true_pixels = radius * view.widening * view.half_size.y / (view.slope_y * centre.w);
    let gone_at = clamp(radius * view.widening, view.near, MAX_FADING_METRES);
    let presence = smoothstep(gone_at, 2.0 * gone_at, centre.w);
    let drawn_pixels = max(true_pixels, LEAST_RADIUS_PIXELS);
    var alpha = opacity_of(record.w >> 24u) * presence * (true_pixels / drawn_pixels) * (true_pixels / drawn_pixels);
    // Where the picture would round so little away, a share of such particles is drawn that much stronger instead.
    if alpha < view.least_alpha {
        alpha = select(0.0, view.least_alpha, chance(record, vertex / 3u) * view.least_alpha < alpha);
    }
    // What cannot show gets no area.
    let pixels = select(0.0, drawn_pixels, alpha > 0.0);

    let corner = f32(vertex % 3u) - 1.0;
    let offset = vec2(corner * sqrt(3.0), 2.0 - 3.0 * abs(corner));
    let clip = vec4(centre.xy / centre.w + offset * pixels / view.half_size, 0.5, 1.0);
    return Corner(clip, offset, vec4(linear_from_srgb(color.rgb), view.hiding) * alpha);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4<f32> {
    return corner.color * (1.0 - smoothstep(0.0, 1.0, dot(corner.offset, corner.offset)));
}
