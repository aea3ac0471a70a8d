//! Arguments and subcommands. Results go to standard output; progress and messages go to standard error.

#[cfg(feature = "cli")]
mod advise;
mod args;
mod check;
mod compare;
#[cfg(all(windows, feature = "gui"))]
mod console;
mod failure;
mod info;
mod output;
mod process;
mod progress;
mod render;
mod report;
mod run;
mod sequence;
mod values;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Action, Cli};
use self::failure::Failure;

pub fn main() -> ExitCode {
    let outcome = dispatch(Cli::parse())
        .and_then(|()| if process::is_interrupted() { Err(Failure::Interrupted) } else { Ok(()) });
    outcome.map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn dispatch(cli: Cli) -> Result<(), Failure> {
    process::set_up();
    match cli.command {
        Some(Action::Run(args)) => run::run(&args),
        Some(Action::Render(args)) => render::render(&args),
        Some(Action::Compare(args)) => compare::compare(&args),
        #[cfg(feature = "cli")]
        Some(Action::Advise(args)) => advise::advise(&args),
        Some(Action::Experiment(args)) => compare::experiment(&args),
        Some(Action::Report(args)) => report::report(&args),
        Some(Action::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "stridelab", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
        Some(Action::Info(args)) => info::info(&args),
        #[cfg(feature = "gui")]
        None => {
            #[cfg(windows)]
            if cli.window.frames.is_none() {
                console::leave_own();
            }
            run::window(&cli.window)
        }
        #[cfg(not(feature = "gui"))]
        None => Err(Failure::Input("this build has no window; try `stridelab run --frames 100`".into())),
    }
}
