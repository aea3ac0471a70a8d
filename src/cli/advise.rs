//! The `advise` command: an estimate, a measurement of the user's code, or the outline of a type.

use std::path::Path;

use stridelab_advise::estimate::{Advise, Struct};
use stridelab_advise::harness::Language;
use stridelab_advise::measured::{Measure, Outline, SOURCE_KINDS, SourceFile};
use stridelab_advise::{Subject, seal};
use stridelab_report::output::Claims;
use stridelab_sim::settings::Settings;

use super::Failure;
use super::args::AdviseArgs;
use super::compare::command_as_typed;
use super::output::{note, publish, save};
use super::progress::TerminalBar;
use crate::built_in::STRUCTS;

pub fn advise(args: &AdviseArgs) -> Result<(), Failure> {
    let name = &args.subject;
    match (Language::of(Path::new(name)), &args.record_type) {
        (Some(language), Some(record_type)) => outline(args, language, record_type),
        (Some(_), None) => Err(Failure::Input(format!("{name} is source code; name its struct with --type"))),
        (None, Some(_)) => Err(Failure::Input(format!("--type needs {SOURCE_KINDS}, not {name}"))),
        (None, None) => match Subject::open(name, STRUCTS)? {
            Subject::Fields(subject) => estimate(args, subject),
            Subject::Source(subject) => measure(args, subject),
        },
    }
}

fn estimate(args: &AdviseArgs, subject: Struct) -> Result<(), Failure> {
    if args.emit.is_some() {
        return Err(Failure::Input(
            "--emit needs a struct file that names `source`; an estimate times no container".into(),
        ));
    }
    let page = args.page.claim([Path::new(&args.subject)])?;
    let threads = Settings::default().with(args.threads).threads;
    let job = Advise { subject, threads, cache: args.cache.get(), duration: args.rounds.seconds };
    let advice = job.run(&args.memory.budget(), &mut TerminalBar::new())?;
    publish(&advice, &advice.document(&job.subject, command_as_typed()), args.page.format.json, page)
}

fn measure(args: &AdviseArgs, subject: SourceFile) -> Result<(), Failure> {
    if Settings::default().with(args.threads).threads.count() > 1 {
        return Err(Failure::Input(
            "your own code runs on one thread, since it may not be safe on more; drop --threads".into(),
        ));
    }
    let source = subject.program.source_path();
    let mut claims = Claims::new([Path::new(&args.subject), &source]);
    let page = args.page.claim_among(&mut claims)?;
    let emitted = args.emit.as_deref().map(|path| claims.output(path)).transpose()?;
    if let Some(file) = emitted.as_ref().filter(|file| file.has_older_contents() && !seal::is_sealed(file.path())) {
        return Err(Failure::Input(format!(
            "--emit would replace {}, which it did not write or which has been edited since; choose another name",
            file.path().display()
        )));
    }
    let worker =
        std::env::current_exe().map_err(|error| Failure::Other(format!("cannot find this program: {error}")))?;
    let job =
        Measure { subject, cache: args.cache.get(), duration: args.rounds.seconds, time_limit: args.timeout, worker };
    let measurement = job.run(&args.memory.budget(), &mut TerminalBar::new())?;
    let published = publish(&measurement, &measurement.document(command_as_typed()), args.page.format.json, page);
    if !measurement.has_a_verdict() {
        return published.and(Err(Failure::Other(
            "there is no verdict, since the layouts do not end with the same records".into(),
        )));
    }
    if let Some(file) = emitted {
        let text = seal::sealed(&measurement.adoption()?);
        save(file, |out| out.write_all(text.as_bytes()))?;
    }
    published
}

fn outline(args: &AdviseArgs, language: Language, record_type: &str) -> Result<(), Failure> {
    let source = Path::new(&args.subject);
    source.metadata().map_err(|error| Failure::Input(format!("cannot read {}: {error}", source.display())))?;
    let page = args.page.claim([source])?;
    let outline = Outline::new(source, language, record_type, args.flags.clone(), &mut TerminalBar::new())?;
    publish(&outline, &outline.document(), args.page.format.json, page)?;
    let name = format!("{}.toml", outline.file_stem());
    if Path::new(&name).symlink_metadata().is_ok() {
        note(format_args!("{name} exists already, and was left as it is"));
        return Ok(());
    }
    let file = Claims::new([source]).output(Path::new(&name))?;
    save(file, |out| out.write_all(outline.struct_file().as_bytes()))?;
    note(format_args!("Fill in its `setup` and `code`, then run: stridelab advise {name}"));
    Ok(())
}
