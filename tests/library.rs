//! A program that follows `docs/library.md`, and so must keep compiling and passing.
#![forbid(unsafe_code)]

use stridelab::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
struct Unit {
    position: [f32; 2],
    health: f32,
    leader: Option<Handle>,
    #[record(cold)]
    name: [u8; 20],
}

const HEALTH: Column<Unit, f32> = column_of!(Unit, health);

fn three_units<L: LayoutType>() -> Result<(Store<Unit, L>, [Handle; 3]), Error> {
    let mut units = Store::default();
    let scout = units.insert(Unit { health: 1.0, ..Unit::default() })?;
    let [smith, spy] = [2.0, 4.0].map(|health| units.insert(Unit { health, leader: Some(scout), ..Unit::default() }));
    Ok((units, [scout, smith?, spy?]))
}

/// Generic code needs only the bound `Record`.
fn records<T: Record, L: LayoutType>(store: &Store<T, L>) -> Vec<T> {
    store.iter().map(|(_, record)| record).collect()
}

fn healths<L: LayoutType>(units: &Store<Unit, L>) -> Vec<f32> {
    records(units).iter().map(|unit| unit.health).collect()
}

#[test]
fn the_loops() -> Result<(), Error> {
    let (mut units, [scout, smith, spy]) = three_units::<Soa>()?;
    units.for_each(|unit| unit.health *= 2.0);
    units.par_for_each(|unit| unit.health += 1.0);
    units.for_each_with_handle(|handle, unit| unit.health += f32::from(handle == spy));
    units.for_each_with_others(|unit, others| {
        unit.health += unit.leader.and_then(|leader| others.get(leader)).map_or(0.0, |leader| leader.health);
    });
    assert_eq!(healths(&units), [3.0, 8.0, 13.0]);

    for chunk in units.chunks_mut() {
        let (mut x, health) = (chunk.column_mut(column_of!(Unit, position).element(0)), chunk.column(HEALTH));
        (0..chunk.len()).for_each(|index| x[index] = health[index]);
    }
    assert_eq!(units.get(spy).map(|unit| unit.position), Some([13.0, 0.0]));
    assert_eq!(units.chunks().map(|chunk| chunk.column(HEALTH).iter().sum::<f32>()).sum::<f32>(), 24.0);

    units.reorder(&[2, 1, 0])?;
    assert_eq!((healths(&units), units.get_field(scout, HEALTH)), (vec![13.0, 8.0, 3.0], Some(3.0)));
    units.retain(|_, unit| unit.health > 5.0);
    units.mark_for_removal(smith);
    assert_eq!((units.remove_marked(), healths(&units), units.contains(scout)), (1, vec![13.0], false));
    Ok(())
}

#[test]
fn handles_through_a_switch_and_a_clone() -> Result<(), Error> {
    let (mut units, [scout, smith, spy]) = three_units::<Switchable>()?;
    assert_eq!(units.remove(smith).map(|unit| unit.health), Some(2.0));
    let strategy = Strategy::default().with_deletion(Deletion::Swap).with_allocation(Allocation::Reserve);
    units.migrate(strategy.with_layout(Layout::HotCold))?;
    let fixed: &mut Store<Unit, HotCold> = units.as_layout_mut().expect("it has that layout");
    fixed.update(scout, |unit| unit.health = 8.0);
    assert!(fixed.set_field(spy, HEALTH, 9.0) && fixed.get_mut(smith).is_none());
    assert_eq!((healths(&units.clone()), size_of::<Option<Handle>>()), (vec![8.0, 9.0], 8));
    assert_eq!(Store::new(0, strategy)?.insert(Unit::default()), Err(Error::Full(0)));
    Ok(())
}

#[test]
fn the_sorter() -> Result<(), MemoryError> {
    fn order<K: SortKey>(keys: &[K]) -> Result<Vec<u32>, MemoryError> {
        Sorter::new().order(keys).map(<[u32]>::to_vec)
    }
    assert_eq!([order(&[2.5f32, -1.0])?, order(&[7u32, 3])?, order(&[1u64 << 40, 5])?], [[1, 0]; 3]);
    Ok(())
}
