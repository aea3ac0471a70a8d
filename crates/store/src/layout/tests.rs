//! Each layout against offsets worked out by hand.

use strum::VariantArray;

use crate::*;

/// Columns 0 to 2 are `position`, 3 is `id` (8 bytes), 4 is `mass` and 5 is `name` (8 bytes, cold): 32 bytes.
fn mapping(layout: Layout, block_bytes: usize, column_padding: bool) -> Mapping {
    let fields = [
        Field::of::<[f32; 3]>("position", 0),
        Field::of::<[u8; 8]>("id", 12),
        Field::of::<f32>("mass", 20),
        Field::of::<[u8; 8]>("name", 24).cold(),
    ];
    let strategy =
        Strategy { layout, block_size: BlockSize::new(block_bytes).unwrap(), column_padding, ..Strategy::default() };
    Mapping::new(&Schema::new(32, &fields).unwrap(), strategy)
}

#[test]
fn every_layout_puts_slot_21_where_arithmetic_says() {
    for &layout in Layout::VARIANTS {
        // Group and offset of columns 1, 3 and 5, in blocks of 512 slots.
        let expected = match layout {
            Layout::Aos | Layout::AosScratch => [(0, 676), (0, 684), (0, 696)],
            Layout::Aosoa8 => [(0, 564), (0, 648), (0, 744)],
            Layout::Aosoa16 => [(0, 596), (0, 744), (0, 936)],
            Layout::Soa => [(1, 84), (3, 168), (5, 168)],
            Layout::SoaField => [(0, 256), (1, 168), (3, 168)],
            Layout::SoaBlock => [(0, 2132), (0, 6312), (0, 12456)],
            Layout::HotCold => [(0, 508), (0, 516), (1, 168)],
        };
        let mapping = mapping(layout, 16 << 10, false);
        assert_eq!(mapping.block_slots(), 512);
        for slot in [21, 512 + 21] {
            assert_eq!([1, 3, 5].map(|column| (mapping.group_of(column), mapping.offset(column, slot))), expected);
        }
    }
}

#[test]
fn padding_moves_columns_onto_different_cache_sets() {
    for layout in [Layout::Soa, Layout::SoaBlock] {
        let sets = |padding| {
            let mapping = mapping(layout, 256 << 10, padding);
            let start = |column| mapping.stagger_bytes(mapping.group_of(column)) + mapping.offset(column, 0);
            (0..6).map(|column| start(column) % 4096).collect::<std::collections::HashSet<_>>().len()
        };
        assert_eq!((sets(false), sets(true)), (1, 6));
    }
}

#[test]
fn a_sweep_of_one_lane_fetches_the_lines_it_lies_on() {
    // Apple's chips have the longer lines.
    for (line_bytes, expected) in [(64, [32.0, 8.0, 4.0, 4.0]), (128, [32.0, 16.0, 8.0, 4.0])] {
        let fetched = |layout| mapping(layout, 256 << 10, true).bytes_on_lines([4], line_bytes);
        assert_eq!([Layout::Aos, Layout::Aosoa8, Layout::Aosoa16, Layout::Soa].map(fetched), expected);
    }
}

#[test]
fn fields_that_overlap_or_leave_the_record_are_refused() {
    let word = |name, offset| Field::of::<u32>(name, offset);
    assert_eq!(Schema::new(8, &[word("a", 0), word("b", 2)]), Err(SchemaError::Overlap("b")));
    assert_eq!(Schema::new(4, &[word("a", 0), word("b", usize::MAX)]), Err(SchemaError::Overlap("b")));
    assert_eq!(Schema::new(0, &[]), Err(SchemaError::Size(0)));
}
