//! The sizes that the whole store is built around.

/// The width of a column that SIMD code loads as lanes.
pub const LANE_BYTES: usize = 4;
/// The largest capacity. Ids and slots are 32 bits, with room to round up to a block.
pub const MAX_RECORDS: usize = 4_000_000_000;
/// Small enough to share work evenly and stay in the second-level cache, large enough to hide the dispatch.
pub const MAX_CHUNK_SLOTS: usize = 4096;
