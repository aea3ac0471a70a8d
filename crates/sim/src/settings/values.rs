//! The values that settings take, and how each is typed and shown.

use std::fmt::{self, Display};

use stridelab_input::parse_count;
use stridelab_memory::Allocation;
use stridelab_simd::Kernel;
use stridelab_sort::Sort;
use stridelab_store::{BlockSize, Deletion, Layout, MAX_RECORDS};
use strum::{EnumMessage, VariantArray};

pub(super) trait Value: Sized + Display {
    fn parse(text: &str) -> Option<Self>;
    fn choices() -> Vec<Self>;
    fn expected() -> String;

    fn about(&self) -> Option<&'static str> {
        None
    }
}

pub(super) fn list(items: &[impl Display]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

macro_rules! words {
    ($($name:ty),+) => {$(
        impl Value for $name {
            fn parse(text: &str) -> Option<Self> {
                text.replace('_', "-").parse().ok()
            }

            fn choices() -> Vec<Self> {
                Self::VARIANTS.to_vec()
            }

            fn expected() -> String {
                format!("one of {}", list(Self::VARIANTS))
            }

            fn about(&self) -> Option<&'static str> {
                self.get_documentation()
            }
        }
    )+};
}

words!(Layout, Deletion, Allocation, Kernel, Passes, Order, Sort, Expiry, Padding, Light, Cache, Renderer);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Passes {
    /// Age, move and extract each sweep the store, so each has a time of its own.
    #[default]
    Separate,
    /// One sweep does all three, and the scan for deaths, while the particles are in cache. It is timed as part of `move`.
    Fused,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Order {
    /// Each particle stays where its birth put it, so neighbours in space are scattered in memory.
    #[default]
    Birth,
    /// The store is rewritten in the grid's order as often as that pays; never in a scene without a flock or a fluid.
    Cell,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Expiry {
    /// Compares every particle's death step: no bookkeeping, and cheap where that column is contiguous.
    #[default]
    Scan,
    /// A binary heap of death steps: touches only the dying, but misses the cache on the way down.
    Heap,
    /// A B-tree of death steps: pays when a particle is born, and little when it dies.
    Tree,
    /// A list for each future step: constant time for each birth and death.
    Buckets,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Padding {
    /// Columns of the SoA layouts start on different cache sets.
    #[default]
    On,
    /// Columns lie a power of two apart, so a pass over many of them may evict its own lines.
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Light {
    /// If the scene has a sun, its particles shade each other and the ground.
    #[default]
    On,
    /// Each particle has its own colour, and the stage `light` does not run.
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Cache {
    /// Other work empties the caches between frames, as in a real game.
    #[default]
    Cold,
    /// Frames follow each other directly, so a small store stays in the cache.
    Warm,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Renderer {
    /// The GPU if there is a real one, and otherwise the CPU.
    #[default]
    Auto,
    /// Shaders on the graphics adapter: very slow on a software adapter.
    Gpu,
    /// A tiled SIMD splatter on the simulation's own threads, which needs no graphics driver.
    Cpu,
}

impl Value for BlockSize {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn choices() -> Vec<Self> {
        [16, 64, 256, 1024, 2048].into_iter().filter_map(|kib| Self::new(kib << 10).ok()).collect()
    }

    fn expected() -> String {
        "a size from 16KiB to 2MiB".into()
    }
}

/// A number, or a word that leaves the choice to the program or the scene.
macro_rules! number_or {
    ($name:ident, $word:literal, $range:expr, $noun:literal, $choices:expr) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name(pub Option<u64>);

        impl Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                self.0.map_or($word.to_owned(), |number| number.to_string()).fmt(formatter)
            }
        }

        impl Value for $name {
            fn parse(text: &str) -> Option<Self> {
                let number = || parse_count(text).filter(|number| $range.contains(number)).map(Some);
                text.eq_ignore_ascii_case($word).then_some(None).or_else(number).map(Self)
            }

            fn choices() -> Vec<Self> {
                std::iter::once(None).chain($choices.into_iter().map(Some)).map(Self).collect()
            }

            fn expected() -> String {
                format!("`{}`, or {} from {} to {}", $word, $noun, $range.start(), $range.end())
            }
        }
    };
}

number_or!(Threads, "all", 1..=1024, "a number", powers_of_two_up_to(Threads(None).count() as u64));
number_or!(
    Particles,
    "scene",
    1..=MAX_RECORDS as u64,
    "a count such as 250k or 4M,",
    [100_000, 1_000_000, 4_000_000, 16_000_000]
);
number_or!(Capacity, "auto", 1..=MAX_RECORDS as u64, "a count such as 250k or 4M,", []);
number_or!(Seed, "scene", 0..=u64::MAX, "an integer", [1, 2, 3]);

fn powers_of_two_up_to(most: u64) -> Vec<u64> {
    (0..=most.ilog2()).map(|power| 1 << power).collect()
}

impl Threads {
    pub fn count(self) -> usize {
        self.0.map_or_else(stridelab_platform::available_threads, |count| count as usize)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lookups(pub usize);

impl Display for Lookups {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Value for Lookups {
    fn parse(text: &str) -> Option<Self> {
        parse_count(text).filter(|&count| count <= 100_000_000).map(|count| Self(count as usize))
    }

    fn choices() -> Vec<Self> {
        [0, 10_000, 100_000, 1_000_000].map(Self).to_vec()
    }

    fn expected() -> String {
        "a count from 0 to 100M".into()
    }
}

/// In percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occupancy(f64);

impl Occupancy {
    pub fn share(self) -> f64 {
        self.0 / 100.0
    }
}

impl Default for Occupancy {
    fn default() -> Self {
        Self(100.0)
    }
}

impl Display for Occupancy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}%", self.0)
    }
}

impl Value for Occupancy {
    /// The sign is required, since `1` could mean all or a hundredth.
    fn parse(text: &str) -> Option<Self> {
        text.strip_suffix('%')?.trim().parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).map(Self)
    }

    fn choices() -> Vec<Self> {
        [100.0, 50.0, 10.0, 1.0].map(Self).to_vec()
    }

    fn expected() -> String {
        "a share from 0% to 100%".into()
    }
}
