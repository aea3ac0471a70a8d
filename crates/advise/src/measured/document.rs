//! A measurement in words, tables and charts.

use stridelab_measure::Comparison;
use stridelab_report::units::{bytes, change, count, interval, names, speed, three_digits};
use stridelab_report::{Axes, Bar, Block, Chart, Document, Mark, Series, Table, comparison, palette};

use super::contest::MARGIN;
use super::mismatch::Mismatch;
use super::{Contest, Measurement, NO_FMA};
use crate::harness::{Language, Layout};

impl Measurement {
    pub fn document(&self, command: String) -> Document {
        let (contest, harness) = (&self.contest, &self.build.harness);
        let mut blocks = vec![Block::Finding(self.recommendation())];
        blocks.extend(Block::warnings(&self.warnings()));
        blocks.push(Block::Chart(contest.bars()));
        blocks.push(Block::Table(contest.totals()));
        for (stage, pass) in self.passes.iter().enumerate() {
            blocks.push(Block::Heading(format!("The pass {}", pass.name)));
            blocks.extend(pass.byte_maps(&harness.shape));
            let rows = contest.layouts.iter().enumerate().map(|(case, layout)| {
                let vectors = match pass.compiled[layout].vector_bits {
                    None => "unknown".to_owned(),
                    Some(0) => "no".to_owned(),
                    Some(bits) => format!("{bits} bits"),
                };
                [&[layout.to_string()][..], &contest.figures(case, stage), &[vectors]].concat()
            });
            blocks.push(Block::Table(Table::new(1, &[&["layout"][..], &FIGURES, &["vectorised"]].concat(), rows)));
        }
        blocks.extend(self.against_the_count());
        if contest.best != Layout::Aos {
            let (file, what) = match harness.program.language {
                Language::Rust => ("store.rs", "the lines that adopt stridelab's store in that layout"),
                _ => ("store.h", "the container that was timed, as one header with no dependency"),
            };
            let text = format!("Add `--emit {file}` to get {what}.");
            blocks.extend([Block::Heading(format!("To adopt {}", contest.best)), Block::Text(text)]);
        }
        blocks.extend(self.method().into_iter().chain(Block::how_to_repeat(command)));
        Document { title: format!("stridelab advise: {}", contest.comparison.subject), blocks }
    }

    fn recommendation(&self) -> String {
        let (contest, total) = (&self.contest, self.contest.comparison.total());
        if contest.differing.contains(&Layout::Aos) {
            return "No verdict: your passes do not give the same records twice.".into();
        }
        if !self.has_a_verdict() {
            return "No verdict: no other layout ends with the same records as your array.".into();
        }
        let best = contest.case_of(contest.best);
        let Some(ratio) = contest.ratio(best, total).filter(|_| best != 0) else {
            let percent = (MARGIN - 1.0) * 100.0;
            return format!("Keep your array: no other layout is clearly more than {percent:.0}% faster.");
        };
        let saved_ms = |stage| contest.time_ms(0, stage) - contest.time_ms(best, stage);
        let pass = &self.passes[(0..total).max_by(|&a, &b| saved_ms(a).total_cmp(&saved_ms(b))).unwrap_or(0)];
        let ties = match &contest.leaders[1..] {
            [] => String::new(),
            others => format!(" About as fast, but more work to adopt: {}.", names(others)),
        };
        format!(
            "Use `{}`: a frame of your passes is {} as in your array ({}× to {}×). `{}` gains most; it {}.{ties}",
            contest.best,
            speed(ratio.ratio),
            three_digits(1.0 / ratio.high),
            three_digits(1.0 / ratio.low),
            pass.name,
            pass.summary(&self.build.harness.shape)
        )
    }

    fn warnings(&self) -> Vec<String> {
        let (harness, mut warnings) = (&self.build.harness, Vec::new());
        let mut rest = Vec::from_iter(&self.mismatches);
        while let Some(&first) = rest.first() {
            warnings.push(Mismatch::message(&Vec::from_iter(rest.extract_if(.., |other| other.is_like(first)))));
        }
        warnings.extend(self.passes.iter().flat_map(|pass| pass.warnings(&harness.shape, harness.program.language)));
        if self.dropped_fma {
            warnings.push(format!(
                "At first the layouts ended with different records, as they do if the compiler fuses multiplications \
                and additions differently in each. So all were compiled again with `{NO_FMA}`. Put that in `flags` to save the second build."
            ));
        }
        // The worker's code is optimised whatever the build of this program is.
        let comparison = &self.contest.comparison;
        let machine_warnings = comparison.machine.warnings();
        warnings.extend(comparison.warnings.iter().filter(|&warning| !machine_warnings.contains(warning)).cloned());
        warnings
    }

