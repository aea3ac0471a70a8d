//! Rewrites a C or C++ program so that its records can lie in any layout, and builds it with the user's compiler.
//!
//! 1. `unit` has each file's command. `flatten` preprocesses each source file, and leaves the system's headers as `#include` lines.
//! 2. libclang parses that. `record` reads the type, and `finder` lists the *sites*: each use of a field, each
//!    subscript or loop that yields a record, and each copy of one.
//! 3. A *probe* build runs once. Every site notes whether it reached the array, other records, or both.
//! 4. For each layout, `rewrite` wraps the sites that reached the array, and `constants` says where the fields lie.
//!    `harness/` holds the C and C++ that the wrapped sites call.

mod adoption;
mod analysis;
mod builder;
mod constants;
mod discovery;
mod finder;
mod flatten;
mod generate;
mod modes;
mod parse;
mod project;
mod record;
mod rewrite;
mod rewriter;
mod sites;
mod syntax;
mod unit;

pub use self::discovery::{Fit, Guess, discover};
pub use self::rewriter::Rewriter;
