//! Why the window could not open, or had to close.

use stridelab_lab::run::RunError;

use crate::render::GpuError;

#[derive(Debug, thiserror::Error)]
pub enum AppError {
    #[error("cannot open a window ({0}); with no display, use `stridelab run --frames 100`")]
    NoDisplay(String),
    #[error("the window system failed: {0}")]
    Window(String),
    #[error("cannot paint the window: {0}")]
    Paint(String),
    #[error(transparent)]
    Gpu(#[from] GpuError),
    #[error(transparent)]
    Run(#[from] RunError),
}

impl From<stridelab_sim::SimError> for AppError {
    fn from(error: stridelab_sim::SimError) -> Self {
        Self::Run(error.into())
    }
}

impl AppError {
    pub fn paint(error: impl ToString) -> Self {
        Self::Paint(error.to_string())
    }
}
