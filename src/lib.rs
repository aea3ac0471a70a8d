#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

#[doc(inline)]
pub use stridelab_sort::{SortKey, Sorter};
#[doc(inline)]
pub use stridelab_store::{
    Allocation, Aos, Aosoa8, Aosoa16, BlockSize, Budget, Chunk, ChunkMut, Column, ColumnMut, ColumnRef, Deletion,
    Error, Field, Handle, HotCold, Layout, LayoutType, Mapping, MemoryError, MemoryEstimate, Others, Record, RecordMut,
    Schema, SchemaError, Slots, Soa, SoaBlock, SoaField, StaticLayout, Storable, Store, Strategy, Switchable, Tile,
    column_of, lanes, macro_support, record,
};
