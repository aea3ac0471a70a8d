//! Homework: the page that a student hands in, and the report on a folder of them.
//!
//! A page shows the student's work to a reader, and holds the same figures as JSON for the report.

mod folder;
mod hand_in;
mod report;
#[cfg(test)]
mod tests;

pub use self::folder::{Class, Page, Skipped};
pub use self::hand_in::{HandIn, hand_in};
