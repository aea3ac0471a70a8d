//! One point of a cloud.

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Point {
    pub position: [f32; 3],
    /// sRGB.
    pub color: [u8; 3],
    /// From 0, which is opaque, to the last of [`Self::TRANSPARENCIES`], which is invisible.
    pub transparency: u8,
}

impl Point {
    /// Few, because each takes a place in the table of looks. A particle has no opacity of its own.
    pub const TRANSPARENCIES: u8 = 16;
}
