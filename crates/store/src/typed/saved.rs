//! A store through serde, such that every handle means after loading what it meant before, a stale one too.
//!
//! The saved form does not depend on the layout. It has the order of the free ids, so a loaded game hands out the
//! same handles as one that was never saved.
//!
//! Format 2 is format 1 and one more field, `extras`. A store that has no use for that is saved in format 1.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Store;
use crate::{Deletion, Handle, LayoutType, Record, Strategy};

const FIELDS: &[&str] = &[
    "format",
    "capacity",
    "layout",
    "deletion",
    "allocation",
    "block_size",
    "column_padding",
    "generations",
    "free_ids",
    "records",
    "extras",
];

#[derive(Serialize, Deserialize)]
#[serde(rename = "Store")]
struct Saved<Records> {
    format: u32,
    capacity: u64,
    layout: String,
    deletion: String,
    allocation: String,
    block_size: String,
    column_padding: bool,
    /// Of every id so far: odd if it is in use, zero if it is retired, and otherwise free.
    generations: Vec<u32>,
    /// In the order in which they will be reused.
    free_ids: Vec<u32>,
    /// Each record after its id, in the order of their slots.
    records: Records,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    extras: Option<Extras>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Extras {
    /// After a reordering under `Holes`, the id of every slot, holes included. Otherwise empty.
    slot_ids: Vec<u32>,
    /// The ids of the records that are marked for removal.
    marked_ids: Vec<u32>,
}

/// Saves the records without a copy of them all.
struct RecordsOf<'a, T, L>(&'a Store<T, L>);

impl<T: Record + Serialize, L: LayoutType> Serialize for RecordsOf<'_, T, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|(handle, record)| (handle.id(), record)))
    }
}

impl<T: Record + Serialize, L: LayoutType> Serialize for Store<T, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let marked_ids = self.raw.marked_handles().into_iter().map(Handle::id).collect();
        let extras = Extras { slot_ids: self.raw.reordered_ids().to_vec(), marked_ids };
        let (extras, strategy) = (Some(extras).filter(|extras| *extras != Extras::default()), self.strategy());
        let saved = Saved {
            format: if extras.is_some() { 2 } else { 1 },
            capacity: self.capacity() as u64,
            layout: strategy.layout.to_string(),
            deletion: strategy.deletion.to_string(),
            allocation: strategy.allocation.to_string(),
            block_size: strategy.block_size.to_string(),
            column_padding: strategy.column_padding,
            generations: self.raw.ids.generations().to_vec(),
            free_ids: self.raw.ids.free_ids(usize::MAX).concat(),
            records: RecordsOf(self),
            extras,
        };
        saved.serialize(serializer)
    }
}

impl<'de, T: Record + Deserialize<'de>, L: LayoutType> Deserialize<'de> for Store<T, L> {
    /// A static layout takes the place of the one that was saved.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = deserializer.deserialize_struct("Store", FIELDS, EitherFormat::<T>(PhantomData))?;
        saved.into_store().map_err(D::Error::custom)
    }
}

/// Encodings such as bincode store no names and no count of fields, so the format must say whether `extras` follows.
struct EitherFormat<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for EitherFormat<T> {
    type Value = Saved<Vec<(u32, T)>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a saved store")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Saved::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        fn next<'de, A: SeqAccess<'de>, V: Deserialize<'de>>(fields: &mut A) -> Result<V, A::Error> {
            fields.next_element()?.ok_or_else(|| A::Error::custom("the saved store ends early"))
        }
        let (format, fields) = (next(&mut fields)?, &mut fields);
        check_format(format).map_err(A::Error::custom)?;
        Ok(Saved {
            format,
            capacity: next(fields)?,
            layout: next(fields)?,
            deletion: next(fields)?,
            allocation: next(fields)?,
            block_size: next(fields)?,
            column_padding: next(fields)?,
            generations: next(fields)?,
            free_ids: next(fields)?,
            records: next(fields)?,
            extras: if format == 2 { next(fields)? } else { None },
        })
    }
}

fn check_format(format: u32) -> Result<(), String> {
    match format {
        1 | 2 => Ok(()),
        _ => Err(format!("the saved store has format {format}, but this version reads formats 1 and 2")),
    }
}

