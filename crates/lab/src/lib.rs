//! The jobs that simulate particles without a window: [`run`], [`compare`] and [`experiment`], and the
//! [`recording`]s that a run leaves.

pub mod command;
pub mod compare;
pub mod experiment;
pub mod recording;
pub mod run;
pub mod screen;
mod setting_texts;
pub mod timers;

pub use setting_texts::SettingTexts;
