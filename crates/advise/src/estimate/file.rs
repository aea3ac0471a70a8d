//! The struct file that lists fields: its keys, their defaults and their limits.

use stridelab_input::toml_file::{self, Entry, FileError};
use strum::VariantArray;

use super::declarations::identifier;
use super::strided::Use;
use crate::{MAX_PASSES, Read, TOTAL, no_passes, read_count, read_repeat};

pub const KEYS: [&str; 4] = ["count", "churn", "fields", "pass"];
const MAX_FIELDS: usize = 256;
const MAX_RECORD_BYTES: usize = 4096;
/// The stage that is no pass.
const CHURN: &str = "churn";

#[derive(Clone, Debug, PartialEq)]
pub struct Struct {
    pub name: String,
    pub count: usize,
    /// The share removed and inserted each frame.
    pub churn: f64,
    pub fields: Vec<Member>,
    /// The arrays of `hot-cold`, by name.
    pub groups: Vec<String>,
    pub passes: Vec<PassModel>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub scalar: Scalar,
    pub elements: usize,
    /// An index into [`Struct::groups`].
    pub group: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PassModel {
    pub name: String,
    /// For each field.
    pub(super) uses: Vec<Option<Use>>,
    pub work: usize,
    pub repeat: usize,
    pub output_bytes: usize,
    /// Through handles, and not in the order of the slots.
    pub at_random: bool,
    pub share: f64,
    pub simd: bool,
    pub measured_ms: Option<f64>,
}

impl Scalar {
    /// Also its alignment.
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}

impl Member {
    pub fn bytes(&self) -> usize {
        self.scalar.bytes() * self.elements
    }
}

impl Struct {
    pub fn parse(name: &str, text: &str) -> Read<Self> {
        toml_file::parse(name, text, &KEYS, |root| Self::read(name, root))
    }

    /// The passes, the churn and the total.
    pub fn stage_names(&self) -> Vec<&str> {
        self.passes.iter().map(|pass| &*pass.name).chain([CHURN, TOTAL]).collect()
    }

    pub(crate) fn read(name: &str, root: Entry) -> Read<Self> {
        let mut subject = Self {
            name: name.to_owned(),
            count: read_count(root)?,
            churn: root.or("churn", 0.0, Entry::share)?,
            fields: Vec::new(),
            groups: vec!["hot".to_owned()],
            passes: Vec::new(),
        };
        root.each("fields", MAX_FIELDS, |table| subject.read_field(table))?;
        if subject.fields.is_empty() {
            return Err(FileError::new(name, "a struct needs `source`, or `fields = [{ name = …, type = … }]`".into()));
        }
        root.each("pass", MAX_PASSES, |table| subject.read_pass(table))?;
        if subject.passes.is_empty() {
            return Err(no_passes(name));
        }
        if subject.groups.len() == 1 {
            subject.group_by_use();
        }
        Ok(subject)
    }

    fn read_field(&mut self, table: Entry) -> Read<()> {
        table.table(&["name", "type", "group"])?;
        let name = table.required("name")?;
        let escaped = identifier(name.quoted()?).ok_or_else(|| name.must_be(IDENTIFIER))?;
        if self.fields.iter().any(|other| identifier(&other.name).as_ref() == Some(&escaped)) {
            return Err(name.error(format!("two fields would be declared as `{escaped}`")));
        }
        let group = table.or("group", "hot".to_owned(), |group| {
            let text = group.quoted()?.trim().to_lowercase();
            identifier(&text).map(|_| text).ok_or_else(|| group.must_be(IDENTIFIER))
        })?;
        let group = self.groups.iter().position(|known| *known == group).unwrap_or_else(|| {
            self.groups.push(group);
            self.groups.len() - 1
        });
        let (scalar, elements) = field_type(table.required("type")?)?;
        self.fields.push(Member { name: name.quoted()?.to_owned(), scalar, elements, group });
        if self.record_bytes() > MAX_RECORD_BYTES {
            return Err(
                table.error(format!("a record may have at most {MAX_RECORD_BYTES} bytes, and this field passes that"))
            );
        }
        Ok(())
    }

