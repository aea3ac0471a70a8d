//! `stridelab report`: on recordings, with their check against a baseline, or on a class.

use std::path::Path;

use serde::Serialize;
use stridelab_lab::class::Class;
use stridelab_lab::recording::document::{self, Named};
use stridelab_lab::recording::{Summary, Timings, other_work};
use stridelab_measure::FORMAT;
use stridelab_report::Block;
use stridelab_report::units::ms;

use super::Failure;
use super::args::ReportArgs;
use super::output::publish;
use super::values::Tolerance;

#[derive(Serialize)]
struct Check<'a> {
    recording: &'a str,
    stage: &'static str,
    baseline_ms: f64,
    p50_ms: f64,
    allowed_percent: f64,
    passed: bool,
}

impl<'a> Check<'a> {
    fn new(baseline: &Named, named: &'a Named, Tolerance { timer, percent }: Tolerance) -> Result<Self, Failure> {
        let [baseline_ms, p50_ms] = [baseline, named].map(|named| {
            let missing = || Failure::Input(format!("{} has no times of `{}` to check", named.name, timer.name()));
            named.p50_ms(timer).ok_or_else(missing)
        });
        let (baseline_ms, p50_ms) = (baseline_ms?, p50_ms?);
        if let Some(difference) = other_work(baseline, named, timer) {
            return Err(Failure::Input(format!(
                "{} cannot be checked against {}: {difference}",
                named.name, baseline.name
            )));
        }
        // Times are whole nanoseconds, so half of one only absorbs rounding.
        let passed = p50_ms <= baseline_ms * (1.0 + percent / 100.0) + 5e-7;
        Ok(Self { recording: &named.name, stage: timer.name(), baseline_ms, p50_ms, allowed_percent: percent, passed })
    }

    fn sentence(&self) -> String {
        let Self { recording, stage, allowed_percent, .. } = self;
        let (now, was, outcome) = (ms(self.p50_ms), ms(self.baseline_ms), if self.passed { "within" } else { "past" });
        format!(
            "`{stage}` in `{recording}` took {now} against the baseline's {was}: {outcome} the {allowed_percent}% allowed."
        )
    }
}

#[derive(Serialize)]
struct Several<'a> {
    format: u32,
    interleaved: bool,
    recordings: Vec<RecordingJson<'a>>,
    checks: &'a [Check<'a>],
}

#[derive(Serialize)]
struct RecordingJson<'a> {
    file: &'a str,
    #[serde(flatten)]
    summary: &'a Summary,
    /// Of medians, over the first recording's.
    ratios: Timings<f64>,
}

fn report_on_class(folder: &Path, args: &ReportArgs) -> Result<(), Failure> {
    let refusal = |reason: String| Failure::Input(format!("{}: {reason}", folder.display()));
    if args.recordings.len() > 1 || args.baseline.is_some() {
        return Err(refusal("a folder of a class's pages is reported alone, without recordings or a baseline".into()));
    }
    let class = Class::read(folder).map_err(|error| refusal(error.to_string()))?;
    if class.pages.is_empty() {
        let reasons = String::from_iter(class.skipped.iter().map(|it| format!("\n  {}: {}", it.file, it.reason)));
        return Err(refusal(format!("this folder has no page that a student saved with “Hand in”{reasons}")));
    }
    let page = args.page.claim(class.pages.iter().map(|page| &*page.path))?;
    publish(&class, &class.document(), args.page.format.json, page)
}

pub fn report(args: &ReportArgs) -> Result<(), Failure> {
    if let Some(folder) = args.recordings.iter().find(|path| path.is_dir()) {
        return report_on_class(folder, args);
    }
    let paths = args.baseline.iter().chain(&args.recordings);
    let page = args.page.claim(paths.clone().map(AsRef::as_ref))?;
    if let Some(page) = args.recordings.iter().find(|path| stridelab_input::toml_file::has_extension(path, "html")) {
        return Err(Failure::Input(format!(
            "{} is a page; to report on a class, name the folder of its pages",
            page.display()
        )));
    }
    let all: Vec<Named> = paths.map(|path| Named::read(path, path.display().to_string())).collect::<Result<_, _>>()?;
    let checks =
        all[1..].iter().flat_map(|named| args.fail_slower.iter().map(|&limit| Check::new(&all[0], named, limit)));
    let checks: Vec<Check> = checks.collect::<Result<_, _>>()?;
    let mut document = document::document(&all);
    document.blocks.splice(1..1, checks.iter().map(|check| Block::Text(check.sentence())));
    if let [only] = &all[..] {
        return publish(&only.summary, &document, args.page.format.json, page);
    }
    let entries = all.iter().map(|named| RecordingJson {
        file: &named.name,
        summary: &named.summary,
        ratios: Timings::of(|timer| {
            Some(named.p50_ms(timer)? / all[0].p50_ms(timer)?).filter(|ratio| ratio.is_finite())
        }),
    });
    let result = Several { format: FORMAT, interleaved: false, recordings: entries.collect(), checks: &checks };
    publish(&result, &document, args.page.format.json, page)?;
    let failures: Vec<String> = checks.iter().filter(|check| !check.passed).map(Check::sentence).collect();
    if failures.is_empty() { Ok(()) } else { Err(Failure::Slower(failures.join("\n"))) }
}
