//! The kinds of value that a scene's keys take.

use glam::DVec3;
use stridelab_input::toml_file::{Entry, Parsed};

use crate::Between;

/// The limit on lengths, speeds, rates and strengths, which keeps their squares and cubes within `f32`.
pub const MAX_MAGNITUDE: f64 = 1e9;
const MAX_STOPS: usize = 64;

pub fn signed(entry: Entry) -> Parsed<f64> {
    entry.number(-MAX_MAGNITUDE..=MAX_MAGNITUDE)
}

pub fn amount(entry: Entry) -> Parsed<f64> {
    entry.number(0.0..=MAX_MAGNITUDE)
}

/// A length or a time that something is divided by.
pub fn positive(entry: Entry) -> Parsed<f64> {
    entry.number(1e-6..=1e6)
}

fn three(entry: Entry, read: fn(Entry) -> Parsed<f64>) -> Parsed<DVec3> {
    let Some(&[x, y, z]) = entry.items().as_deref() else {
        return Err(entry.must_be("three numbers, as in [0, 1, 0]"));
    };
    Ok(DVec3::new(read(x)?, read(y)?, read(z)?))
}

pub fn vector(entry: Entry) -> Parsed<DVec3> {
    three(entry, signed)
}

/// Lengths along x, y and z, or one for all three.
pub fn sides(entry: Entry) -> Parsed<DVec3> {
    if entry.items().is_some() { three(entry, amount) } else { amount(entry).map(DVec3::splat) }
}

pub fn direction(entry: Entry) -> Parsed<DVec3> {
    let vector = vector(entry)?;
    if vector.length() < 1e-100 { Err(entry.must_be("a direction")) } else { Ok(vector / vector.length()) }
}

/// A pair, or one value that stands for both ends.
pub fn between<T: Copy>(entry: Entry, read: impl Fn(Entry) -> Parsed<T>) -> Parsed<Between<T>> {
    match entry.items().as_deref() {
        None => read(entry).map(Between::only),
        Some(&[low, high]) => Ok(Between { low: read(low)?, high: read(high)? }),
        Some(_) => Err(entry.must_be("one value or a pair")),
    }
}

pub fn range(entry: Entry, most: f64) -> Parsed<Between<f64>> {
    let range = between(entry, |end| end.number(0.0..=most))?;
    if range.low <= range.high { Ok(range) } else { Err(entry.must_be("a pair with the smaller number first")) }
}

pub fn stops<'a, T>(entry: Entry<'a>, read: impl Fn(Entry<'a>) -> Parsed<T>) -> Parsed<Vec<T>> {
    let items = entry.items().filter(|items| (2..=MAX_STOPS).contains(&items.len()));
    items.ok_or_else(|| entry.must_be(format!("a list of 2 to {MAX_STOPS} values")))?.into_iter().map(read).collect()
}

pub fn color(entry: Entry) -> Parsed<DVec3> {
    let digits = entry.text().and_then(|text| text.trim().strip_prefix('#'));
    let digits = digits.filter(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let packed = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let [_, red, green, blue] = packed.ok_or_else(|| entry.must_be("a colour such as \"#66aaff\""))?.to_be_bytes();
    Ok(DVec3::new(red.into(), green.into(), blue.into()) / 255.0)
}

/// The variants of a table, each with the keys that only it takes.
pub struct Kinds(pub &'static [(&'static str, &'static [&'static str])]);

impl Kinds {
    pub fn names(&self) -> Vec<&'static str> {
        self.0.iter().map(|&(name, _)| name).collect()
    }

    /// The variant that `key` names, or else the first. Refuses keys that are neither `shared` nor its own.
    pub fn choose(&self, table: Entry, key: &'static str, shared: &[&str]) -> Parsed<&'static str> {
        let specific = || self.0.iter().flat_map(|&(name, keys)| keys.iter().map(move |&key| (name, key)));
        let mut known: Vec<&str> = [key].into_iter().chain(shared.iter().copied()).collect();
        for (_, key) in specific() {
            known.extend(Some(key).filter(|key| !known.contains(key)));
        }
        table.table(&known)?;
        let (chosen, own) = self.0[table.or(key, 0, |word| word.place_among(key, &self.names()))?];
        for (owner, other) in specific().filter(|(_, other)| !own.contains(other)) {
            if let Some(stray) = table.get(other) {
                return Err(stray.error(format!("`{other}` is no key of {key} `{chosen}`; {key} `{owner}` has it")));
            }
        }
        Ok(chosen)
    }
}
