//! Documents, charts, pages and safe output files. It knows nothing of what was measured.
//!
//! Every result becomes one [`Document`], which the terminal, the HTML page and the window each show in their own way.

mod byte_map;
mod chart;
pub mod comparison;
mod document;
pub mod figure;
pub mod glossary;
mod html;
pub mod output;
pub mod palette;
mod terminal;
pub mod units;

pub use byte_map::{ByteKind, ByteMap, ByteSpan};
pub use chart::{Axes, Bar, BarUnit, Body, Chart, Layer, Lines, Mark, MedianColumn, MedianRow, Medians, Series, Stack};
pub use document::{Block, Document, Table};
