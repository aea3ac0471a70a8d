//! A program written against the release of format 1. Every later release must compile it unchanged, and pass it.
//!
//! Add to this file; never edit it.
#![forbid(unsafe_code)]

use std::collections::{BTreeSet, HashSet};
use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use stridelab::*;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct Unit {
    position: [f32; 2],
    health: f32,
    name: [u8; 20],
}
record!(Unit { position, health; cold: name });

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
struct ByHand {
    hot: u32,
    cold: u32,
}

impl Record for ByHand {
    const FIELDS: &'static [Field] =
        &[Field::of::<u32>("hot", offset_of!(ByHand, hot)), Field::of::<u32>("cold", offset_of!(ByHand, cold)).cold()];
}

const HEALTH: Column<Unit, f32> = column_of!(Unit, health);

/// Relies on a record being plain data.
fn one_of<T: Record>(strategy: Strategy) -> Result<(Store<T>, Handle, usize), Error> {
    let mut store = Store::new(10, strategy)?;
    let handle = store.insert(T::zeroed())?;
    let bytes = bytemuck::bytes_of(&store.get(handle).unwrap()).len();
    Ok((store, handle, bytes + T::FIELDS.len()))
}

fn sum<V: Pod + Into<f64>>(chunk: &ChunkMut<'_, Unit>, values: ColumnRef<'_, V>) -> f64 {
    (0..chunk.slots()).filter(|&index| chunk.is_live(index)).map(|index| values[index].into()).sum()
}

fn is_shareable<T: Send + Sync + Unpin + std::panic::UnwindSafe + std::fmt::Debug + 'static>(_: &T) {}

#[test]
fn the_store() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let mut units = Store::new(1000, Strategy::default())?;
    let [scout, smith, spy] = [1.0, 2.0, 4.0].map(|health| units.insert(Unit { health, ..Unit::zeroed() }).unwrap());
    assert_eq!(units.remove(smith).map(|unit| unit.health), Some(2.0));
    assert_eq!(units.update(scout, |unit| std::mem::replace(&mut unit.health, 8.0)), Some(1.0));

    let strategy = Strategy::default()
        .with_layout("soa-field".parse::<Layout>()?)
        .with_deletion(Deletion::Holes)
        .with_allocation(Allocation::Reserve)
        .with_block_size(BlockSize::new(16 << 10)?)
        .with_column_padding(false);
    for strategy in [strategy, strategy.with_layout(Layout::AosScratch).with_deletion(Deletion::Shift)] {
        units.migrate(strategy)?;
        std::thread::scope(|scope| {
            for chunk in units.chunks_mut() {
                scope.spawn(move || {
                    let (mut x, health): (ColumnMut<f32>, _) =
                        (chunk.column_mut(column_of!(Unit, position).element(0)), chunk.column(HEALTH));
                    x.iter_mut().zip(health.iter()).for_each(|(x, health)| *x += health);
                    assert_eq!(sum(&chunk, health), 12.0);
                });
            }
        });
    }
    units.retain(|handle, unit| handle == spy || unit.health > 100.0)?;
    assert_eq!(units.iter().map(|(handle, unit)| (handle, unit.position[0])).collect::<Vec<_>>(), [(spy, 8.0)]);
    assert_eq!((units.len(), units.capacity(), units.contains(scout), units.is_empty()), (1, 1000, false, false));
    assert!(units.committed_bytes() > 0 && units.strategy().block_size.bytes() == 16 << 10);
    is_shareable(&units);
    let clear: fn(&mut Store<Unit>) = Store::clear;
    clear(&mut units);
    assert_eq!(format!("{units:?}"), "{}");
    Ok(())
}

#[test]
fn records_handles_and_errors() {
    let (_, handle, count) = one_of::<ByHand>(Strategy::default().with_layout(Layout::HotCold)).unwrap();
    assert_eq!((count, Unit::FIELDS[2].name()), (10, "name"));
    assert_eq!((Handle::from_bits(handle.to_bits()), handle.id(), handle.generation()), (Some(handle), 0, 1));
    assert_eq!((HashSet::from([handle]).len(), BTreeSet::from([handle]).len(), size_of::<Option<Handle>>()), (1, 1, 8));

    let mut full = Store::<ByHand>::new(0, Strategy::default()).unwrap();
    match full.insert(ByHand::zeroed()) {
        Err(Error::Full(0)) => {}
        Err(Error::Schema(SchemaError::Gap(_) | SchemaError::Size(_) | SchemaError::Overlap(_))) => panic!(),
        Err(Error::Memory(MemoryError::OverBudget { .. } | MemoryError::Refused { .. })) => panic!(),
        Err(Error::Capacity(_) | Error::BlockSize(_)) | Err(_) | Ok(_) => panic!(),
    }
}

#[test]
fn the_sorter() -> Result<(), MemoryError> {
    fn order<K: SortKey>(keys: &[K]) -> Result<Vec<u32>, MemoryError> {
        Sorter::default().order(keys).map(<[u32]>::to_vec)
    }
    assert_eq!([order(&[2.5f32, -1.0])?, order(&[7u32, 3])?, order(&[1u64 << 40, 5])?], [[1, 0]; 3]);
    is_shareable(&Sorter::new());
    Ok(())
}
