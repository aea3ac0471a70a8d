//! What can go wrong with a user's code.

use std::io;

use crate::backend::Remark;

pub const REQUIREMENTS: &str = if cfg!(windows) {
    "the Linux build under WSL, with gcc, clang or rustc"
} else if cfg!(target_os = "macos") {
    "a compiler, and libclang for C and C++: `xcode-select --install`"
} else {
    "a compiler, and libclang for C and C++: `apt install g++ libclang-dev` or `dnf install gcc-c++ clang-devel`"
};

#[derive(Debug, thiserror::Error)]
pub enum AdviseError {
    #[error(
        "cannot run the compiler `{program}` ($CC, $CXX, $RUSTC or $CARGO names another): {error}. `advise` needs {REQUIREMENTS}"
    )]
    NoCompiler { program: String, error: io::Error },
    #[error(
        "this system cannot keep a program from changing your files, so nothing was run. That needs Linux 5.12 with user \
        namespaces, Landlock from Linux 6.2, or macOS's sandbox-exec. To run it all the same, give --unconfined"
    )]
    CannotConfine,
    #[error("cannot load libclang ($LIBCLANG_PATH names its folder). `advise` needs {REQUIREMENTS}")]
    NoLibclang,
    #[error("`advise` needs {REQUIREMENTS}")]
    Unsupported,
    #[error("the code does not compile:\n{0}")]
    Compile(String),
    /// The code or its struct file must change.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    TooMany(#[from] stridelab_memory::TooMany),
    #[error("cannot build or start the timed program: {0}")]
    Io(#[from] io::Error),
    #[error("the folder for temporary files, {} (TMPDIR), cannot be used: {}", std::env::temp_dir().display(), .0.kind())]
    NoTemporaryFolder(io::Error),
    #[error("stopped")]
    Stopped,
}

impl AdviseError {
    /// Adds the lines that may have led to a refusal.
    pub(crate) fn with_causes<'a>(self, causes: impl IntoIterator<Item = &'a Remark>) -> Self {
        let causes = String::from_iter(causes.into_iter().take(10).map(|it| format!("\n  {}: {}", it.line, it.text)));
        match self {
            Self::Refused(reason) if !causes.is_empty() => {
                Self::Refused(format!("{reason}\nThese lines may be the cause:{causes}"))
            }
            other => other,
        }
    }
}

pub type Advised<T> = Result<T, AdviseError>;

pub fn refusal<T>(reason: impl Into<String>) -> Advised<T> {
    Err(AdviseError::Refused(reason.into()))
}
