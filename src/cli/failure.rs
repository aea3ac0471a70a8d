//! Errors, and the exit status that each earns.

use std::io::Write;
use std::process::ExitCode;

use crate::measure::RecordingError;
use crate::run::RunError;
use crate::scene::SceneError;
use crate::sim::SimError;

pub enum Failure {
    /// Bad arguments or input, which includes asking for more than memory holds.
    Input(String),
    Other(String),
    Interrupted,
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (status, message) = match self {
            Self::Other(message) => (1, format!("error: {message}")),
            Self::Input(message) => (2, format!("error: {message}")),
            Self::Interrupted => (130, "interrupted".to_owned()),
        };
        _ = writeln!(std::io::stderr(), "{message}");
        ExitCode::from(status)
    }
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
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
        match error {
            RecordingError::Write { .. } => Self::Other(error.to_string()),
            RecordingError::Read { .. } => Self::Input(error.to_string()),
        }
    }
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Sim(error) => error.into(),
            RunError::Recording(error) => error.into(),
        }
    }
}

#[cfg(feature = "gui")]
impl From<crate::render::GpuError> for Failure {
    fn from(error: crate::render::GpuError) -> Self {
        match error {
            crate::render::GpuError::TooLarge(_) => Self::Input(error.to_string()),
            _ => Self::Other(error.to_string()),
        }
    }
}

#[cfg(feature = "gui")]
impl From<crate::app::AppError> for Failure {
    fn from(error: crate::app::AppError) -> Self {
        match error {
            crate::app::AppError::Run(error) => error.into(),
            _ => Self::Other(error.to_string()),
        }
    }
}
