//! Reads what users type: TOML files, whose errors name their line, and counts such as `4M`.

mod counts;
pub mod toml_file;

pub use counts::{parse_count, short_count};
