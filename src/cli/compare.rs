//! The commands that run interleaved rounds.

use super::Failure;
use super::args::{CompareArgs, Switches};
use super::output::publish;
use super::progress::Bar;
use crate::compare::{Compare, Variant};
use crate::report::command::CommandLine;
use crate::report::comparison;
use crate::settings::Settings;

fn command_as_typed() -> String {
    CommandLine::new(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned())).finish()
}

pub fn compare(args: &CompareArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&Switches::default(), None)?;
    let base = Settings { cache: args.rounds.cache(), ..plan.settings };
    let variants = Variant::grid(&plan.scene, base, &args.vary).map_err(Failure::Input)?;
    if variants.len() < 2 {
        return Err(Failure::Input("a comparison needs two cases or more, as in --vary layout=aos,soa".into()));
    }
    let page = args.page.prepare()?;
    let job =
        Compare { variants, frames: args.frames, stat: args.stat, duration: args.rounds.seconds, size: plan.size };
    let result = job.run(None, &plan.budget, &mut Bar::new())?;
    publish(&result, &comparison::document(&result, command_as_typed()), args.page.format.json, page)
}
