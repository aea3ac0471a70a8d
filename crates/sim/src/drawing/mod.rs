//! The end of a frame: what shows is extracted, sorted by depth, and handed to a sink.

pub mod buffers;
pub mod extract;
pub mod looks;
pub mod opacity;
pub mod previous_order;
pub mod sink;
pub mod split;
pub mod thinning;
pub mod view;
