//! A comparison in a few sentences. They quote only ratios against the first case, which the charts and the table show.

use stridelab_measure::{Comparison, Finding, Ratio, Verdict};
use stridelab_report::comparison::{cause, doubt, qualifier};
use stridelab_report::units::{ms, names, speed, speed_against};

pub(super) struct Headline {
    /// Who won.
    pub verdict: String,
    /// Where, and how much of that is explained. It may be empty.
    pub detail: String,
    /// The stage that it speaks of, besides the total.
    pub stage: Option<usize>,
}

fn found(comparison: &Comparison, case: usize, stage: usize) -> Option<&Finding> {
    comparison.cases[case].stages[stage].finding.as_ref()
}

fn clear_ratio(comparison: &Comparison, case: usize, stage: usize) -> Option<Ratio> {
    found(comparison, case, stage)?.ratio.filter(|ratio| ratio.verdict != Verdict::Unclear)
}

pub(super) fn headline(comparison: &Comparison) -> Headline {
    let (total, label) = (comparison.total(), |case: usize| &comparison.cases[case].label);
    let (estimates, base) = (comparison.estimates(total), label(0));
    let busy = qualifier(comparison);
    let ranking = estimates.ranking();
    let first_with = |verdict| {
        let ratios = ranking.iter().filter_map(|&case| Some((case, clear_ratio(comparison, case, total)?)));
        ratios.into_iter().find(|(_, ratio)| ratio.verdict == verdict)
    };
    // The rivals that a case does not clearly beat.
    let unbeaten = |case: usize| {
        let rivals = ranking.iter().copied().filter(move |&rival| rival != case);
        Vec::from_iter(
            rivals.filter(|&rival| estimates.ratio(case, rival).is_none_or(|it| it.verdict != Verdict::Faster)),
        )
    };
    let listed = |cases: &[usize]| match cases.len() {
        ..4 => names(cases.iter().map(|&case| label(case))),
        many => format!("{many} others"),
    };

    if let Some((case, ratio)) = first_with(Verdict::Faster) {
        let (name, speed, rivals) = (label(case), speed_against(ratio.ratio), unbeaten(case));
        let text = match rivals.is_empty() {
            true => format!("`{name}` is fastest{busy}: its frame is {speed} one of `{base}`."),
            false => format!(
                "A frame of `{name}` is {speed} one of `{base}`{busy}, but not clearly faster than {}.",
                listed(&rivals)
            ),
        };
        return with_stage(comparison, text, case, Some(Verdict::Faster));
    }
    let (rivals, slower) = (unbeaten(0), first_with(Verdict::Slower));
    if let (Some((case, ratio)), []) = (slower, &rivals[..]) {
        let text = format!(
            "`{base}` is fastest{busy}: a frame of `{}`, which is next, is {}.",
            label(case),
            speed(ratio.ratio)
        );
        return with_stage(comparison, text, case, Some(Verdict::Slower));
    }
    let ratios = rivals.iter().filter_map(|&case| Some((case, found(comparison, case, total)?.ratio?)));
    let mut text = match ratios.clone().find(|(_, ratio)| !ratio.is_level()) {
        Some((case, ratio)) => {
            format!("Neither `{}` nor `{base}` clearly wins. {}", label(case), doubt(comparison, ratio))
        }
        None if ratios.count() < rivals.len() => {
            "The frames were too short for the clock to tell the cases apart.".into()
        }
        None => format!("In the whole frame, `{base}` is level with {}{busy}.", listed(&rivals)),
    };
    text.extend(slower.map(|(case, ratio)| format!(" `{}` is {} `{base}`.", label(case), speed_against(ratio.ratio))));
    with_stage(comparison, text, rivals.first().copied().unwrap_or(0), None)
}