    fn read_pass(&mut self, table: Entry) -> Read<()> {
        let lists = [("reads", Use::Read), ("updates", Use::Update), ("writes", Use::Write)];
        let others = ["name", "work", "repeat", "output_bytes", "access", "share", "simd", "measured_ms"];
        table.table(&[&lists.map(|(key, _)| key)[..], &others].concat())?;
        let name = table.required("name")?;
        if name.quoted()?.trim().is_empty() || self.stage_names().contains(&name.quoted()?) {
            return Err(name.must_be(format!("a word that no other pass has, and not `{CHURN}` or `{TOTAL}`")));
        }
        let (names, mut uses) =
            (Vec::from_iter(self.fields.iter().map(|field| &*field.name)), vec![None; self.fields.len()]);
        for (key, usage) in lists {
            for item in table.get(key).map(Entry::one_or_many).unwrap_or_default() {
                let known = &mut uses[item.place_among("field", &names)?];
                *known = Some(if known.is_some_and(|known| known != usage) { Use::Update } else { usage });
            }
        }
        if uses.iter().all(Option::is_none) {
            return Err(table.error("a pass needs a field under `reads`, `updates` or `writes`"));
        }
        let access = table.or("access", "sequential", |access| access.word(&["sequential", "random", "permuted"]))?;
        let share = table.or("share", 1.0, Entry::share)?;
        if access == "permuted" && share < 1.0 {
            return Err(table.error("`permuted` visits all the records; for a `share` of them, use `random`"));
        }
        self.passes.push(PassModel {
            name: name.quoted()?.to_owned(),
            uses,
            work: table.or("work", 0, |work| work.whole(0..=10_000))? as usize,
            repeat: read_repeat(table)?,
            output_bytes: table.or("output_bytes", 0, |bytes| bytes.whole(0..=MAX_RECORD_BYTES as u64))? as usize,
            at_random: access != "sequential",
            share,
            simd: table.or("simd", true, Entry::flag)?,
            measured_ms: table.or("measured_ms", None, |time| time.number(0.0..=1e6).map(Some))?,
        });
        Ok(())
    }

    /// Hot is what the sweeps use, or without sweeps, what any pass uses.
    fn group_by_use(&mut self) {
        let has_sweeps = self.passes.iter().any(|pass| !pass.at_random);
        let heating = self.passes.iter().filter(|pass| !(has_sweeps && pass.at_random));
        for (index, field) in self.fields.iter_mut().enumerate() {
            field.group = usize::from(heating.clone().all(|pass| pass.uses[index].is_none()));
        }
        self.groups.push("cold".to_owned());
    }
}

const IDENTIFIER: &str = "ASCII letters, digits and `_`, with no digit first";

fn field_type(entry: Entry) -> Read<(Scalar, usize)> {
    let text = entry.quoted()?.to_lowercase();
    let (name, elements) =
        text.split_once(['x', '×']).map_or((&*text, Some(1)), |(name, count)| (name, count.trim().parse().ok()));
    let names: Vec<&str> = Scalar::VARIANTS.iter().map(<&str>::from).collect();
    let Some(place) = names.iter().position(|&known| known == name.trim()) else {
        let hint = toml_file::suggestion(name, &names);
        return Err(entry.error(format!("unknown type `{text}`; {hint} (an array is written as f32x3)")));
    };
    let elements = elements.filter(|count| (1..=MAX_RECORD_BYTES).contains(count));
    Ok((
        Scalar::VARIANTS[place],
        elements.ok_or_else(|| entry.must_be(format!("an array of 1 to {MAX_RECORD_BYTES}, as in f32x3")))?,
    ))
}
