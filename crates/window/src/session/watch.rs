//! Notices that a scene file has been saved.

use std::time::{Duration, SystemTime};

use stridelab_input::toml_file::has_extension;
use stridelab_platform::Instant;

const LOOK_PERIOD: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    bytes: u64,
}

/// Looks at a path and not at a file, since editors often save by replacing it.
pub struct SceneWatch {
    pub name: String,
    loaded: Option<Stamp>,
    latest: Option<Stamp>,
    looked: Instant,
}

impl SceneWatch {
    /// `None` unless `name` is a scene file.
    pub fn new(name: &str) -> Option<Self> {
        let stamp = Self::stamp(name);
        has_extension(name, "toml").then(|| Self {
            name: name.to_owned(),
            loaded: stamp,
            latest: stamp,
            looked: Instant::now(),
        })
    }

    fn stamp(name: &str) -> Option<Stamp> {
        let facts = std::fs::metadata(name).ok()?;
        Some(Stamp { modified: facts.modified().ok()?, bytes: facts.len() })
    }

    /// True once for each change, when two looks in a row have found the same, so that the save is over.
    pub fn has_changed(&mut self) -> bool {
        if self.looked.elapsed() < LOOK_PERIOD {
            return false;
        }
        self.looked = Instant::now();
        let earlier = std::mem::replace(&mut self.latest, Self::stamp(&self.name));
        self.latest.is_some()
            && self.latest == earlier
            && std::mem::replace(&mut self.loaded, self.latest) != self.latest
    }
}