fn parse<V: FromStr<Err: Display>>(key: &str, text: &str) -> Result<V, String> {
    text.parse().map_err(|_| format!("the saved store has an unknown {key}, `{text}`"))
}

impl<T: Record> Saved<Vec<(u32, T)>> {
    fn into_store<L: LayoutType>(mut self) -> Result<Store<T, L>, String> {
        check_format(self.format)?;
        if self.format == 2 && self.extras.is_none() {
            return Err("the saved store has format 2, but no `extras`".into());
        }
        let strategy = Strategy {
            layout: parse("layout", &self.layout)?,
            deletion: parse("deletion", &self.deletion)?,
            allocation: parse("allocation", &self.allocation)?,
            block_size: parse("block size", &self.block_size)?,
            column_padding: self.column_padding,
        };
        let live_ids: Vec<u32> = self.records.iter().map(|&(id, _)| id).collect();
        self.check_ids(&live_ids)?;
        let Extras { slot_ids, marked_ids } = self.extras.take().unwrap_or_default();
        let slot_ids = if strategy.deletion == Deletion::Holes { self.slot_order(slot_ids, &live_ids)? } else { None };
        let capacity = usize::try_from(self.capacity).unwrap_or(usize::MAX);
        let mut store = Store::<T, L>::with_strategy(capacity, strategy).map_err(|error| error.to_string())?;
        // SAFETY: the ids have been checked, and the loop below writes a record for each live one.
        let restored = unsafe { store.raw.restore(&self.generations, &self.free_ids, &live_ids, slot_ids.as_deref()) };
        restored.map_err(|error| error.to_string())?;
        for (id, record) in self.records {
            // SAFETY: the id has just been restored as in use, so its slot is live.
            unsafe { store.write(store.raw.tables.slot_of(id), 0, record) };
        }
        for id in marked_ids {
            let stray = || format!("the saved store marks id {id} for removal, which is no record");
            store.mark_for_removal(store.slots().handle_with_id(id).ok_or_else(stray)?);
        }
        Ok(store)
    }

    /// Under `Holes`, the id of each slot, unless every id has the slot of its own number.
    fn slot_order(&self, listed: Vec<u32>, live_ids: &[u32]) -> Result<Option<Vec<u32>>, String> {
        let all = 0..self.generations.len() as u32;
        if listed.is_empty() {
            // Format 1 tells the order of a reordered store's records, but not where its holes were.
            let retired = all.filter(|&id| self.generations[id as usize] == 0);
            let order = live_ids.iter().chain(&self.free_ids).copied().chain(retired);
            return Ok((!live_ids.is_sorted()).then(|| order.collect()));
        }
        let mut sorted = listed.clone();
        sorted.sort_unstable();
        let has_each_once = sorted.into_iter().eq(all);
        has_each_once.then_some(Some(listed)).ok_or("the saved store's `slot_ids` do not list each id once".into())
    }

    /// Every id must be listed once, as what its generation says it is, or else be retired.
    fn check_ids(&self, live_ids: &[u32]) -> Result<(), String> {
        let mut unlisted = self.generations.clone();
        for (ids, parity, kind) in [(live_ids, 1, "a record"), (&self.free_ids, 0, "free")] {
            for &id in ids {
                let generation = unlisted.get_mut(id as usize).map_or(0, std::mem::take);
                if generation == 0 || generation % 2 != parity {
                    return Err(format!("the saved store lists id {id} twice, or as {kind} against its generation"));
                }
            }
        }
        let (ids, capacity) = (live_ids.len() + self.free_ids.len(), self.capacity);
        if ids as u64 > capacity {
            return Err(format!("the saved store has {ids} records and free ids, past its capacity of {capacity}"));
        }
        match unlisted.iter().position(|&generation| generation != 0) {
            Some(id) => Err(format!("the saved store lists id {id} neither as a record nor as free")),
            None => Ok(()),
        }
    }
}

impl Serialize for Handle {
    /// As its id and its generation.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.id(), self.generation()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (id, generation) = Deserialize::deserialize(deserializer)?;
        Self::new(id, generation)
            .ok_or_else(|| D::Error::custom(format!("a handle's generation is odd, not {generation}")))
    }
}