/// Adds the stage in which `case` differs most from the first, among those that are clearly `wanted`, or clear at all.
fn with_stage(comparison: &Comparison, text: String, case: usize, wanted: Option<Verdict>) -> Headline {
    let clear = (0..comparison.total()).filter_map(|stage| {
        let ratio =
            clear_ratio(comparison, case, stage).filter(|it| wanted.is_none_or(|wanted| wanted == it.verdict))?;
        Some((stage, ratio, [found(comparison, case, stage)?.stat_ms, found(comparison, 0, stage)?.stat_ms]))
    });
    let difference = |[ours, theirs]: [f64; 2]| (ours - theirs).abs();
    let Some((stage, ratio, [ours, theirs])) = clear.max_by(|a, b| difference(a.2).total_cmp(&difference(b.2))) else {
        return Headline { verdict: text, detail: String::new(), stage: None };
    };
    let (name, stage_name) = (&comparison.cases[case].label, comparison.stage_name(stage));
    let opening = match wanted {
        Some(Verdict::Faster) => format!("It gains most in `{stage_name}`, which is"),
        Some(_) => format!("It loses most in `{stage_name}`, which is"),
        None => format!("In `{stage_name}` alone, `{name}` is"),
    };
    let cause = cause(comparison, stage, [case, 0]).unwrap_or_else(|| "Why was not measured.".into());
    let detail = format!("{opening} {} ({} against {}). {cause}", speed(ratio.ratio), ms(ours), ms(theirs));
    Headline { verdict: text, detail, stage: Some(stage) }
}

#[cfg(test)]
mod tests {
    use stridelab_measure::{Bandwidth, Case, Lap, Laps, Machine, Stat, Traffic};
    use stridelab_memory::SweptBytes;
    use stridelab_report::units::three_digits;
    use stridelab_report::{Block, Body};

    use super::*;

    /// For each case and round, the times of `move` and `sort`.
    fn comparison(machine: &Machine, times: &[Vec<[f64; 2]>]) -> Comparison {
        let lap = |&[moving, sorting]: &[f64; 2]| Lap(vec![[moving, sorting, moving + sorting].map(Some).into()]);
        let laps = Laps(times.iter().map(|rounds| rounds.iter().map(lap).collect()).collect());
        let cases = ["aos", "soa", "aosoa8", "hot-cold"].map(|label| Case { label: label.into(), ..Case::default() });
        Comparison::new("", machine, Stat::P50, &["move", "sort", "total"], cases[..times.len()].into(), laps)
    }

    fn told(comparison: &Comparison) -> String {
        let Headline { verdict, detail, .. } = headline(comparison);
        format!("{verdict} {detail}")
    }

    fn steady(moves: &[f64]) -> Comparison {
        comparison(&Machine::probe(), &Vec::from_iter(moves.iter().map(|&time| vec![[time, 4.0]; 6])))
    }

    #[test]
    fn the_headline_names_the_winner_even_if_that_is_the_baseline() {
        let expected = [
            (
                &[6.0, 1.0][..],
                "`soa` is fastest: its frame is 2.00× as fast as one of `aos`. It gains most in `move`, which is 6.00×",
            ),
            (
                &[1.0, 6.0],
                "`aos` is fastest: a frame of `soa`, which is next, is 2.00× slower. It loses most in `move`",
            ),
            (
                &[6.0, 1.0, 1.0],
                "A frame of `soa` is 2.00× as fast as one of `aos`, but not clearly faster than `aosoa8`.",
            ),
            (&[1.0, 1.0, 6.0], "In the whole frame, `aos` is level with `soa`. `aosoa8` is 2.00× slower than `aos`."),
        ];
        for (moves, start) in expected {
            let text = told(&steady(moves));
            assert!(text.starts_with(start), "{text}");
        }
    }

    #[test]
    fn a_headline_from_a_busy_machine_says_so_itself() {
        let mut comparison = steady(&[6.0, 1.0]);
        comparison.was_busy = true;
        assert!(told(&comparison).starts_with("`soa` is fastest on a busy machine: its frame is 2.00×"));
    }

    #[test]
    fn bytes_are_given_as_the_cause_only_of_the_time_that_memory_needs_for_them() {
        // At this speed 46 MB take 2 ms.
        let rate = 23e9;
        let limit = Bandwidth {
            threads: 1,
            read_bytes_per_second: rate,
            update_bytes_per_second: rate,
            gapped_update_bytes_per_second: rate / 2.0,
        };
        let explained = |moves: [f64; 2], megabytes: [f64; 2], skipped: f64| {
            let mut comparison = steady(&moves);
            for ((case, megabytes), skipped) in comparison.cases.iter_mut().zip(megabytes).zip([skipped, 0.0]) {
                let (found, updated) = (case.stages[0].finding.as_mut().unwrap(), megabytes * 1e6);
                let swept = SweptBytes { one_way: 0.0, updated, skipped: skipped * 1e6 };
                found.traffic = Some(Traffic::new(swept, found.stat_ms, &limit));
            }
            told(&comparison)
        };
        for (text, words) in [
            (explained([2.0, 1.0], [46.0, 23.0], 0.0), "that accounts for about all of the difference."),
            (
                explained([2.9, 1.0], [46.0, 23.0], 0.0),
                "accounts for 1.00 ms of the 1.90 ms; the other 0.900 ms is unexplained.",
            ),
            (
                explained([12.4, 1.0], [46.0, 23.0], 0.0),
                "accounts for 1.00 ms of the 11.4 ms; the other 10.4 ms is unexplained.",
            ),
            (explained([0.4, 0.2], [46.0, 23.0], 0.0), "caches supplied"),
            (explained([2.0, 1.0], [23.0, 23.0], 23.0), "leaves fewer gaps"),
            (
                explained([2.0, 1.0], [23.0, 23.0], 0.0),
                "touches about as many bytes or more, so the difference is unexplained.",
            ),
        ] {
            assert!(text.contains(words), "{text}");
        }
    }

