//! Errors, and the exit status that each earns.

use std::io::Write;
use std::process::ExitCode;

#[cfg(feature = "cli")]
use stridelab_advise::AdviseError;
use stridelab_input::toml_file::FileError;
use stridelab_lab::compare::CompareError;
use stridelab_lab::recording::RecordingError;
use stridelab_lab::run::RunError;
use stridelab_report::output::{ClaimError, WriteError};
use stridelab_sim::SimError;

use crate::pictures::ScreenError;

pub enum Failure {
    /// Bad arguments or input, which includes asking for more than memory holds.
    Input(String),
    Other(String),
    /// Slower than the baseline allows.
    Slower(String),
    Interrupted,
    /// An output file was a pipe, and its reader has gone.
    ClosedPipe,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (status, message) = match self {
            Self::Other(message) => (1, format!("error: {message}")),
            Self::Input(message) => (2, format!("error: {message}")),
            Self::Slower(message) => (3, message),
            Self::Interrupted => (130, "interrupted".to_owned()),
            Self::ClosedPipe => return ExitCode::from(141),
        };
        _ = writeln!(std::io::stderr(), "{message}");
        #[cfg(all(windows, feature = "gui"))]
        super::console::show_if_absent(&message);
        ExitCode::from(status)
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<SimError> for Failure {
    fn from(error: SimError) -> Self {
        match error {
            SimError::Device(_) | SimError::Threads(_) | SimError::ClockRanOut => Self::Other(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<RecordingError> for Failure {
    fn from(error: RecordingError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<WriteError> for Failure {
    fn from(error: WriteError) -> Self {
        match error.error.kind() {
            std::io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<ClaimError> for Failure {
    fn from(error: ClaimError) -> Self {
        match error {
            ClaimError::Write(error) => error.into(),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<CompareError> for Failure {
    fn from(error: CompareError) -> Self {
        match error {
            CompareError::Sim(error) => error.into(),
            CompareError::Stopped => Self::Interrupted,
            CompareError::Mismatch(..) => Self::Other(error.to_string()),
        }
    }
}

#[cfg(feature = "cli")]
impl From<AdviseError> for Failure {
    fn from(error: AdviseError) -> Self {
        match error {
            AdviseError::Compile(_) | AdviseError::Refused(_) | AdviseError::TooMany(_) => {
                Self::Input(error.to_string())
            }
            AdviseError::Stopped => Self::Interrupted,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Sim(error) => error.into(),
            RunError::Write(error) => error.into(),
            RunError::Claim(error) => error.into(),
        }
    }
}

impl From<ScreenError> for Failure {
    fn from(error: ScreenError) -> Self {
        match error {
            #[cfg(feature = "gui")]
            ScreenError::NoAdapter | ScreenError::NoneWorks(_) => Self::Other(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

#[cfg(feature = "gui")]
impl From<stridelab_window::AppError> for Failure {
    fn from(error: stridelab_window::AppError) -> Self {
        match error {
            stridelab_window::AppError::Run(error) => error.into(),
            stridelab_window::AppError::Gpu(error) => error.into(),
            _ => Self::Other(error.to_string()),
        }
    }
}
