//! The layouts as types, and a record's addresses in each, worked out at compile time.

use std::marker::PhantomData;

use super::Place;
use super::place::{Array, place_columns};
use crate::record::{count_columns, list_columns};
use crate::{ColumnInfo, Layout, Record};

/// Code is unrolled for records of up to this many columns. Wider ones are addressed at run time.
pub(crate) const MAX_UNROLLED: usize = 64;

/// The second parameter of a [`Store`](crate::Store): [`Switchable`], or one of the [`StaticLayout`]s.
pub trait LayoutType: sealed::Sealed + Copy + Send + Sync + 'static {
    /// The layout, if the type decides it.
    const STATIC_LAYOUT: Option<Layout>;
}

/// A layout as a type, so that a store knows its addresses at compile time.
pub trait StaticLayout: LayoutType + Default {
    /// The same layout as a value.
    const LAYOUT: Layout;
}

pub(crate) mod sealed {
    pub trait Sealed {
        /// The type itself, if it is static.
        type Static: super::StaticLayout;
    }
}

/// The layout is part of the store's [`Strategy`](crate::Strategy), and can change while the records live.
#[derive(Clone, Copy, Debug, Default)]
pub struct Switchable;

impl sealed::Sealed for Switchable {
    type Static = Aos;
}

impl LayoutType for Switchable {
    const STATIC_LAYOUT: Option<Layout> = None;
}

macro_rules! static_layouts {
    ($($name:ident),+) => {$(
        #[doc = concat!("[`Layout::", stringify!($name), "`] as a type.")]
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl sealed::Sealed for $name {
            type Static = Self;
        }

        impl LayoutType for $name {
            const STATIC_LAYOUT: Option<Layout> = Some(Layout::$name);
        }

        impl StaticLayout for $name {
            const LAYOUT: Layout = Layout::$name;
        }
    )+};
}

static_layouts!(Aos, Aosoa8, Aosoa16, Soa, SoaField, SoaBlock, HotCold);

/// Evaluates `$body` with `$fixed` bound to a value of the static layout that has the addresses of `$layout`.
///
/// If the type `$L` decides the layout, the body is compiled only once.
macro_rules! with_static_layout {
    ($L:ty, $layout:expr, |$fixed:ident| $body:expr) => {
        if const { <$L as $crate::LayoutType>::STATIC_LAYOUT.is_some() } {
            let $fixed = <<$L as $crate::layout::fixed::sealed::Sealed>::Static>::default();
            $body
        } else {
            with_static_layout!(@each $layout, $fixed, $body,
                Aosoa8: Aosoa8, Aosoa16: Aosoa16, Aos | AosScratch: Aos, Soa | SoaBlock: Soa, SoaField: SoaField,
                HotCold: HotCold)
        }
    };
    (@each $layout:expr, $fixed:ident, $body:expr, $($($variant:ident)|+: $type:ident),+) => {
        match $layout {
            $($($crate::Layout::$variant)|+ => {
                let $fixed = $crate::$type;
                $body
            })+
        }
    };
}

/// Calls `$apply!` with its arguments, a semicolon, and the numbers below [`MAX_UNROLLED`], each with a name.
macro_rules! with_unrolled_numbers {
    ($apply:ident!($($argument:tt)*)) => {
        $apply! { $($argument)*;
            0 a0 1 a1 2 a2 3 a3 4 a4 5 a5 6 a6 7 a7 8 a8 9 a9 10 b0 11 b1 12 b2 13 b3 14 b4 15 b5 16 b6 17 b7 18 b8
            19 b9 20 c0 21 c1 22 c2 23 c3 24 c4 25 c5 26 c6 27 c7 28 c8 29 c9 30 d0 31 d1 32 d2 33 d3 34 d4 35 d5 36 d6
            37 d7 38 d8 39 d9 40 e0 41 e1 42 e2 43 e3 44 e4 45 e5 46 e6 47 e7 48 e8 49 e9 50 f0 51 f1 52 f2 53 f3 54 f4
            55 f5 56 f6 57 f7 58 f8 59 f9 60 g0 61 g1 62 g2 63 g3
        }
    };
}

/// Evaluates `$body` with each `$index` below the constant `$count`, with no loop left for the optimiser to unroll.
macro_rules! unrolled {
    ($count:expr, |$index:ident| $body:expr) => {
        with_unrolled_numbers!(unrolled!(@numbers $count, $index, $body))
    };
    (@numbers $count:expr, $index:ident, $body:expr; $($number:literal $_name:ident)+) => {{
        $(if const { $number < $count } {
            let $index: usize = $number;
            $body;
        })+
    }};
}

/// The place of every column of a record in one layout.
pub(crate) struct Addresses {
    /// Zero if the record is too wide to unroll.
    pub column_count: usize,
    pub array_count: usize,
    pub places: [Place; MAX_UNROLLED],
    pub arrays: [Array; MAX_UNROLLED],
}

/// The constants of the record `T` in the layout `S`.
pub(crate) struct ColumnAddresses<T, S>(PhantomData<(T, S)>);

impl<T: Record, S: StaticLayout> ColumnAddresses<T, S> {
    pub const TILE_SHIFT: u32 = S::LAYOUT.rule().tile_shift();
    /// Whether the store holds an array of plain records.
    pub const IS_PLAIN: bool = S::LAYOUT.rule().is_plain();
    pub const COLUMNS: usize = Self::ADDRESSES.column_count;
    pub const ARRAYS: usize = Self::ADDRESSES.array_count;

    pub const ADDRESSES: &'static Addresses = &{
        let (mut column_count, mut columns) = (count_columns(T::FIELDS), [ColumnInfo::EMPTY; MAX_UNROLLED]);
        if column_count <= MAX_UNROLLED {
            list_columns(T::FIELDS, &mut columns);
        } else if Self::IS_PLAIN {
            (column_count, columns[0].bytes) = (1, size_of::<T>());
        } else {
            column_count = 0;
        }
        let (mut places, mut arrays) = ([Place::in_rows(0, 0..0); MAX_UNROLLED], [Array::EMPTY; MAX_UNROLLED]);
        let columns = columns.split_at(column_count).0;
        let array_count = place_columns(columns, size_of::<T>(), S::LAYOUT.rule(), &mut places, &mut arrays);
        Addresses { column_count, array_count, places, arrays }
    };
}
