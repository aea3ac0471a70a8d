#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

#[doc(inline)]
pub use stridelab_memory::{Lease, TooMany};
#[doc(inline)]
pub use stridelab_sort::{DigitPass, SortKey, Sorter, digit_passes, ordered_bits};
#[doc(inline)]
pub use stridelab_store::{
    Allocation, Aos, Aosoa8, Aosoa16, BlockSize, Budget, Chunk, ChunkMut, Column, ColumnInfo, ColumnMut, ColumnRef,
    Deletion, Error, Field, Grouping, Handle, HotCold, Layout, LayoutType, MAX_CHUNK_SLOTS, Mapping, MemoryError,
    MemoryEstimate, Others, Place, Record, RecordMut, Schema, SchemaError, Slots, Soa, SoaBlock, SoaField,
    StaticLayout, Store, Strategy, Switchable, Tile, column_of, lanes, macro_support,
};
