//! Which layout suits a user's own struct.
//!
//! A struct file that names source code is [`measured`]: the user's loops are compiled and timed in each layout. One
//! that lists fields gets an [`estimate`] from a model, and needs no compiler.

mod choice;
pub mod estimate;
pub mod harness;
pub mod measured;
pub mod seal;

use stridelab_input::toml_file::{self, BuiltIn, Entry, FileError};

const MAX_PASSES: usize = 64;
const MAX_COUNT: u64 = 400_000_000;
/// The stage that is the sum of the others.
const TOTAL: &str = "total";

type Read<T> = Result<T, FileError>;

/// A struct file.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Fields(estimate::Struct),
    Source(measured::SourceFile),
}

impl Subject {
    /// Opens a built-in name or a `.toml` file. This runs no code.
    pub fn open(name: &str, built_in: &[BuiltIn]) -> Read<Self> {
        toml_file::open(name, "struct", built_in, Self::parse)
    }

    pub fn parse(name: &str, text: &str) -> Read<Self> {
        let mut keys = estimate::KEYS.to_vec();
        keys.extend(measured::KEYS.iter().filter(|key| !estimate::KEYS.contains(key)));
        toml_file::parse(name, text, &keys, |root| {
            let names_code = measured::KEYS.iter().find(|key| !estimate::KEYS.contains(key) && root.get(key).is_some());
            let describes = ["fields", "churn"].into_iter().find_map(|key| Some((key, root.get(key)?)));
            match (names_code, describes) {
                (None, _) => estimate::Struct::read(name, root).map(Self::Fields),
                (Some(_), None) => measured::SourceFile::read(name, root).map(Self::Source),
                (Some(code), Some((key, entry))) => Err(entry.error(format!(
                    "`{key}` is for an estimate and `{code}` for measuring your code; a file does one or the other"
                ))),
            }
        })
    }
}

fn read_count(root: Entry) -> Read<usize> {
    Ok(root.required("count")?.whole(1..=MAX_COUNT)? as usize)
}

fn read_repeat(pass: Entry) -> Read<usize> {
    Ok(pass.or("repeat", 1, |repeat| repeat.whole(1..=1000))? as usize)
}

fn no_passes(name: &str) -> FileError {
    FileError::new(name, "a struct needs a `[[pass]]`: the best layout depends on its use".into())
}
