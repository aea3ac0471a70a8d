//! Tables, pages and charts from measurements.
//!
//! Every result becomes one [`Document`], which the terminal, the HTML page and the window each show in their own way.

mod byte_map;
mod chart;
pub mod command;
pub mod comparison;
mod document;
mod drawing;
mod html;
pub mod palette;
pub mod recordings;
pub mod summary;
mod terminal;
pub mod units;

pub use byte_map::{ByteKind, ByteMap, ByteSpan};
pub use chart::{Axis, Bar, Body, Chart, Mark, Series};
pub use document::{Block, Document, Table};
