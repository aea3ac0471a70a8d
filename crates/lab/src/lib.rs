//! The jobs that simulate particles without a window: [`run`], [`compare`] and [`experiment`], the
//! [`recording`]s that a run leaves, the [`lesson`]s, and what a [`class`] hands in.

pub mod cache_lines;
pub mod class;
pub mod command;
pub mod compare;
pub mod experiment;
pub mod fetches;
pub mod layouts;
pub mod lesson;
pub mod listing;
mod picture_file;
pub mod recording;
pub mod run;
pub mod screen;
mod setting_texts;
pub mod timeline;
pub mod timers;

pub use picture_file::{GIF_BYTES_PER_PIXEL, GIF_EVERY, GifWriter, write_png};
pub use setting_texts::SettingTexts;
