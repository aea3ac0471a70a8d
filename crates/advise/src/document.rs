//! What `advise` says.

use std::collections::BTreeSet;

use stridelab_measure::{Case, Ratio};
use stridelab_report::comparison::{bars, facts};
use stridelab_report::units::{count, counted, interval, ms, names, three_digits};
use stridelab_report::{Block, ByteKind, ByteMap, ByteSpan, Document, Table};

use crate::arrangement::Candidate;
use crate::backend::Remark;
use crate::choice::MARGIN;
use crate::race::Advice;
use crate::stretch::Stretch;
use crate::subject::Work;

const MAX_REMARKS: usize = 40;

pub fn remark_table(title: &str, remarks: &BTreeSet<Remark>) -> Block {
    let rows = remarks.iter().take(MAX_REMARKS).map(|it| vec![it.line.to_string(), it.text.to_owned()]);
    let rest =
        remarks.len().checked_sub(MAX_REMARKS + 1).map(|more| vec!["…".to_owned(), format!("and {} more", more + 1)]);
    Block::Table(Table::new(2, &["line", title], rows.chain(rest)))
}

fn speed_up(ratio: Ratio) -> Ratio {
    Ratio { ratio: 1.0 / ratio.ratio, low: 1.0 / ratio.high, high: 1.0 / ratio.low, ..ratio }
}

impl Advice {
    fn layouts(&self) -> impl Iterator<Item = (Candidate, &Case)> {
        self.arrangements.iter().map(|arrangement| arrangement.candidate).zip(&self.comparison.cases)
    }

    /// The best layout, or if there is none, the one with the least median.
    pub fn favourite(&self) -> Candidate {
        let ratio = |case: &Case| case.total().ratio.map_or(1.0, |it| it.ratio);
        self.best
            .or(self.layouts().min_by(|a, b| ratio(a.1).total_cmp(&ratio(b.1))).map(|it| it.0))
            .unwrap_or(Candidate::Aos)
    }

    fn finding(&self) -> String {
        let (favourite, total) = (self.favourite(), self.comparison.total());
        let (_, case) = self.layouts().find(|&(layout, _)| layout == favourite).expect("it took part");
        let work = match &self.passes[..] {
            [only] => format!("`{}`", only.name),
            _ => "a frame".into(),
        };
        let gain = case
            .total()
            .ratio
            .filter(|_| favourite != Candidate::Aos)
            .map(speed_up)
            .map(|it| format!("{work} is {}× as fast as in your array ({})", three_digits(it.ratio), interval(it)));
        match (self.best, gain) {
            (Some(best), Some(gain)) => {
                let time = |case: &Case, stage: usize| case.stages[stage].finding.as_ref().map_or(0.0, |it| it.stat_ms);
                let saved = |&stage: &usize| time(&self.comparison.cases[0], stage) - time(case, stage);
                let most = &self.passes[(0..total).max_by(|a, b| saved(a).total_cmp(&saved(b))).unwrap_or(0)];
                let used = self
                    .survey
                    .shape
                    .members
                    .iter()
                    .filter(|it| most.uses.contains(&it.name))
                    .map(|it| it.bytes)
                    .sum::<usize>();
                let who = if total > 1 { format!("`{}` gains most; it", most.name) } else { "It".into() };
                let vectorises = most.vectorised.contains(&best) && !most.vectorised.contains(&Candidate::Aos);
                let and = if vectorises { ", and vectorises there" } else { "" };
                format!(
                    "Use `{best}`: {gain}. {who} uses {used} of each record's {} bytes{and}.",
                    self.survey.shape.bytes
                )
            }
            (Some(_), None) => {
                format!(
                    "Keep your array: no layout that was timed makes {work} even {:.0}% faster.",
                    100.0 * (MARGIN - 1.0)
                )
            }
            (None, _) => format!("The result is undecided: {}.", self.doubt.unwrap_or_default()),
        }
    }

    /// Which calls were timed, and how they stand to the rest of the run.
    fn scope(&self) -> Option<String> {
        let Work::Program(_) = self.subject.work else { return None };
        let Stretch { skip, probed_frames, probed_records, was_cut_short, is_growing, .. } = self.stretch;
        let calls = match [skip + 1, skip + self.comparison.frames].map(|it| count(it as u64)) {
            [first, last] if first == last => format!("call {first}"),
            [first, last] => format!("calls {first} to {last}"),
        };
        let timed = format!(
            "Timed: {calls} of `{}`{}, on up to {}.",
            self.first_stage,
            if self.passes.len() > 1 { ", and the rest of each such frame" } else { "" },
            counted(self.count, "record")
        );
        let (frames, most) = (counted(probed_frames as u64, "frame"), count(probed_records));
        let probed = format!(
            "A first run {} after {frames}, in which the array held at most {most}",
            if was_cut_short { "was stopped" } else { "ended" }
        );
        let growth = if is_growing { "the count was still growing" } else { "the count was not growing by then" };
        Some(format!(
            "{timed} {probed}; {growth}.{}",
            if was_cut_short { " The key `skip` times later frames." } else { "" }
        ))
    }

