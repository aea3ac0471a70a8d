//! The advice in words, tables and bars.

use stridelab_measure::{Ratio, Stat};
use stridelab_report::units::{bytes, count, interval, ms, names, speed, three_digits};
use stridelab_report::{Block, Chart, Document, Table, comparison};
use stridelab_sim::settings::Key;
use stridelab_simd::Isa;
use stridelab_store::Layout;

use super::file::{PassModel, Struct};
use super::{Advice, Candidate, Contest, KNOWN_ERROR, LeftOut};

const LIMITS: &str = "A pass here is a model of your code: it touches the fields that you listed and does that much \
    arithmetic. It stops holding where time goes elsewhere: mispredicted branches, calls, pointers that lead out of the \
    record, division and square roots, or data that an earlier system left in the cache. Passes through handles run on \
    one thread and one lane. The model is interpreted, which adds time of its own: trust its ratios more than its \
    milliseconds.";
const ONLY_AN_ESTIMATE: &str = "This is a quick estimate from a model of your passes, and its ratios can be off by almost \
    half. To measure your own code instead, start with `stridelab advise FILE --type NAME`.";
const IN_CACHE: &str = "With a warm cache, the model's own overhead can outweigh the memory traffic of a small count, \
    and it may rank close layouts wrongly.";

impl Advice {
    pub fn document(&self, subject: &Struct, command: String) -> Document {
        let contest = &self.contest;
        let mut blocks = vec![Block::Finding(contest.recommendation(subject)), Block::Text(ONLY_AN_ESTIMATE.into())];
        blocks.extend(Block::warnings(&contest.comparison.warnings));
        let is_warm = contest.comparison.cases[0].settings.get(Key::Cache) == Some("warm");
        blocks.extend(is_warm.then(|| Block::Warning(IN_CACHE.into())));
        blocks.extend([Block::Chart(contest.bars()), Block::Table(contest.totals())]);
        if self.reordered_bytes < self.record_bytes {
            let order: Vec<&str> = subject.reordered().into_iter().map(|field| &*field.name).collect();
            let (now, least, order) = (self.record_bytes, self.reordered_bytes, order.join(", "));
            blocks.push(Block::Text(format!(
                "Padding makes the struct {now} bytes. In this order it has {least}: `{order}`."
            )));
        }
        blocks.extend([Block::Heading("Pass by pass".into()), Block::Table(contest.passes())]);
        blocks.extend(subject.passes.iter().enumerate().filter_map(|(stage, pass)| {
            let estimate = contest.comparison.cases[0].stages[stage].finding.as_ref()?.stat_ms;
            let (measured, estimate) = (ms(pass.measured_ms?), ms(estimate));
            Some(Block::Text(format!(
                "You measured {measured} for `{}`; the estimate for scalar `aos` is {estimate}.",
                pass.name
            )))
        }));
        blocks.extend([Block::Heading("At other counts".into()), Block::Table(self.counts())]);
        blocks.extend(self.left_out.map(|reason| match reason {
            LeftOut::Memory => Block::Text("The memory budget does not hold ten times the count.".into()),
            LeftOut::Time(needed) => Block::Text(format!(
                "Ten times the count was left out, since it would take about {:.0} s. `--seconds {:.0}` includes it.",
                needed.as_secs_f64(),
                (5.0 * needed.as_secs_f64()).ceil()
            )),
        }));
        let declarations = [Block::Code(self.rust.clone()), Block::Code(self.c.clone())];
        blocks.extend([Block::Heading(format!("{} in Rust and in C", contest.best))].into_iter().chain(declarations));
        blocks.extend(comparison::method(&contest.comparison).into_iter().chain([Block::Text(LIMITS.into())]));
        blocks.extend(Block::how_to_repeat(command));
        Document { title: format!("stridelab advise: {}", subject.name), blocks }
    }

    fn counts(&self) -> Table {
        let mut contests: Vec<&Contest> = self.other_counts.iter().chain([&self.contest]).collect();
        contests.sort_by_key(|contest| contest.count);
        let rows = contests.into_iter().map(|contest| {
            let winners = contest.winners().map(|winner| match contest.ratio(winner, contest.comparison.total()) {
                Some(ratio) if winner != contest.candidates[0] => format!("{}, {}", winner.layout, speed(ratio.ratio)),
                _ => winner.layout.to_string(),
            });
            [&[count(contest.count as u64), bytes(contest.comparison.cases[0].working_set_bytes)][..], &winners]
                .concat()
        });
        Table::new(0, &["records", "in aos", "best by storage alone", "best with SIMD"], rows)
    }
}

impl PassModel {
    fn character(&self, subject: &Struct) -> String {
        let used = subject.fields.iter().zip(&self.uses).filter(|(_, usage)| usage.is_some());
        let (used_bytes, all_bytes) = (used.map(|(field, _)| field.bytes()).sum::<usize>(), subject.record_bytes());
        let what = match self.uses.contains(&None) {
            true => format!("{used_bytes} of each record's {all_bytes} bytes"),
            false => "whole records".to_owned(),
        };
        let (verb, way) = if self.at_random { ("reads", " at random") } else { ("sweeps", "") };
        let work =
            if self.work > used_bytes { format!(", with {} operations on each", self.work) } else { String::new() };
        format!("`{}` {verb} {what}{way}{work}", self.name)
    }
}

