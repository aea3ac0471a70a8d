//! A struct file that lists fields, and describes its loops without code.

use stridelab_input::toml_file::{self, Entry, FileError, Parsed};

use super::values::{self, MAX_STAGES};

const MAX_FIELDS: usize = 256;
const MAX_RECORD_BYTES: usize = 4096;
/// The stage that is no pass.
const CHURN: &str = "churn";
const IDENTIFIER: &str = "ASCII letters, digits and `_`, with no digit first";
const KEYWORDS: &str = "asm auto bool break case char const continue default do double else enum extern false float for goto if \
    inline int long register restrict return short signed sizeof static struct switch true typedef typeof union unsigned void \
    volatile while";

#[derive(Clone, Copy, Debug)]
pub struct ScalarType {
    name: &'static str,
    pub in_c: &'static str,
    bytes: usize,
}

const fn scalar(name: &'static str, in_c: &'static str, bytes: usize) -> ScalarType {
    ScalarType { name, in_c, bytes }
}

const SCALARS: [ScalarType; 11] = [
    scalar("bool", "_Bool", 1),
    scalar("u8", "unsigned char", 1),
    scalar("u16", "unsigned short", 2),
    scalar("u32", "unsigned", 4),
    scalar("u64", "unsigned long long", 8),
    scalar("i8", "signed char", 1),
    scalar("i16", "short", 2),
    scalar("i32", "int", 4),
    scalar("i64", "long long", 8),
    scalar("f32", "float", 4),
    scalar("f64", "double", 8),
];

impl ScalarType {
    pub fn is_float(self) -> bool {
        self.name.starts_with('f')
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub count: usize,
    /// The share removed and inserted each frame.
    pub churn: f64,
    pub fields: Vec<ModelField>,
    pub passes: Vec<ModelPass>,
}

#[derive(Clone, Debug)]
pub struct ModelField {
    name: String,
    pub scalar: ScalarType,
    pub elements: usize,
    /// Its array under `hot-cold`. The hot one is 0.
    pub group: usize,
}

impl ModelField {
    pub fn identifier(&self) -> String {
        self.name.clone() + if KEYWORDS.split(' ').any(|keyword| keyword == self.name) { "_" } else { "" }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    Update,
    Write,
}

#[derive(Clone, Debug)]
pub struct ModelPass {
    pub name: String,
    /// For each field.
    pub accesses: Vec<Option<Access>>,
    pub work: usize,
    pub repeat: usize,
    pub output_bytes: usize,
    /// Through a list of indices, and not in the order of memory.
    pub at_random: bool,
    pub share: f64,
    pub simd: bool,
    pub measured_ms: Option<f64>,
}

fn identifier(entry: Entry<'_>) -> Parsed<&str> {
    let text = entry.quoted()?.trim();
    let is_word = text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if is_word && text.starts_with(|first: char| !first.is_ascii_digit()) {
        Ok(text)
    } else {
        Err(entry.must_be(IDENTIFIER))
    }
}

impl Model {
    pub const TYPE: &str = "Record";

    pub fn stage_names(&self) -> Vec<String> {
        self.passes.iter().map(|pass| pass.name.clone()).chain((self.churn > 0.0).then(|| CHURN.into())).collect()
    }

    pub(super) fn read(name: &str, root: Entry) -> Parsed<Self> {
        let (count, churn) = (values::count(root)?, root.or("churn", 0.0, Entry::share)?);
        let (mut model, mut groups) =
            (Self { count, churn, fields: Vec::new(), passes: Vec::new() }, vec!["hot".to_owned()]);
        root.each("fields", MAX_FIELDS, |table| model.read_field(table, &mut groups))?;
        if model.fields.is_empty() {
            return Err(FileError::new(name, "a struct needs `source`, or `fields = [{ name = …, type = … }]`".into()));
        }
        root.each("pass", MAX_STAGES, |table| model.read_pass(table))?;
        if model.passes.is_empty() {
            return Err(values::no_passes(name));
        }
        if groups.len() == 1 {
            model.group_by_use();
        }
        Ok(model)
    }

