//! The layouts. Each is a name and a rule; everything else is derived from the rule.

use super::ColumnInfo;

/// How a store arranges the fields of its records in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(strum::Display, strum::EnumString, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Layout {
    /// Tiles of eight records, column by column: ready for SIMD, but one column fills only half a cache line.
    #[default]
    Aosoa8,
    /// Whole records one after another: best for random access, but a sweep fetches every field.
    Aos,
    /// An array per column: a sweep fetches only what it uses, but one record lies on many cache lines.
    Soa,
    /// Tiles of sixteen records: each column fills a cache line, so a sweep can skip the others.
    Aosoa16,
    /// Stored as AoS and transposed into a small buffer for each pass: SIMD's gain without the cache's.
    AosScratch,
    /// An array per declared field, so a vector stays whole: SoA's traffic, plus shuffles.
    SoaField,
    /// An array per column inside each block: sweeps like SoA from one allocation.
    SoaBlock,
    /// Two arrays of records, hot fields and cold: a cheap halfway step from AoS.
    HotCold,
}

/// Which columns share memory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grouping {
    Whole,
    ByColumn,
    ByField,
    ByTemperature,
}

impl Grouping {
    /// Columns with the same label form a group.
    pub fn label(self, index: usize, column: &ColumnInfo) -> usize {
        match self {
            Self::Whole => 0,
            Self::ByColumn => index,
            Self::ByField => column.field,
            Self::ByTemperature => column.warmth,
        }
    }
}

/// How many slots of one column lie side by side.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tile {
    One,
    Eight,
    Sixteen,
    Block,
}

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub grouping: Grouping,
    pub tile: Tile,
    /// Passes work on a transposed copy.
    pub through_scratch: bool,
}

impl Layout {
    pub(crate) fn rule(self) -> Rule {
        let direct = |grouping, tile| Rule { grouping, tile, through_scratch: false };
        match self {
            Self::Aosoa8 => direct(Grouping::Whole, Tile::Eight),
            Self::Aos => direct(Grouping::Whole, Tile::One),
            Self::Soa => direct(Grouping::ByColumn, Tile::Block),
            Self::Aosoa16 => direct(Grouping::Whole, Tile::Sixteen),
            Self::AosScratch => Rule { through_scratch: true, ..Self::Aos.rule() },
            Self::SoaField => direct(Grouping::ByField, Tile::One),
            Self::SoaBlock => direct(Grouping::Whole, Tile::Block),
            Self::HotCold => direct(Grouping::ByTemperature, Tile::One),
        }
    }
}
