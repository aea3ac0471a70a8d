//! The commands that run interleaved rounds.

use std::path::Path;

use stridelab_input::toml_file::has_extension;
use stridelab_lab::command::CommandLine;
use stridelab_lab::compare::{self, Compare, Variant, spreadsheet};
use stridelab_lab::experiment::Experiment;
use stridelab_measure::Comparison;
use stridelab_report::output::OutputFile;
use stridelab_report::{Block, Document, Table};
use stridelab_sim::settings::Settings;

use super::Failure;
use super::args::{CompareArgs, ExperimentArgs, ResultArgs, Switches};
use super::output::{publish, save};
use super::progress::{TerminalBar, load};
use crate::built_in::{EXPERIMENTS, SCENES};
use crate::pictures::screen_if_named;

pub fn command_as_typed() -> String {
    CommandLine::new(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned())).finish()
}

pub fn compare(args: &CompareArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&Switches::default(), None)?;
    let base = Settings { cache: args.cache.get(), ..plan.settings };
    let variants = Variant::grid(&plan.scene, base, &args.vary).map_err(Failure::Input)?;
    if variants.len() < 2 {
        return Err(Failure::Input("a comparison needs two cases or more, as in --vary layout=aos,soa".into()));
    }
    let out = args.results.claim(plan.scene.files())?;
    let screen = args.drawing.screen(&Variant::settings_of(&variants), &plan.budget)?;
    let job =
        Compare { variants, frames: args.frames, stat: args.stat, duration: args.rounds.seconds, size: plan.size };
    let result = job.run(None, screen, &plan.budget, &mut TerminalBar::new())?;
    publish_comparison(&result, &result, &compare::document(&result, command_as_typed()), &args.results, out)
}

pub fn experiment(args: &ExperimentArgs) -> Result<(), Failure> {
    let Some(name) = &args.name else {
        let all: Vec<Experiment> = EXPERIMENTS
            .iter()
            .map(|file| Experiment::open(file.name, EXPERIMENTS, SCENES))
            .collect::<Result<_, _>>()?;
        let entries = all
            .iter()
            .map(|it| serde_json::json!({ "name": it.name, "question": it.question, "prediction": it.prediction }));
        let list = serde_json::json!({ "format": stridelab_measure::FORMAT, "experiments": Vec::from_iter(entries) });
        let table =
            Table::new(2, &["name", "question"], all.iter().map(|it| vec![it.name.clone(), it.question.clone()]));
        let document = Document { title: "stridelab experiments".into(), blocks: vec![Block::Table(table)] };
        if args.results.out.as_ref().is_some_and(|path| has_extension(path, "csv")) {
            return Err(Failure::Input("name an experiment to write its figures as CSV".into()));
        }
        return publish(&list, &document, args.results.format.json, args.results.claim([])?);
    };
    let budget = args.memory.budget();
    let experiment = load(&budget, |loading| Experiment::load(name, EXPERIMENTS, loading))?;
    let scenes = experiment.variants.iter().flat_map(|variant| variant.scene.files());
    let out = args.results.claim(scenes.chain([Path::new(name)]))?;
    let screen = screen_if_named(false, &Variant::settings_of(&experiment.variants), None, &budget)?;
    let results = experiment.run(args.rounds.seconds, screen, &budget, &mut TerminalBar::new())?;
    publish_comparison(
        &results,
        &results.comparison,
        &experiment.document(&results, command_as_typed()),
        &args.results,
        out,
    )
}

fn publish_comparison(
    result: &impl serde::Serialize,
    figures: &Comparison,
    document: &Document,
    args: &ResultArgs,
    mut out: Option<OutputFile>,
) -> Result<(), Failure> {
    let csv = out.take_if(|file| has_extension(file.path(), "csv"));
    let saved = csv.map_or(Ok(()), |file| save(file, |out| spreadsheet::write(figures, out)));
    publish(result, document, args.format.json, out).and(saved)
}
