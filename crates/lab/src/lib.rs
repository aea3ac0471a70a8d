//! The headless jobs of `stridelab`, and all that they need to measure and report.
//!
//! [`run`], [`compare`], [`advise`] and [`experiment`] are one job each. They time with [`measure`], describe the
//! result with [`report`], and write it through [`output`].

pub mod advise;
pub mod compare;
pub mod experiment;
pub mod measure;
pub mod output;
pub mod report;
pub mod run;
pub mod screen;
mod vary;
