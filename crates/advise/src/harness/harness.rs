//! The three builds of a user's program.

use std::path::{Path, PathBuf};

use strum::VariantArray;

use super::error::{HarnessError, Result};
use super::generate::{self, Container, Generated, Generator};
use super::machine_code::{Library, MachineCode};
use super::process::GoOn;
use super::program::{Language, Program};
use super::shape::Shape;
use super::storage::{Layout, Storage};
use super::toolchain::{Purpose, Toolchain};
use super::uses::PassUse;

/// A program whose record is known.
pub struct Harness {
    pub program: Program,
    pub shape: Shape,
    tools: Toolchain,
}

/// A program in every layout, ready to run.
pub struct Build {
    pub harness: Harness,
    /// For each pass.
    pub uses: Vec<PassUse>,
    /// The user's own array comes first.
    pub storages: Vec<Storage>,
    pub(crate) library: PathBuf,
}

fn generator(program: &Program, tools: &Toolchain) -> Result<Box<dyn Generator>> {
    Ok(match program.language {
        Language::Rust => Box::new(generate::Rust { program: program.clone(), crate_name: tools.crate_name.clone() }),
        _ => Box::new(generate::C::new(program)?),
    })
}

impl Harness {
    /// Compiles the source for its debug information. None of it runs, apart from a cargo package's build scripts and
    /// macros.
    pub fn new(mut program: Program, go_on: GoOn) -> Result<Self> {
        let tools = Toolchain::new(&program, go_on)?;
        let mut probe =
            |program: &Program| tools.build(program, &generator(program, &tools)?.probe(), Purpose::Shape, go_on);
        let library = match probe(&program) {
            // In C, the name may be a tag with no typedef.
            Err(error @ HarnessError::Compile(_)) if program.language == Language::C => {
                program.record_type.text.insert_str(0, "struct ");
                probe(&program).map_err(|_| error)?
            }
            library => library?,
        };
        let shape = Shape::read(
            &std::fs::read(tools.debug_file(&library)).map_err(|_| HarnessError::NoDwarf)?,
            &program.record_type.text,
        )?;
        Ok(Self { program, shape, tools })
    }

    /// The compiler's version, and the flags that shape the timed code.
    pub fn compiler(&self) -> String {
        let flags = self.tools.default_flags().into_iter().chain(self.program.flags.iter().map(|flag| &**flag));
        format!("{}, {}", self.tools.version, flags.collect::<Vec<_>>().join(" "))
    }

    pub(crate) fn folder(&self) -> &Path {
        self.tools.folder()
    }

    fn compile(&self, code: &Generated, purpose: Purpose, go_on: GoOn) -> Result<PathBuf> {
        self.tools.build(&self.program, code, purpose, go_on)
    }

    /// Finds what each pass uses, and compiles the passes in every layout. `appendix` makes more code for the end of
    /// the library, where a benchmark puts its loops by hand.
    pub fn build(self, appendix: impl FnOnce(&Shape, &[Storage]) -> String, go_on: GoOn) -> Result<Build> {
        let generator = generator(&self.program, &self.tools)?;
        let library = std::fs::read(self.compile(&generator.marks(&self.shape), Purpose::Uses, go_on)?)?;
        let uses = PassUse::read_all(&library, self.program.passes.len(), &self.shape)?;
        let storages = Vec::from_iter(Layout::VARIANTS.iter().filter_map(|&it| Storage::new(it, &self.shape, &uses)));
        let containers = Vec::from_iter(storages.iter().map(|it| Container::new(&self.shape, it, &uses)));
        let mut code = generator.containers(&containers);
        code.main += &appendix(&self.shape, &storages);
        let library = self.compile(&code, Purpose::Timing, go_on)?;
        Ok(Build { harness: self, uses, storages, library })
    }
}

impl Build {
    /// For each layout, what the compiler made of each pass.
    pub fn machine_code(&self) -> Result<Vec<Vec<MachineCode>>> {
        let bytes = std::fs::read(&self.library)?;
        let library = Library::parse(&bytes)?;
        let of_layout =
            |it: &Storage| (0..self.uses.len()).map(|pass| library.inspect(&it.layout.pass_symbol(pass))).collect();
        Ok(self.storages.iter().map(of_layout).collect())
    }

    /// For C and C++, the header that was timed in this layout. For Rust, the lines that adopt stridelab's store,
    /// which has no `aosoa4`.
    pub fn adoption(&self, storage: &Storage) -> Result<String> {
        let Harness { program, shape, tools } = &self.harness;
        Ok(generator(program, tools)?.adoption(&Container::new(shape, storage, &self.uses)))
    }
}
