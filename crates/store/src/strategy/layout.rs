//! The layouts. Each is a name and a rule; everything else is derived from the rule.

use crate::ColumnInfo;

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

/// Which columns share their blocks of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grouping {
    /// All of them.
    Whole,
    /// None.
    ByColumn,
    /// Those of one field.
    ByField,
    /// Those of one [hot or cold group](crate::Field::in_group).
    ByTemperature,
}

/// How many slots of one column lie side by side.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TileSize {
    One,
    Eight,
    Sixteen,
    /// Each column is an array of its own.
    Block,
}

#[derive(Clone, Copy)]
pub(crate) struct Rule {
    pub grouping: Grouping,
    pub tile: TileSize,
}

impl Rule {
    /// Columns with the same label share an array.
    pub const fn array_label(self, index: usize, column: &ColumnInfo) -> usize {
        match (self.grouping, self.tile) {
            (Grouping::ByColumn, _) | (_, TileSize::Block) => index,
            (Grouping::Whole, _) => 0,
            (Grouping::ByField, _) => column.field,
            (Grouping::ByTemperature, _) => column.hot_cold_group,
        }
    }

    /// Within an array, tiles have two to this power of slots.
    pub const fn tile_shift(self) -> u32 {
        match self.tile {
            TileSize::One | TileSize::Block => 0,
            TileSize::Eight => 3,
            TileSize::Sixteen => 4,
        }
    }

    /// How many slots of any column can be borrowed as one array.
    pub const fn lanes_side_by_side(self) -> usize {
        match self.tile {
            TileSize::One => 0,
            TileSize::Block => 64,
            TileSize::Eight | TileSize::Sixteen => 1 << self.tile_shift(),
        }
    }

    /// Whether it is an array of plain records.
    pub const fn is_plain(self) -> bool {
        matches!((self.grouping, self.tile), (Grouping::Whole, TileSize::One))
    }
}

impl Layout {
    pub(crate) const fn rule(self) -> Rule {
        let (grouping, tile) = match self {
            Self::Aosoa8 => (Grouping::Whole, TileSize::Eight),
            Self::Aos | Self::AosScratch => (Grouping::Whole, TileSize::One),
            Self::Soa => (Grouping::ByColumn, TileSize::Block),
            Self::Aosoa16 => (Grouping::Whole, TileSize::Sixteen),
            Self::SoaField => (Grouping::ByField, TileSize::One),
            Self::SoaBlock => (Grouping::Whole, TileSize::Block),
            Self::HotCold => (Grouping::ByTemperature, TileSize::One),
        };
        Rule { grouping, tile }
    }

    /// Which columns share their blocks of memory.
    pub const fn grouping(self) -> Grouping {
        self.rule().grouping
    }

    /// Whether the columns of one record lie side by side in each array, rather than those of several records.
    pub const fn has_rows(self) -> bool {
        matches!(self.rule().tile, TileSize::One)
    }
}
