//! The `advise` command: a race of the user's program in several layouts, or the outline of a type.

use std::path::{Path, PathBuf};

use stridelab_advise::{Language, Outline, Race, Subject, seal};
use stridelab_report::output::Claims;
use stridelab_sim::settings::{Cache, Settings};

use super::Failure;
use super::args::AdviseArgs;
use super::compare::command_as_typed;
use super::output::{note, publish, save};
use super::progress::TerminalBar;
use crate::built_in::STRUCTS;

pub fn advise(args: &AdviseArgs) -> Result<(), Failure> {
    let name = &args.subject;
    match (Language::of(Path::new(name)), &args.record_type) {
        (_, Some(record_type)) => outline(args, record_type),
        (Some(_), None) => Err(Failure::Input(format!("{name} is source code; name its struct with --type"))),
        (None, None) => race(args, Subject::open(name, STRUCTS)?),
    }
}

fn race(args: &AdviseArgs, subject: Subject) -> Result<(), Failure> {
    let inputs = subject.files();
    let mut claims = Claims::new(inputs.iter().map(Path::new));
    let page = args.page.claim_among(&mut claims)?;
    let emitted = args.emit.as_deref().map(|path| claims.output(path)).transpose()?;
    if let Some(file) = emitted.as_ref().filter(|file| file.has_older_contents() && !seal::is_sealed(file.path())) {
        return Err(Failure::Input(format!(
            "--emit would replace {}, which it did not write or which has been edited since; choose another name",
            file.path().display()
        )));
    }
    let race = Race {
        subject,
        is_cold: args.cache.get() == Cache::Cold,
        duration: args.seconds,
        timeout: args.timeout,
        threads: args.threads.map(|threads| Settings::default().with(threads).threads.count()),
        is_confined: !args.unconfined,
        times_tiles: args.tiles,
        wanted: args.layout,
    };
    let advice = race.run(&args.memory.budget(), &mut TerminalBar::naming_phases())?;
    let published = publish(&advice, &advice.document(command_as_typed()), args.page.format.json, page);
    if let Some(file) = emitted {
        let text = seal::sealed(&advice.container(args.layout.unwrap_or(advice.favourite()))?);
        save(file, |out| out.write_all(text.as_bytes()))?;
    }
    published
}

fn outline(args: &AdviseArgs, record_type: &str) -> Result<(), Failure> {
    let sources = [&[PathBuf::from(&args.subject)], &args.more_sources[..]].concat();
    if let Some(other) = sources.iter().find(|it| Language::of(it).is_none()) {
        return Err(Failure::Input(format!("--type needs {}, not {}", Language::SOURCE_KINDS, other.display())));
    }
    let language = Language::of_all(&sources).filter(|&it| it != Language::Rust || sources.len() == 1);
    let language = language.ok_or(Failure::Input("for Rust, give only the crate's root or its Cargo.toml".into()))?;
    for source in &sources {
        source.metadata().map_err(|error| Failure::Input(format!("cannot read {}: {error}", source.display())))?;
    }
    let (inputs, flags) = (sources.iter().map(Path::new), args.flags.clone());
    let page = args.page.claim(inputs.clone())?;
    let outline = Outline::new(&sources, language, record_type, flags, !args.unconfined, &mut TerminalBar::new())?;
    publish(&outline, &outline.document(), args.page.format.json, page)?;
    let name = format!("{}.toml", outline.file_stem());
    if Path::new(&name).symlink_metadata().is_ok() {
        note(format_args!("{name} exists already, and was left as it is"));
        return Ok(());
    }
    let file = Claims::new(inputs).output(Path::new(&name))?;
    save(file, |out| out.write_all(outline.struct_file().as_bytes()))?;
    note(format_args!("{}, then run: stridelab advise {name}", outline.next_step()));
    Ok(())
}
