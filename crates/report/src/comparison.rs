//! What an interleaved comparison shows.

use stridelab_measure::{CaseSettings, Comparison, Ratio, Traffic};

use crate::units::{bytes, count_range, counted, interval, ms, three_digits, time_digits, traffic_cells};
use crate::{Bar, Block, Chart, Table};

/// A stage that takes less of a frame than this, in every case, is not charted.
const MIN_CHARTED_SHARE: f64 = 0.01;
/// Gaps that cost less than this are not worth a paragraph.
const MIN_COST_OF_GAPS: f64 = 1.25;
/// Shares of a time that differ by less than this are within the error of the bandwidth's measurement.
const SLACK: f64 = 0.15;

/// The stages that take enough of a frame to be worth a chart.
pub fn large_stages(comparison: &Comparison) -> impl Iterator<Item = usize> {
    (0..comparison.total()).filter(|&stage| {
        comparison.findings(stage).any(|(case, found)| found.stat_ms >= MIN_CHARTED_SHARE * case.total().stat_ms)
    })
}

/// Each case's time in a stage, against the first case's.
pub fn bars(comparison: &Comparison, stage: usize, title: &str) -> Chart {
    let base = comparison.cases[0].stages[stage].finding.as_ref();
    let bars = comparison.findings(stage).map(|(case, found)| {
        let bar = Bar::plain(&case.label, found.stat_ms);
        match base.filter(|&base| !std::ptr::eq(base, found)).zip(found.ratio) {
            Some((base, ratio)) => bar.against(base.stat_ms, ratio),
            None => bar,
        }
    });
    Chart::of_times(title, bars)
}

/// A row for each of these stages in each case.
pub fn table(comparison: &Comparison, stages: impl Iterator<Item = usize>) -> Table {
    let rows = stages.flat_map(|stage| {
        let mut name = comparison.stage_name(stage).to_owned();
        comparison.findings(stage).map(move |(case, found)| {
            let ratio = found.ratio.filter(|_| !std::ptr::eq(case, &comparison.cases[0]));
            let ratio = ratio.map(|ratio| [three_digits(ratio.ratio), interval(ratio), ratio.verdict.to_string()]);
            let labels = [std::mem::take(&mut name), case.label.clone(), time_digits(found.stat_ms)];
            [labels, ratio.unwrap_or_default(), traffic_cells(found.traffic.as_ref())].concat()
        })
    });
    let time = format!("{} ms", comparison.stat);
    Table::new(2, &["stage", "case", &time, "ratio", "95% interval", "verdict", "touches", "GB/s", "of limit"], rows)
}

/// Why the same bytes cost more in one case than in another, if some sweep in these stages pays for gaps.
pub fn gaps(comparison: &Comparison, stages: impl Iterator<Item = usize>) -> Option<Block> {
    let sweeps = stages.flat_map(|stage| {
        comparison.findings(stage).filter_map(move |(case, found)| Some((stage, case, found.stat_ms, found.traffic?)))
    });
    let (stage, case, _, traffic) =
        sweeps.filter(|(.., traffic)| traffic.cost_of_gaps >= MIN_COST_OF_GAPS).max_by(|a, b| a.2.total_cmp(&b.2))?;
    Some(Block::Text(format!(
        "`{}` in `{}` uses some cache lines of each tile and skips the others. A bare loop with such gaps is slower on \
         this machine too, as a CPU may fetch skipped lines unasked. So these bytes need {:.1}× the time of as many in \
         a row, and `of limit` allows for that.",
        comparison.stage_name(stage),
        case.label,
        traffic.cost_of_gaps
    )))
}

/// Why an unclear ratio that is not level decides nothing.
pub fn doubt(comparison: &Comparison, ratio: Ratio) -> String {
    if comparison.rounds < Ratio::MIN_ROUNDS {
        return format!("That cannot be decided in {}.", counted(comparison.rounds as u64, "round"));
    }
    format!("The machine was too busy or unsteady to decide: the 95% interval runs from {}.", interval(ratio))
}

/// What must end a clause that quotes a ratio, so that it stays true when it is quoted alone.
pub fn qualifier(comparison: &Comparison) -> &'static str {
    if comparison.was_busy { " on a busy machine" } else { "" }
}

