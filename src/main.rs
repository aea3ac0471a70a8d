//! The app: the commands, and the window with its panels and its renderer. All that is timed is in `crates/`.

#[cfg(feature = "gui")]
mod app;
mod built_in;
mod cli;
mod pictures;
#[cfg(feature = "gui")]
mod render;
#[cfg(feature = "gui")]
mod ui;

fn main() -> std::process::ExitCode {
    cli::main()
}