    fn against_the_count(&self) -> Vec<Block> {
        let mut contests = Vec::from_iter(&self.other_counts);
        let is_largest = contests.last().is_some_and(|last| last.count < self.contest.count);
        let record_bytes = self.build.harness.shape.bytes;
        let caches = Vec::from_iter(self.contest.comparison.machine.details.iter().flat_map(|machine| &machine.caches));
        // A cold cache is comparable with the warm ones only if the records do not fit in it anyway.
        let is_in_memory = caches.iter().all(|cache| cache.bytes < (self.contest.count * record_bytes / 2) as u64);
        contests.extend((is_largest && is_in_memory).then_some(&self.contest));
        let left_out = self.left_out.clone().map(Block::Text);
        if contests.is_empty() {
            return Vec::from_iter(left_out);
        }
        let each_ns = |contest: &Contest, case| {
            contest
                .ratio(case, 0)
                .map(|_| contest.time_ms(case, contest.comparison.total()) * 1e6 / contest.count as f64)
        };
        let series = self.contest.layouts.iter().enumerate().map(|(case, layout)| {
            let points = contests.iter().filter_map(|it| Some([(it.count as f64).log2(), each_ns(it, case)?]));
            Series { name: layout.to_string(), color: palette::nth(case), points: points.collect() }
        });
        let marks = caches.iter().map(|cache| {
            Mark::new((cache.bytes as f64 / record_bytes as f64).log2(), format!("aos fills L{}", cache.level))
        });
        let title = "A frame's time per record, against the number of records";
        let chart = Chart::of_lines(title, Axes::Records, series.collect(), marks.collect());
        let rows = contests.iter().map(|contest| {
            let times =
                (0..contest.layouts.len()).map(|case| each_ns(contest, case).map_or("differs".into(), three_digits));
            let size = [count(contest.count as u64), bytes((contest.count * record_bytes) as u64)];
            size.into_iter().chain(times).chain([contest.best.to_string()]).collect()
        });
        let labels = self.contest.comparison.cases.iter().map(|case| &*case.label);
        let header = Vec::from_iter(["records", "in aos"].into_iter().chain(labels).chain(["best"]));
        let blocks = [
            Block::Heading("From L1 to memory".into()),
            Block::Text("A frame's time in ns per record. What fits a cache stays there from frame to frame.".into()),
            Block::Chart(chart),
            Block::Table(Table::new(0, &header, rows)),
        ];
        blocks.into_iter().chain(left_out).collect()
    }

    fn method(&self) -> [Block; 3] {
        let Comparison { rounds, frames, .. } = self.contest.comparison;
        let text = format!(
            "Each of {rounds} rounds ran every layout for {frames} frames, in shuffled order and from the same records. \
            A ratio is the median over rounds of a layout's time over that of your array; its interval assumes no \
            distribution. `vectorised` is the width of the widest vector arithmetic in the machine code."
        );
        let mut facts = comparison::facts(&self.contest.comparison);
        facts.extend([("compiler", Some(self.compiler.clone())), ("records", Some(count(self.contest.count as u64)))]);
        [Block::Heading("Method".into()), Block::Text(text), Block::facts(facts)]
    }
}

const FIGURES: [&str; 4] = ["ms", "ratio", "95% interval", "verdict"];

impl Contest {
    fn figures(&self, case: usize, stage: usize) -> [String; 4] {
        let time = three_digits(self.time_ms(case, stage));
        match self.ratio(case, stage) {
            None => [time, String::new(), String::new(), "differs".into()],
            Some(_) if case == 0 => [time, String::new(), String::new(), String::new()],
            Some(ratio) => [time, three_digits(ratio.ratio), interval(ratio), change(ratio)],
        }
    }

    fn totals(&self) -> Table {
        let rows = self.layouts.iter().zip(&self.comparison.cases).enumerate().map(|(index, (layout, case))| {
            let figures = self.figures(index, self.comparison.total());
            [&[layout.to_string(), layout.about().to_owned()][..], &figures, &[bytes(case.working_set_bytes)]].concat()
        });
        Table::new(2, &[&["layout", "which is"][..], &FIGURES, &["memory"]].concat(), rows)
    }

    /// Without the layouts whose results differ.
    fn bars(&self) -> Chart {
        let (total, time) = (self.comparison.total(), |case| self.time_ms(case, self.comparison.total()));
        let bar = |case: usize| Bar::plain(self.layouts[case], time(case));
        let others =
            (1..self.layouts.len()).filter_map(|case| Some(bar(case).against(time(0), self.ratio(case, total)?)));
        Chart::of_times("A frame of your passes, against your array", [bar(0)].into_iter().chain(others))
    }
}