    #[test]
    fn headline_table_and_chart_tell_one_story_whatever_the_noise() {
        let (machine, mut random, mut stories) = (Machine::probe(), fastrand::Rng::with_seed(30), [0; 3]);
        for _ in 0..1500 {
            let (rounds, noise) = (random.usize(6..16), [0.01, 0.3, 3.0, 20.0][random.usize(..4)]);
            let paces = Vec::from_iter((0..rounds).map(|_| 1.0 + noise * random.f64()));
            let case = |_| {
                let own = [1.0 + random.f64().powi(3) * 3.0, 4.0];
                let round = |pace: &f64| own.map(|time| time * pace * (1.0 + noise * random.f64().powi(4)));
                Vec::from_iter(paces.iter().map(round))
            };
            let times = Vec::from_iter((0..2 + rounds % 3).map(case));
            let document = super::super::document(&comparison(&machine, &times), String::new());
            let Block::Verdict { headline, text } = &document.blocks[0] else { panic!("{document:?}") };
            let text = format!("{headline} {text}");
            let charts = Vec::from_iter(document.blocks.iter().filter_map(|block| match block {
                Block::Chart(stridelab_report::Chart { body: Body::Bars { bars, .. }, .. }) => Some(bars),
                _ => None,
            }));
            let table = document.blocks.iter().find_map(|it| if let Block::Table(it) = it { Some(it) } else { None });
            let (bars, rows) = (charts[0], &table.unwrap().rows);

            for (bar, row) in bars.iter().zip(&rows[rows.len() - bars.len()..]).skip(1) {
                let (quotient, whiskers) = (bar.time / bars[0].time, bar.interval.clone().unwrap());
                assert_eq!(row[1..4], [bar.label.clone(), three_digits(bar.time), three_digits(quotient)]);
                assert!(whiskers.start <= bar.time * (1.0 + 1e-12) && bar.time <= whiskers.end * (1.0 + 1e-12));
                let verdict = match () {
                    () if whiskers.end < bars[0].time => ["faster".into(), speed(quotient)],
                    () if whiskers.start > bars[0].time => ["slower".into(), speed(quotient)],
                    () => ["unclear"; 2].map(String::from),
                };
                assert_eq!([row[5].clone(), bar.remark.clone().unwrap()], verdict);
            }
            // Every factor in the headline stands beside a bar of the two charts that a slide shows.
            for factor in text.split(' ').filter(|word| word.ends_with('×')) {
                let mut remarks = charts[..2].iter().copied().flatten().filter_map(|bar| bar.remark.as_ref());
                assert!(remarks.any(|remark| remark.starts_with(factor)), "{text}\n{charts:?}");
            }
            let shortest = bars.iter().min_by(|a, b| a.time.total_cmp(&b.time)).unwrap();
            let is_undecided = bars[1..].iter().all(|bar| bar.remark.as_deref() == Some("unclear"));
            let is_wide = |it: &std::ops::Range<f64>| it.end / it.start > 1.25;
            if text.contains("is fastest") {
                assert!(text.starts_with(&format!("`{}` is fastest", shortest.label)) && !is_undecided, "{text}");
                stories[0] += 1;
            } else if is_undecided && bars.iter().flat_map(|bar| &bar.interval).any(is_wide) {
                assert!(text.contains("too busy"), "{text}");
                stories[1] += 1;
            } else {
                stories[2] += 1;
            }
        }
        assert!(stories.iter().all(|&count| count > 100), "{stories:?}");
    }
}
