//! Tables, pages and charts from measurements.
//!
//! Every result becomes one [`Document`], which the terminal, the HTML page and the window each show in their own way.

mod byte_map;
mod chart;
pub mod command;
pub mod comparison;
mod document;
pub mod figure;
pub mod glossary;
mod html;
pub mod palette;
pub mod recordings;
mod scaling;
pub mod spreadsheet;
pub mod summary;
mod terminal;
pub mod units;

pub use byte_map::{ByteKind, ByteMap, ByteSpan};
pub use chart::{Axes, Bar, Body, Chart, Lines, Mark, Median, Series};
pub use document::{Block, Document, Outcome, Table};
