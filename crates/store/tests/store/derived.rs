//! Records as people write them.

use glam::{DVec3, Quat, Vec3};
use stridelab::*;
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Idle,
    Walk(Vec3),
    Count(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
pub struct Body {
    pub position: Vec3,
    pub is_asleep: bool,
    pub turn: Quat,
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
pub struct Unit {
    pub body: Body,
    pub order: Order,
    pub target: Option<Handle>,
    pub health: f32,
    pub level: u8,
    #[record(cold)]
    pub home: DVec3,
    #[record(cold)]
    pub name: &'static str,
    pub ammo: [u16; 3],
}

pub fn unit(number: u32) -> Unit {
    let value = number as f32;
    Unit {
        body: Body {
            position: Vec3::new(value, -value, 0.5),
            is_asleep: number.is_multiple_of(3),
            turn: Quat::from_xyzw(value, 1.0, 2.0, 3.0),
        },
        order: [Order::Idle, Order::Walk(Vec3::splat(value)), Order::Count(number as u8)][number as usize % 3],
        target: Handle::from_bits(u64::from(number % 2) << 32 | u64::from(number / 2)),
        health: value,
        level: number as u8,
        home: DVec3::splat(value.into()),
        name: ["scout", "smith"][number as usize % 2],
        ammo: [number as u16, 2, 3],
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
struct Pair<A, const N: usize>(A, [u8; N], Handle);

/// More columns than are unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
pub struct Wide {
    pub health: f32,
    pub level: u8,
    pub first: [u32; 16],
    pub more: (([u32; 16], u8), u16),
    pub matrices: Matrices,
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
pub struct Matrices([f32; 16], [f32; 16], [f32; 16]);

pub fn wide(number: u32) -> Wide {
    let matrix = [number as f32; 16];
    Wide {
        health: number as f32,
        level: 1,
        first: [number; 16],
        more: (([!number; 16], 2), 3),
        matrices: Matrices(matrix, [0.5; 16], matrix),
    }
}

fn survives_every_layout<T: Record + PartialEq + std::fmt::Debug>(make: impl Fn(u32) -> T) {
    let mut store = Store::<T>::default();
    let mut entries: Vec<_> = (0..700).map(|number| (store.insert(make(number)).unwrap(), make(number))).collect();
    for (&layout, &deletion) in Layout::VARIANTS.iter().zip(Deletion::VARIANTS.iter().cycle()) {
        let block_size = BlockSize::new(16 << 10).unwrap();
        store
            .migrate(store.strategy().with_layout(layout).with_deletion(deletion).with_block_size(block_size))
            .unwrap();
        let (handle, record) = entries.remove(5);
        assert_eq!(store.remove(handle), Some(record));
        entries.push((store.insert(record).unwrap(), record));
        assert!(entries.iter().all(|&(handle, record)| store.get(handle) == Some(record)), "{layout}");
    }
}

#[test]
fn bools_enums_padding_vectors_handles_nesting_and_generics_survive_every_layout() {
    survives_every_layout(unit);
    survives_every_layout(wide);
    survives_every_layout(|number| Pair(unit(number).order, [number as u8; 5], Handle::from_bits(1 << 32).unwrap()));
}

#[test]
fn fields_split_into_the_columns_that_the_derive_documents() {
    let schema = Schema::of::<Unit>().unwrap();
    let widths = |field| {
        let mut widths = Vec::from_iter(schema.columns().iter().filter(|it| it.field == field).map(|it| it.bytes));
        widths.sort_unstable();
        widths
    };
    let expected: [&[usize]; 8] =
        [&[1, 4, 4, 4, 16], &[4; 4], &[8], &[4], &[1], &[8; 3], &[size_of::<usize>(); 2], &[6]];
    assert_eq!([0, 1, 2, 3, 4, 5, 6, 7].map(widths), expected);
    assert!(schema.columns().iter().all(|column| (column.hot_cold_group == 1) == [5, 6].contains(&column.field)));
}

#[test]
fn one_field_or_part_of_one_is_read_and_written_alone() {
    for &layout in Layout::VARIANTS {
        let mut store = Store::new(100, Strategy::default().with_layout(layout)).unwrap();
        let handles: Vec<Handle> = (0..20).map(|number| store.insert(unit(number)).unwrap()).collect();
        let (handle, mut expected) = (handles[13], unit(13));
        assert_eq!(store.get_field(handle, column_of!(Unit, body)), Some(expected.body));
        assert!(store.set_field(handle, column_of!(Unit, body.position.y), 7.0));
        assert!(store.set_field(handle, column_of!(Unit, ammo).element(1), 99));
        assert!(store.set_field(handle, column_of!(Unit, order), Order::Idle));
        store.get_mut(handle).unwrap().level += 1;
        (expected.body.position.y, expected.ammo[1], expected.order, expected.level) = (7.0, 99, Order::Idle, 14);
        assert_eq!([12, 13, 14].map(|at| store.remove(handles[at])), [unit(12), expected, unit(14)].map(Some));

        assert!(!store.set_field(handle, column_of!(Unit, level), 0) && store.get_mut(handle).is_none());
        assert_eq!(store.get_field(handle, column_of!(Unit, level)), None);
        let orders = store.chunks().next().unwrap().column(column_of!(Unit, order));
        assert!(orders.iter().copied().eq(store.iter().map(|(_, unit)| unit.order)));
    }
}
