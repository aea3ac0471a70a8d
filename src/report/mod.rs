//! Tables, pages and charts from measurements.

pub mod palette;
pub mod terminal;
pub mod units;
