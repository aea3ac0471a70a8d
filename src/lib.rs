#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

// A module imports only from those above it. They are `pub` for the binary, the tests and the benchmarks; the
// re-exports at the end are the whole of the supported interface.
#[doc(hidden)]
pub mod memory;

#[doc(hidden)]
pub mod simd;

#[doc(hidden)]
pub mod layout;

#[doc(hidden)]
pub mod store;

#[doc(hidden)]
pub mod sort;

#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod settings;

#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod cost;

#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod progress;

#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod toml_file;

#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod scene;

#[cfg(feature = "sim")]
#[doc(hidden)]
pub mod sim;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod output;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod measure;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod report;

#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod render;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod run;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod compare;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod advise;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod experiment;

#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod ui;

#[cfg(feature = "gui")]
#[doc(hidden)]
pub mod app;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[doc(inline)]
pub use {
    layout::{Field, Layout, SchemaError},
    memory::{Allocation, MemoryError},
    sort::{SortKey, Sorter},
    store::{BlockSize, ChunkMut, Column, ColumnMut, ColumnRef, Deletion, Error, Handle, Record, Store, Strategy},
};