    fn times(&self) -> Table {
        let stages = Vec::from_iter(
            self.comparison.stages().filter(|&it| self.passes.len() > 1 || it == self.comparison.total()),
        );
        let rows = self.layouts().map(|(layout, case)| {
            let times = stages.iter().map(|&it| case.stages[it].finding.as_ref().map(|it| three_digits(it.stat_ms)));
            let gain = case.total().ratio.filter(|_| layout != Candidate::Aos).map(speed_up);
            let gain = [gain.map(|it| three_digits(it.ratio) + "×"), gain.map(interval)];
            [Some(layout.to_string())].into_iter().chain(times).chain(gain).map(Option::unwrap_or_default).collect()
        });
        let titles = stages.iter().map(|&stage| self.comparison.stage_name(stage));
        Table::new(1, &Vec::from_iter(["ms"].into_iter().chain(titles).chain(["as fast", "95% interval"])), rows)
    }

    fn stage(&self, stage: usize) -> [Block; 3] {
        let (facts, shape) = (&self.passes[stage], &self.survey.shape);
        let spans = shape.members.iter().map(|member| {
            let kind = if facts.uses.contains(&member.name) { ByteKind::Used } else { ByteKind::Unused };
            ByteSpan { label: member.name.clone(), bytes: member.span(), kind }
        });
        let mut text = match &facts.uses[..] {
            [] => "It names no field of the array's records.".to_owned(),
            uses => format!("It uses {}.", names(uses)),
        };
        text += &match &facts.vectorised[..] {
            [] => " The compiler vectorised no loop of it, in any layout.".to_owned(),
            layouts => format!(" The compiler vectorised a loop of it in {}.", names(layouts)),
        };
        if let Work::Model(model) = &self.subject.work {
            text.extend(
                model
                    .passes
                    .get(stage)
                    .and_then(|it| it.measured_ms)
                    .map(|time| format!(" You measured {}.", ms(time))),
            );
        }
        [
            Block::Heading(facts.name.clone()),
            Block::Text(text),
            Block::Bytes(ByteMap::new(shape.bytes, spans.collect(), &shape.holes())),
        ]
    }

    pub fn document(&self, command: String) -> Document {
        let (comparison, survey) = (&self.comparison, &self.survey);
        let mut blocks = vec![Block::Finding(self.finding())];
        if let [best, others @ ..] = &self.leaders[..] {
            let mut text = format!("`{best}` is {}.", best.about());
            text.extend(
                (!others.is_empty()).then(|| format!(" It is within 5% of {}, and easier to adopt.", names(others))),
            );
            let time = |layout| self.layouts().find(|it| it.0 == layout).map_or(0.0, |it| it.1.total().stat_ms);
            let unclear = Vec::from_iter(
                self.layouts().map(|it| it.0).filter(|&it| time(it) < time(*best) && !others.contains(&it)),
            );
            text.extend(
                (!unclear.is_empty()).then(|| {
                    format!(" The time of {} is shorter, but too uncertain to lead your array.", names(unclear))
                }),
            );
            blocks.push(Block::Text(text));
        }
        blocks.extend(self.scope().map(Block::Text));
        blocks.extend(Block::warnings(&comparison.warnings).chain(
            survey.remarks.obstacle.map(|it| Block::Warning(format!("No container can be handed over: {it}."))),
        ));
        blocks
            .extend([Block::Chart(bars(comparison, comparison.total(), "A whole frame")), Block::Table(self.times())]);
        blocks.extend((0..self.passes.len()).flat_map(|stage| self.stage(stage)));
        if !survey.remarks.caveats.is_empty() {
            blocks.extend([
                Block::Heading("Where a rewrite by hand may differ".into()),
                remark_table("here", &survey.remarks.caveats),
            ]);
        }
        if !survey.remarks.changes.is_empty() && self.favourite() != Candidate::Aos {
            blocks.extend([
                Block::Heading("To adopt the container that --emit writes".into()),
                remark_table("change", &survey.remarks.changes),
            ]);
        }
        let method = format!(
            "Each of {} rounds ran the program in every layout, in shuffled order, for {} on up to {}. A time \
            is the median over rounds of a run's mean, after each round's pace is divided out. Except where a warning says otherwise, each run had to \
            leave the same values in the used fields, and the same output, as your array.",
            comparison.rounds,
            counted(comparison.frames as u64, "frame"),
            counted(self.count, "record")
        );
        let facts = facts(comparison).into_iter().chain([("compiler", Some(survey.compiler.clone()))]);
        blocks.extend([Block::Heading("Method".into()), Block::Text(method), Block::facts(facts)]);
        blocks.extend(Block::how_to_repeat(command));
        Document { title: format!("stridelab advise: {}", self.subject.name), blocks }
    }
}