/// How much of the difference between two cases in a stage is the time that main memory needs for their bytes, by the
/// measured bandwidth, and how much is left. `None` if the stage's bytes are not known.
pub fn cause(comparison: &Comparison, stage: usize, cases: [usize; 2]) -> Option<String> {
    let sweep = |case: usize| {
        let (case, found) = (&comparison.cases[case], comparison.cases[case].stages[stage].finding.as_ref()?);
        Some((&case.label, found.stat_ms, found.traffic?))
    };
    let mut sweeps = [sweep(cases[0])?, sweep(cases[1])?];
    sweeps.sort_by(|a, b| a.1.total_cmp(&b.1));
    let [(name, fast_ms, fast), (_, slow_ms, slow)] = sweeps;
    let weight = |traffic: Traffic| traffic.touched_bytes as f64 * traffic.cost_of_gaps;
    let spared = 1.0 - weight(fast) / weight(slow).max(1.0);
    let has_fewer_bytes = (fast.touched_bytes as f64) < (1.0 - SLACK) * slow.touched_bytes as f64;
    let fact = match (has_fewer_bytes, spared > SLACK) {
        (true, true) => format!("`{name}` touches {} and not {}", bytes(fast.touched_bytes), bytes(slow.touched_bytes)),
        (false, true) => format!("`{name}` leaves fewer gaps between the cache lines that it uses"),
        (true, false) => {
            return Some(format!("`{name}` touches fewer bytes, but with gaps, so the difference is unexplained."));
        }
        (false, false) => {
            return Some(format!("`{name}` touches about as many bytes or more, so the difference is unexplained."));
        }
    };
    if comparison.was_busy {
        return Some(format!("{fact}, but the machine was too busy to measure how much that explains."));
    }
    if slow.share_of_limit > 1.0 + SLACK {
        return Some(format!("{fact}, but caches supplied some of them, so how much that explains was not measured."));
    }
    let (saved_ms, explained_ms) = (slow_ms - fast_ms, slow_ms * slow.share_of_limit.min(1.0) * spared);
    let share = match saved_ms - explained_ms {
        rest_ms if rest_ms <= SLACK * saved_ms => "about all of the difference".into(),
        rest_ms => format!("{} of the {}; the other {} is unexplained", ms(explained_ms), ms(saved_ms), ms(rest_ms)),
    };
    Some(format!("{fact}. At the memory bandwidth measured here, that accounts for {share}."))
}

/// How the figures were made, and on what.
pub fn method(comparison: &Comparison) -> [Block; 3] {
    let Comparison { rounds, frames, stat, .. } = comparison;
    let text = format!(
        "Each of {rounds} rounds ran every case for {frames} frames, in shuffled order and newly allocated memory. A time \
         is the median over rounds of a case's {stat}, once each round's pace is divided out. A ratio is one such time over \
         the baseline's; its interval comes from the rounds' own ratios, and assumes no distribution. \
         `of limit` is the time that main memory needs for the bytes touched, over the time taken."
    );
    [Block::Heading("Method".into()), Block::Text(text), Block::facts(facts(comparison))]
}

/// What was timed, on which machine, and what all the cases share.
pub fn facts(Comparison { subject, item, cases, machine, .. }: &Comparison) -> Vec<(&'static str, Option<String>)> {
    let mut shared = cases[0].settings.0.clone();
    shared.retain(|setting| cases.iter().all(|case| case.settings.0.contains(setting)));
    let agree = cases.iter().all(|case| case.checksum == cases[0].checksum);
    let counts = count_range(cases.iter().map(|case| case.live), item);
    vec![
        ("subject", counts.map(|counts| format!("{subject}, {counts}"))),
        ("machine", machine.name.clone()),
        ("settings", settings_text(&CaseSettings(shared))),
        ("checksum", agree.then(|| format!("{} in every case", cases[0].checksum))),
    ]
}

/// `key=value` words, four to a line.
pub fn settings_text(settings: &CaseSettings) -> Option<String> {
    let words: Vec<String> = settings.0.iter().map(|(key, text)| format!("{key}={text}")).collect();
    let lines: Vec<String> = words.chunks(4).map(|line| line.join("  ")).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
