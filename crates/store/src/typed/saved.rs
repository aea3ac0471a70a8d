//! A store through serde, such that every handle means after loading what it meant before, a stale one too.
//!
//! The saved form does not depend on the layout. It has the order of the free ids, so a loaded game hands out the
//! same handles as one that was never saved.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Store;
use crate::{Handle, LayoutType, Storable, Strategy};

const FORMAT: u32 = 1;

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
}

/// Saves the records without a copy of them all.
struct RecordsOf<'a, T, L>(&'a Store<T, L>);

impl<T: Storable + Serialize, L: LayoutType> Serialize for RecordsOf<'_, T, L> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|(handle, record)| (handle.id(), record)))
    }
}

impl<T: Storable + Serialize, L: LayoutType> Serialize for Store<T, L> {
    /// Marks for removal are not saved.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let strategy = self.strategy();
        let saved = Saved {
            format: FORMAT,
            capacity: self.capacity() as u64,
            layout: strategy.layout.to_string(),
            deletion: strategy.deletion.to_string(),
            allocation: strategy.allocation.to_string(),
            block_size: strategy.block_size.to_string(),
            column_padding: strategy.column_padding,
            generations: self.raw.ids.generations().to_vec(),
            free_ids: self.raw.ids.free_ids(usize::MAX).concat(),
            records: RecordsOf(self),
        };
        saved.serialize(serializer)
    }
}

impl<'de, T: Storable + Deserialize<'de>, L: LayoutType> Deserialize<'de> for Store<T, L> {
    /// A static layout takes the place of the one that was saved.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Saved::<Vec<(u32, T)>>::deserialize(deserializer)?.into_store().map_err(D::Error::custom)
    }
}

fn parse<V: FromStr<Err: Display>>(key: &str, text: &str) -> Result<V, String> {
    text.parse().map_err(|_| format!("the saved store has an unknown {key}, `{text}`"))
}

impl<T: Storable> Saved<Vec<(u32, T)>> {
    fn into_store<L: LayoutType>(self) -> Result<Store<T, L>, String> {
        if self.format != FORMAT {
            return Err(format!("the saved store has format {}, but this version reads format {FORMAT}", self.format));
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
        let capacity = usize::try_from(self.capacity).unwrap_or(usize::MAX);
        let mut store = Store::<T, L>::with_strategy(capacity, strategy).map_err(|error| error.to_string())?;
        store.raw.restore(&self.generations, &self.free_ids, &live_ids).map_err(|error| error.to_string())?;
        for (id, record) in self.records {
            // SAFETY: the id has just been restored as in use, so its slot is live.
            unsafe { store.write(store.raw.tables.slot_of(id), 0, record) };
        }
        Ok(store)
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
