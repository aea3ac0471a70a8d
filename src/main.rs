//! The program: the commands, and the window's entry on a desktop. The window itself, and all that is timed, is in `crates/`.

mod cli;
#[cfg(feature = "gui")]
mod desktop;
mod pictures;

use stridelab_assets as built_in;
#[cfg(feature = "gui")]
use stridelab_window::render;

fn main() -> std::process::ExitCode {
    cli::main()
}