impl Contest {
    /// With scalar code, and with SIMD.
    fn winners(&self) -> [Candidate; 2] {
        [
            Candidate { layout: self.best_scalar, ..self.candidates[0] },
            Candidate { layout: self.best, isa: Isa::best() },
        ]
    }

    /// Over scalar `aos`.
    fn ratio(&self, candidate: Candidate, stage: usize) -> Option<Ratio> {
        self.comparison.laps.ratio(self.case_of(candidate.layout, candidate.isa), 0, &[stage], Stat::P50)
    }

    fn time_ms(&self, candidate: Candidate, stage: usize) -> f64 {
        let case = &self.comparison.cases[self.case_of(candidate.layout, candidate.isa)];
        case.stages[stage].finding.as_ref().map_or(0.0, |finding| finding.stat_ms)
    }

    fn recommendation(&self, subject: &Struct) -> String {
        let ([alone, best], total) = (self.winners(), self.comparison.total());
        let gain = |candidate| self.ratio(candidate, total).map_or("no faster".into(), |ratio| speed(ratio.ratio));
        // The stage in which `winner` is furthest ahead of `loser`.
        let reason = |winner: Candidate, loser: Layout| {
            let lead = |&stage: &usize| {
                self.time_ms(Candidate { layout: loser, ..winner }, stage) - self.time_ms(winner, stage)
            };
            let stage = (0..total).max_by(|a, b| lead(a).total_cmp(&lead(b))).filter(|stage| lead(stage) > 0.0);
            let describe = |stage| {
                subject
                    .passes
                    .get(stage)
                    .map_or("the churn writes whole records at random".into(), |pass: &PassModel| {
                        pass.character(subject)
                    })
            };
            stage.map_or(String::new(), |stage| format!(": {}", describe(stage)))
        };
        let choice = |winner: Candidate| match &self.leaders(winner.isa)[..] {
            [only] => format!("`{only}`"),
            tied => format!(
                "`{}`, the easiest to adopt of {}, which the model cannot tell apart",
                winner.layout,
                names(tied)
            ),
        };
        let by_storage = match alone.layout {
            Layout::Aos => {
                format!("With scalar code, no layout beats `aos` by more than the model's error of {KNOWN_ERROR}×.")
            }
            layout => format!("By storage alone, `{layout}` is {}.", gain(alone)),
        };
        match best.layout {
            Layout::Aos if alone.layout == Layout::Aos => format!(
                "Estimate: no reason to leave AoS{}. With or without SIMD, no layout beats it by more than the model's \
                error of {KNOWN_ERROR}×.",
                reason(best, Layout::Soa)
            ),
            Layout::Aos => format!("Estimate: keep AoS if you write SIMD, which makes it {}. {by_storage}", gain(best)),
            _ => format!(
                "Estimate: use {}{}. With SIMD a frame is {} as in scalar `aos`. {by_storage}",
                choice(best),
                reason(best, Layout::Aos),
                gain(best)
            ),
        }
    }

    fn bars(&self) -> Chart {
        comparison::bars(&self.comparison, self.comparison.total(), "A frame of the model, against scalar aos")
    }

    /// The time of a stage with scalar code and with SIMD, each with its ratio to scalar `aos`.
    fn gains(&self, layout: Layout, stage: usize) -> Vec<String> {
        let cells = self.winners().map(|winner| Candidate { layout, ..winner }).map(|candidate| {
            let ratio = self.ratio(candidate, stage).filter(|_| candidate != self.candidates[0]);
            let ratio = ratio.map(|ratio| format!("{} ({})", three_digits(ratio.ratio), interval(ratio)));
            [three_digits(self.time_ms(candidate, stage)), ratio.unwrap_or_default()]
        });
        cells.concat()
    }

    fn layouts(&self) -> impl Iterator<Item = (Layout, &stridelab_measure::Case)> {
        let scalar = self.candidates.iter().take_while(|candidate| candidate.isa == self.candidates[0].isa);
        scalar.map(|candidate| candidate.layout).zip(&self.comparison.cases)
    }

    fn totals(&self) -> Table {
        let rows = self.layouts().map(|(layout, case)| {
            [vec![layout.to_string()], self.gains(layout, self.comparison.total()), vec![bytes(case.working_set_bytes)]]
                .concat()
        });
        Table::new(1, &[&["a frame"][..], &GAINS, &["memory"]].concat(), rows)
    }

    fn passes(&self) -> Table {
        let rows = self.comparison.stages().filter(|&stage| stage != self.comparison.total()).flat_map(|stage| {
            let mut name = self.comparison.stage_name(stage).to_owned();
            self.layouts().map(move |(layout, case)| {
                let traffic = case.stages[stage].finding.as_ref().and_then(|finding| finding.traffic);
                let fetched = traffic.map(|traffic| bytes(traffic.touched_bytes)).unwrap_or_default();
                [vec![std::mem::take(&mut name), layout.to_string()], self.gains(layout, stage), vec![fetched]].concat()
            })
        });
        Table::new(2, &[&["pass", "layout"][..], &GAINS, &["fetches"]].concat(), rows)
    }
}

const GAINS: [&str; 4] = ["scalar ms", "storage alone (95%)", "SIMD ms", "with SIMD (95%)"];
