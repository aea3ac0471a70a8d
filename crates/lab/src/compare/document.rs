//! What a comparison of settings says.

use stridelab_measure::{Comparison, Verdict};
use stridelab_report::comparison::{bars, gaps, large_stages, method, table};
use stridelab_report::units::{bytes, ms, names, speed, speed_against};
use stridelab_report::{Block, Document};

use super::scaling;

pub fn document(comparison: &Comparison, command: String) -> Document {
    // Between different counts, whole times would say only that more takes longer.
    let mut blocks = scaling::by_count(comparison).unwrap_or_else(|| {
        let charts = [comparison.total()].into_iter().chain(large_stages(comparison)).map(|stage| {
            let name = if stage == comparison.total() { "The whole frame" } else { comparison.stage_name(stage) };
            Block::Chart(bars(comparison, stage, name))
        });
        let blocks = [Block::Finding(finding(comparison))].into_iter().chain(scaling::by_threads(comparison));
        let table = Block::Table(table(comparison, comparison.stages()));
        blocks.chain(charts).chain([table]).chain(gaps(comparison, comparison.stages())).collect()
    });
    blocks.splice(1..1, Block::warnings(&comparison.warnings));
    blocks.extend(method(comparison).into_iter().chain(Block::how_to_repeat(command)));
    Document { title: format!("stridelab compare: {}", comparison.subject), blocks }
}

/// Names the fastest case, and the stage that makes it so.
fn finding(comparison: &Comparison) -> String {
    let (cases, total) = (&comparison.cases, comparison.total());
    let mut ranked = Vec::from_iter(0..cases.len());
    let to_first = |&case: &usize| cases[case].total().ratio.map_or(1.0, |it| it.ratio);
    ranked.sort_by(|a, b| to_first(a).total_cmp(&to_first(b)));
    let winner = ranked[0];
    let lead = |rival: usize, stage: usize| {
        comparison.laps.ratio(winner, rival, &[stage], comparison.stat).filter(|it| it.verdict == Verdict::Faster)
    };
    let (beaten, tied): (Vec<usize>, Vec<usize>) = ranked[1..].iter().partition(|&&rival| lead(rival, total).is_some());
    // The baseline if that is beaten, and otherwise the nearest rival that is.
    let rival = beaten.iter().copied().find(|&rival| rival == 0).or(beaten.first().copied());
    let (name, other) = (&cases[winner].label, rival.unwrap_or(ranked[ranked.len() - 1]));
    let times =
        |stage: usize| [winner, other].map(|it| cases[it].stages[stage].finding.as_ref().map_or(0.0, |it| it.stat_ms));
    let clear = (0..total).filter_map(|stage| Some((stage, lead(other, stage)?.ratio, times(stage))));
    let reason = clear.max_by(|(.., a), (.., b)| (a[1] - a[0]).total_cmp(&(b[1] - b[0]))).map(
        |(stage, ratio, [ours, theirs])| {
            let touched =
                [winner, other].map(|it| Some(cases[it].stages[stage].finding.as_ref()?.traffic?.touched_bytes));
            let cause = match touched {
                [Some(ours), Some(theirs)] if 5 * ours < 4 * theirs => {
                    format!(", since it touches {} and not {}", bytes(ours), bytes(theirs))
                }
                _ => String::new(),
            };
            let stage = comparison.stage_name(stage);
            format!(
                " It gains most in `{stage}`, which is {} ({} against {}){cause}.",
                speed(ratio),
                ms(ours),
                ms(theirs)
            )
        },
    );
    let Some(lead) = rival.and_then(|rival| lead(rival, total)) else {
        let stage =
            reason.map(|reason| format!(" Against `{}`, `{name}` leads by the median.{reason}", cases[other].label));
        return format!("No case is clearly fastest in the whole frame.{}", stage.unwrap_or_default());
    };
    let ties = match tied.len() {
        0 => String::new(),
        1..4 => format!(" Its lead over {} is unclear.", names(tied.iter().map(|&it| &cases[it].label))),
        many => format!(" Its lead over {many} others is unclear."),
    };
    let whole = format!("its frame is {} one of `{}`", speed_against(lead.ratio), cases[other].label);
    format!("`{name}` is fastest: {whole}.{}{ties}", reason.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use stridelab_measure::{Case, Lap, Laps, Machine, Stat};

    use super::*;

    #[test]
    fn the_headline_names_the_winner_even_if_that_is_the_baseline() {
        let headline = |ages: [f64; 2]| {
            let laps = Laps(ages.map(|age| vec![Lap(vec![[age, 4.0, age + 4.0].map(Some).into()]); 6]).into());
            let cases = ["soa", "aos"].map(|label| Case { label: label.into(), ..Case::default() }).into();
            finding(&Comparison::new("", &Machine::probe(), Stat::P50, &["age", "sort", "total"], cases, laps))
        };
        let expected = "`soa` is fastest: its frame is 2.00× as fast as one of `aos`. It gains most in `age`, which is 6.00× as fast";
        assert!(headline([1.0, 6.0]).starts_with(expected), "{}", headline([1.0, 6.0]));
        assert!(headline([6.0, 1.0]).starts_with("`aos` is fastest"));
        assert!(headline([1.0, 1.0]).starts_with("No case is clearly fastest"));
    }
}
