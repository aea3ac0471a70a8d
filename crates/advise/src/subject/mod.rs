//! The struct file: its keys, their defaults and their limits.

mod model;
mod values;
mod work;

use std::path::{Path, PathBuf};

use stridelab_input::toml_file::{self, BuiltIn, Entry, Parsed};

pub use self::model::{Access, Model, ModelPass};
pub use self::values::{Language, Snippet, TOTAL};
use self::values::{code, words};
pub use self::work::{PassLoop, Program, TimedFunction};

const SOURCE_KEYS: [&str; 4] = ["source", "language", "type", "flags"];

#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    /// Where paths start, and where the program seems to run.
    pub(crate) directory: PathBuf,
    pub(crate) sources: Vec<PathBuf>,
    pub(crate) language: Language,
    pub(crate) record_type: Snippet,
    pub(crate) flags: Vec<String>,
    pub(crate) work: Work,
}

/// What is timed.
#[derive(Clone, Debug)]
pub enum Work {
    /// Functions of a whole program.
    Program(Program),
    /// Loops over the user's type, which the file spells out.
    Passes(PassLoop),
    /// A description of a type and its loops.
    Model(Model),
}

impl Subject {
    /// Opens a built-in name or a `.toml` file. This runs no code.
    pub fn open(name: &str, built_in: &[BuiltIn]) -> Parsed<Self> {
        toml_file::open(name, "struct", built_in, Self::parse)
    }

    pub fn parse(name: &str, text: &str) -> Parsed<Self> {
        let all = [&SOURCE_KEYS[..], &Program::KEYS, &PassLoop::KEYS, &["fields", "churn"]].concat();
        toml_file::parse(name, text, &all, |root| {
            let has_any = |keys: &[&'static str]| keys.iter().find_map(|&key| Some((key, root.get(key)?)));
            let conflict = |these: &[&'static str], those: &[&'static str]| match has_any(these).zip(has_any(those)) {
                Some(((this, entry), (that, _))) => {
                    Err(entry.error(format!("a struct file has `{this}` or `{that}`, but not both")))
                }
                None => Ok(()),
            };
            conflict(&["fields", "churn"], &[&SOURCE_KEYS[..], &Program::KEYS, &["setup", "reset"]].concat())?;
            conflict(&Program::KEYS, &PassLoop::KEYS)?;
            let directory =
                Path::new(name).parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
            if has_any(&[&SOURCE_KEYS[..], &Program::KEYS, &["setup", "reset"]].concat()).is_some() {
                return Self::read_source(name, directory, root);
            }
            let (work, sources) = (Work::Model(Model::read(name, root)?), Vec::new());
            let record_type = Snippet { text: Model::TYPE.into(), ..Snippet::default() };
            Ok(Self {
                name: name.into(),
                directory: directory.into(),
                sources,
                language: Language::C,
                record_type,
                flags: Vec::new(),
                work,
            })
        })
    }

    fn read_source(name: &str, directory: &Path, root: Entry) -> Parsed<Self> {
        let entry = root.required("source")?;
        let sources: Vec<_> =
            entry.one_or_many().into_iter().map(|it| values::file(it, directory)).collect::<Parsed<_>>()?;
        let language = match root.get("language") {
            Some(named) => Some(
                [Language::C, Language::Cpp, Language::Rust][named.place_among("language", &["c", "c++", "rust"])?],
            ),
            None => Language::of_all(&sources),
        };
        let language = language.filter(|_| !sources.is_empty()).ok_or_else(|| entry.must_be(Language::SOURCE_KINDS))?;
        let record_type = code(root.required("type")?, "the name of your struct")?;
        let work = match PassLoop::KEYS.iter().any(|key| root.get(key).is_some()) {
            true => Work::Passes(PassLoop::read(name, root)?),
            false if language == Language::Rust => {
                return Err(entry.error("Rust cannot be rewritten, so it needs `count`, `setup` and `[[pass]]`"));
            }
            false => Work::Program(Program::read(root, directory)?),
        };
        let flags = root.or("flags", Vec::new(), words)?;
        Ok(Self { name: name.into(), directory: directory.into(), sources, language, record_type, flags, work })
    }

    /// With nothing to time.
    pub(crate) fn of_type(sources: &[PathBuf], language: Language, record_type: &str, flags: Vec<String>) -> Self {
        let (record_type, work) =
            (Snippet { text: record_type.into(), ..Snippet::default() }, Work::Program(Program::default()));
        Self {
            name: "--type".into(),
            directory: ".".into(),
            sources: sources.into(),
            language,
            record_type,
            flags,
            work,
        }
    }

    /// The files that it names.
    pub fn files(&self) -> Vec<PathBuf> {
        self.sources.iter().map(|source| self.directory.join(source)).chain([self.name.clone().into()]).collect()
    }

    /// What messages call it.
    pub(crate) fn file_name(&self) -> String {
        Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn stage_names(&self) -> Vec<String> {
        match &self.work {
            Work::Program(program) => program.functions.iter().map(|function| function.name.clone()).collect(),
            Work::Passes(passes) => passes.list.iter().map(|pass| pass.name.clone()).collect(),
            Work::Model(model) => model.stage_names(),
        }
    }
}
