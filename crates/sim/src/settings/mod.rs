//! The switches, as one value that flags, panel and recordings share.
//!
//! The table below is the only list of them: flags, buttons, columns and JSON keys are all derived from [`Key`].

mod values;

use std::fmt;

use stridelab_input::short_count;
use stridelab_input::toml_file::FileError;
use stridelab_memory::Allocation;
use stridelab_scene::Scene;
use stridelab_simd::Kernel;
use stridelab_sort::Sort;
use stridelab_store::{BlockSize, Deletion, Layout, Strategy};

use self::values::Value;
pub use self::values::{
    Cache, Capacity, Expiry, Light, Lookups, Occupancy, Order, Padding, Particles, Passes, Renderer, Seed, Threads,
};

macro_rules! settings {
    ($(#[doc = $about:literal] $field:ident: $key:ident($value:ty),)+) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct Settings {
            $(#[doc = $about] pub $field: $value,)+
        }

        /// One key with one value.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Setting {
            $($key($value),)+
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
        #[strum(serialize_all = "kebab-case")]
        pub enum Key {
            $($key,)+
        }

        impl Settings {
            pub fn get(&self, key: Key) -> Setting {
                match key { $(Key::$key => Setting::$key(self.$field),)+ }
            }

            pub fn with(mut self, setting: Setting) -> Self {
                match setting { $(Setting::$key(value) => self.$field = value,)+ }
                self
            }
        }

        impl Setting {
            pub fn key(self) -> Key {
                match self { $(Self::$key(_) => Key::$key,)+ }
            }

            /// What this value does and what to expect of it, in a sentence.
            pub fn about(self) -> &'static str {
                match self { $(Self::$key(value) => value.about().unwrap_or(Key::$key.about()),)+ }
            }
        }

        /// Shows the value alone.
        impl fmt::Display for Setting {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                match self { $(Self::$key(value) => value.fmt(formatter),)+ }
            }
        }

        impl Key {
            /// The name in CSV, JSON and TOML.
            pub fn column(self) -> &'static str {
                match self { $(Self::$key => stringify!($field),)+ }
            }

            pub fn about(self) -> &'static str {
                match self { $(Self::$key => $about.trim(),)+ }
            }

            /// Every value of a key that has few, and the usual values of any other.
            pub fn choices(self) -> Vec<Setting> {
                match self { $(Self::$key => <$value>::choices().into_iter().map(Setting::$key).collect(),)+ }
            }

            /// What may be typed, as in "`x` is not {expected}".
            pub fn expected(self) -> String {
                match self { $(Self::$key => <$value>::expected(),)+ }
            }

            pub fn parse(self, text: &str) -> Result<Setting, SettingError> {
                let setting = match self { $(Self::$key => <$value>::parse(text.trim()).map(Setting::$key),)+ };
                setting.ok_or_else(|| SettingError::Value { key: self, text: text.to_owned() })
            }
        }
    };
}