    fn read_field(&mut self, table: Entry, groups: &mut Vec<String>) -> Parsed<()> {
        let name = table.table(&["name", "type", "group"])?.required("name")?;
        let group = table.or("group", "hot", identifier)?.to_lowercase();
        let group = groups.iter().position(|known| *known == group).unwrap_or_else(|| {
            groups.push(group);
            groups.len() - 1
        });
        let (scalar, elements) = field_type(table.required("type")?)?;
        let field = ModelField { name: identifier(name)?.to_owned(), scalar, elements, group };
        if self.fields.iter().any(|other| other.identifier() == field.identifier()) {
            return Err(name.error(format!("two fields would be declared as `{}`", field.identifier())));
        }
        self.fields.push(field);
        let end = self
            .fields
            .iter()
            .fold(0usize, |end, it| end.next_multiple_of(it.scalar.bytes) + it.scalar.bytes * it.elements);
        match end > MAX_RECORD_BYTES {
            true => {
                Err(table
                    .error(format!("a record may have at most {MAX_RECORD_BYTES} bytes, and this field passes that")))
            }
            false => Ok(()),
        }
    }

    fn read_pass(&mut self, table: Entry) -> Parsed<()> {
        let lists = [("reads", Access::Read), ("updates", Access::Update), ("writes", Access::Write)];
        let others = ["name", "work", "repeat", "output_bytes", "access", "share", "simd", "measured_ms"];
        table.table(&[&lists.map(|(key, _)| key)[..], &others].concat())?;
        let name = values::stage_name(table.required("name")?, self.passes.iter().map(|it| &*it.name).chain([CHURN]))?;
        let (names, mut accesses) =
            (Vec::from_iter(self.fields.iter().map(|field| &*field.name)), vec![None; self.fields.len()]);
        for (key, access) in lists {
            for item in table.get(key).map(Entry::one_or_many).unwrap_or_default() {
                let known = &mut accesses[item.place_among("field", &names)?];
                *known = Some(if known.is_some_and(|known| known != access) { Access::Update } else { access });
            }
        }
        if accesses.iter().all(Option::is_none) {
            return Err(table.error("a pass needs a field under `reads`, `updates` or `writes`"));
        }
        let order = table.or("access", "sequential", |access| access.word(&["sequential", "random", "permuted"]))?;
        let share = table.or("share", 1.0, Entry::share)?;
        if order == "permuted" && share < 1.0 {
            return Err(table.error("`permuted` visits all the records; for a `share` of them, use `random`"));
        }
        self.passes.push(ModelPass {
            name,
            accesses,
            work: table.or("work", 0, |work| work.whole(0..=10_000))? as usize,
            repeat: values::repeat(table)?,
            output_bytes: table.or("output_bytes", 0, |bytes| bytes.whole(0..=MAX_RECORD_BYTES as u64))? as usize,
            at_random: order != "sequential",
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
            field.group = usize::from(heating.clone().all(|pass| pass.accesses[index].is_none()));
        }
    }
}

fn field_type(entry: Entry) -> Parsed<(ScalarType, usize)> {
    let text = entry.quoted()?.to_lowercase();
    let (name, elements) =
        text.split_once(['x', '×']).map_or((&*text, Some(1)), |(name, count)| (name, count.trim().parse().ok()));
    let Some(&scalar) = SCALARS.iter().find(|known| known.name == name.trim()) else {
        let hint = toml_file::suggestion(name, &SCALARS.map(|it| it.name));
        return Err(entry.error(format!("unknown type `{text}`; {hint} (an array is written as f32x3)")));
    };
    let elements = elements.filter(|count| (1..=MAX_RECORD_BYTES).contains(count));
    Ok((scalar, elements.ok_or_else(|| entry.must_be(format!("an array of 1 to {MAX_RECORD_BYTES}, as in f32x3")))?))
}