settings! {
    /// How the fields of the particles are arranged in memory.
    layout: Layout(Layout),
    /// The order in which the particles are stored.
    order: Order(Order),
    /// What becomes of a dead particle's slot.
    deletion: Deletion(Deletion),
    /// Where the store gets memory as it grows.
    allocation: Allocation(Allocation),
    /// The bytes in a block: small blocks cost a little for each, large ones commit more ahead of need.
    block_size: BlockSize(BlockSize),
    /// The instruction set of the passes and the sort.
    kernel: Kernel(Kernel),
    /// Whether age, move and extract are three sweeps or one.
    passes: Passes(Passes),
    /// How the particles are put in back-to-front order.
    sort: Sort(Sort),
    /// How the particles whose time is up are found.
    expiry: Expiry(Expiry),
    /// How many threads share each stage: passes bound by memory gain the least.
    threads: Threads(Threads),
    /// How many particles are read whole through random handles each frame: the case that AoS wins.
    lookups: Lookups(Lookups),
    /// Whether columns are staggered across cache sets.
    column_padding: ColumnPadding(Padding),
    /// Whether a scene that has a sun is lit by it.
    light: Light(Light),
    /// What draws the particles. Without a window, naming one turns drawing on.
    renderer: Renderer(Renderer),
    /// Whether other work empties the caches between the frames of a comparison.
    cache: Cache(Cache),
    /// The population: one factor scales every rate and burst of the scene.
    particles: Particles(Particles),
    /// The most particles alive at once; births that do not fit are dropped and counted. `auto` drops none.
    capacity: Capacity(Capacity),
    /// The share that survives one cull after the warm-up: shows what holes cost a sweep.
    occupancy: Occupancy(Occupancy),
    /// Chooses the random numbers: another seed gives other particles.
    seed: Seed(Seed),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SettingError {
    #[error("`{text}` is not a setting; the settings are {}", values::list(.known))]
    Key { text: String, known: Vec<Key> },
    #[error("`{text}` is not a value of `{key}`; expected {}", .key.expected())]
    Value { key: Key, text: String },
}

impl Key {
    /// The keys of a run.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::of_comparisons().filter(|&key| key != Self::Cache)
    }

    pub fn of_comparisons() -> impl Iterator<Item = Self> + Clone {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// The keys in a scene's `[settings]`.
    pub fn named_by(scene: &Scene) -> Vec<Self> {
        scene.settings.iter().filter_map(|named| Self::named(&named.key).ok()).collect()
    }

    /// A key of a run.
    pub fn named(name: &str) -> Result<Self, SettingError> {
        Self::named_among(name, Self::all())
    }

    /// Accepts the name with `-` or `_`, in any case.
    pub fn named_among(name: &str, keys: impl Iterator<Item = Self> + Clone) -> Result<Self, SettingError> {
        let column = name.trim().replace('-', "_");
        let key = keys.clone().find(|key| key.column().eq_ignore_ascii_case(&column));
        key.ok_or_else(|| SettingError::Key { text: name.into(), known: keys.collect() })
    }

    /// Whether another value gives other particles, so that switching it restarts the scene.
    pub fn changes_particles(self) -> bool {
        matches!(self, Self::Particles | Self::Capacity | Self::Occupancy | Self::Seed)
    }
}

impl Setting {
    /// Some settings in a few words. Layouts speak for themselves.
    pub fn label(settings: impl IntoIterator<Item = Self>) -> String {
        let word = |setting: Self| match setting.key() {
            Key::Layout => setting.to_string(),
            key => format!("{key} {}", setting.brief()),
        };
        settings.into_iter().map(word).collect::<Vec<_>>().join(", ")
    }

    /// The value, with `k` or `M` for a round count.
    pub fn brief(self) -> String {
        let text = self.to_string();
        text.parse().ok().filter(|_| self.key() != Key::Seed).map_or(text, short_count)
    }
}

impl Settings {
    /// The defaults, under what the scene's `[settings]` name, under `given`.
    pub fn opening(scene: &Scene, given: &[Setting]) -> Result<Self, FileError> {
        let named = scene.settings.iter().try_fold(Self::default(), |settings, named| {
            let setting = Key::named(&named.key).and_then(|key| key.parse(&named.value));
            setting.map(|setting| settings.with(setting)).map_err(|error| named.error(error))
        });
        Ok(given.iter().copied().fold(named?, Self::with))
    }

    pub fn strategy(&self) -> Strategy {
        let strategy = Strategy::default().with_layout(self.layout).with_deletion(self.deletion);
        let strategy = strategy.with_allocation(self.allocation).with_block_size(self.block_size);
        strategy.with_column_padding(self.column_padding == Padding::On)
    }

    pub fn iter(&self) -> impl Iterator<Item = Setting> + Clone + '_ {
        Key::all().map(|key| self.get(key))
    }

    pub fn gives_the_particles_of(&self, other: &Self) -> bool {
        !self.changes_from(other).any(|change| change.key().changes_particles())
    }

    /// The settings of `self` that `other` does not have.
    pub fn changes_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = Setting> + 'a {
        self.iter().filter(|setting| other.get(setting.key()) != *setting)
    }
}

#[cfg(test)]
mod tests {
    use stridelab_input::parse_count;

    use super::*;

    #[test]
    fn every_choice_reads_back_from_its_text_in_either_case() {
        for setting in Key::all().flat_map(Key::choices).chain(Settings::default().iter()) {
            assert_eq!(setting.key().parse(&setting.to_string()), Ok(setting));
            assert_eq!(setting.key().parse(&setting.to_string().to_uppercase()), Ok(setting));
            assert!(setting.about().ends_with('.'));
        }
        assert_eq!(Key::named("Block_Size"), Ok(Key::BlockSize));
    }

    #[test]
    fn counts_take_suffixes_and_refuse_what_is_ambiguous() {
        let counts = ["250k", "4M", "1_000_000", "1.5m", "1e6", "0", "4.1M"].map(parse_count);
        assert_eq!(counts, [250_000, 4_000_000, 1_000_000, 1_500_000, 1_000_000, 0, 4_100_000].map(Some));
        for text in ["1,000", "1.000", "1.5", "-1", "nan", "inf", "", "k", "4MB", "1e30"] {
            assert_eq!(parse_count(text), None, "{text}");
        }
        assert!(Key::Threads.parse("0").unwrap_err().to_string().contains("`all`, or a number from 1 to 1024"));
    }
}
