//! What a comparison shows when it sweeps the number of particles, or of threads.

use stridelab_input::{parse_count, short_count};
use stridelab_measure::{Case, Comparison, Ratio, Verdict};
use stridelab_report::comparison::{large_stages, qualifier};
use stridelab_report::units::{bytes, change, count, interval, three_digits};
use stridelab_report::{Axes, Block, Chart, Mark, Series, Table, palette};
use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::Key;

/// The cases that differ only in the swept setting, in the order of its values.
struct Curve {
    /// What sets it apart from the other curves; empty if there are none.
    name: String,
    cases: Vec<usize>,
}

fn number(case: &Case, key: Key) -> u64 {
    case.settings.get(key).and_then(parse_count).unwrap_or(0)
}

/// `None` unless the cases differ in `swept`.
fn curves(comparison: &Comparison, swept: Key) -> Option<Vec<Curve>> {
    let mut curves: Vec<Curve> = Vec::new();
    // An automatic capacity follows the count.
    let tells_apart =
        |key: Key| key != swept && (key, swept) != (Key::Capacity, Key::Particles) && comparison.varies(key);
    for (index, case) in comparison.cases.iter().enumerate() {
        let keys = Key::of_comparisons().filter(|&key| tells_apart(key));
        let words = keys.filter_map(|key| Some((key, case.settings.get(key)?)));
        let words = words.map(|(key, text)| if key == Key::Layout { text.to_owned() } else { format!("{key} {text}") });
        let name = Vec::from_iter(words).join(", ");
        match curves.iter_mut().find(|curve| curve.name == name) {
            Some(curve) => curve.cases.push(index),
            None => curves.push(Curve { name, cases: vec![index] }),
        }
    }
    curves.iter_mut().for_each(|curve| curve.cases.sort_by_key(|&case| number(&comparison.cases[case], swept)));
    comparison.varies(swept).then_some(curves)
}

fn each_ns(case: &Case, stage: usize) -> Option<f64> {
    Some(case.stages[stage].finding.as_ref()?.stat_ms * 1e6 / case.live.max(1) as f64)
}

fn at_same_count(case: &Case, stage: usize) -> Option<Ratio> {
    case.stages[stage].finding.as_ref()?.at_same_count
}

/// The finding, then time per particle against the bytes touched, if the cases differ in their counts.
pub(super) fn by_count(comparison: &Comparison) -> Option<Vec<Block>> {
    let (curves, cases) = (curves(comparison, Key::Particles)?, &comparison.cases);
    let caches = comparison.machine.details.iter().flat_map(|machine| &machine.caches);
    let marks = caches.map(|cache| Mark {
        at: (cache.bytes as f64).log2(),
        label: format!("L{}, {}", cache.level, bytes(cache.bytes)),
    });
    let marks: Vec<Mark> = marks.collect();
    let stages =
        [Stage::Interact, Stage::Age, Stage::Move, Stage::Extract, Stage::Sort].map(|it| Timer::from(it).index());
    let stages = stages.into_iter().chain([comparison.total()]);
    let stages = Vec::from_iter(stages.filter(|&stage| comparison.findings(stage).next().is_some()));
    let (finding, named) = finding_by_count(comparison, &curves, &stages);
    let charts = [&named].into_iter().chain(stages.iter().filter(|&&stage| stage != named)).map(|&stage| {
        let series = curves.iter().enumerate().map(|(index, curve)| {
            let point = |case: &Case| Some([(case.touched_bytes?.max(1) as f64).log2(), each_ns(case, stage)?]);
            let name = if curve.name.is_empty() { comparison.stage_name(stage) } else { &curve.name };
            Series::thinned(name, palette::nth(index), curve.cases.iter().filter_map(|&case| point(&cases[case])))
        });
        let title = format!("{} per particle, as the frame grows", comparison.stage_name(stage));
        Block::Chart(Chart::of_lines(title, Axes::WorkingSet("ns per particle"), series.collect(), marks.clone()))
    });

    let mut rows =
        Vec::from_iter(curves.iter().flat_map(|curve| curve.cases.iter().map(|&case| (&curve.name, &cases[case]))));
    rows.sort_by_key(|(_, case)| number(case, Key::Particles));
    let times = rows.iter().map(|(_, case)| {
        let times = stages.iter().map(|&stage| each_ns(case, stage).map(three_digits).unwrap_or_default());
        [case.label.clone(), count(case.live), bytes(case.touched_bytes.unwrap_or(0))]
            .into_iter()
            .chain(times)
            .collect()
    });
    let names = Vec::from_iter(stages.iter().map(|&stage| comparison.stage_name(stage)));
    let mut blocks = vec![Block::Finding(finding)];
    blocks.extend(charts);
    blocks.push(Block::Table(Table::new(1, &[&["ns per particle", "live", "touches"][..], &names].concat(), times)));
    if curves.len() > 1 {
        let ratios = rows.iter().filter(|(name, _)| **name != curves[0].name).map(|(_, case)| {
            let cell = |ratio: Ratio| format!("{} ({})", three_digits(ratio.ratio), interval(ratio));
            let cells = stages.iter().map(|&stage| at_same_count(case, stage).map(cell).unwrap_or_default());
            [case.label.clone()].into_iter().chain(cells).collect()
        });
        let about = format!("Each time over that of `{}` at the same count, with its 95% interval:", curves[0].name);
        blocks.extend([Block::Text(about), Block::Table(Table::new(1, &[&["ratio"][..], &names].concat(), ratios))]);
    }
    let hint = "With `--cache warm`, what fits a cache stays there from frame to frame.";
    blocks.push(Block::Text(hint.into()));
    Some(blocks)
}

/// The sentence, and the stage whose chart shows it best.
fn finding_by_count(comparison: &Comparison, curves: &[Curve], stages: &[usize]) -> (String, usize) {
    let (total, size) = (comparison.total(), |case: &Case| short_count(number(case, Key::Particles)));
    let ends = |curve: &Curve| [0, curve.cases.len() - 1].map(|place| &comparison.cases[curve.cases[place]]);
    let strength = |&(curve, stage): &(&Curve, usize)| {
        let clear = ends(curve).into_iter().filter_map(|case| at_same_count(case, stage));
        clear.filter(|ratio| ratio.verdict != Verdict::Unclear).map(|ratio| ratio.ratio.ln().abs()).fold(0.0, f64::max)
    };
    let others = curves[1..].iter().flat_map(|curve| stages.iter().map(move |&stage| (curve, stage)));
    let Some((curve, stage)) = others.max_by(|a, b| strength(a).total_cmp(&strength(b))) else {
        let cost = |case: &Case| each_ns(case, total).unwrap_or(0.0);
        let least = comparison.cases.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(&comparison.cases[0]);
        let [few, many] = ends(&curves[0]).map(|case| format!("{} ns at {}", three_digits(cost(case)), size(case)));
        let lowest = format!("The lowest that was measured is {} ns, at {}.", three_digits(cost(least)), size(least));
        return (format!("A frame costs each particle {few} particles and {many}. {lowest}"), total);
    };
    let clear = |case, stage| at_same_count(case, stage).filter(|ratio| ratio.verdict != Verdict::Unclear);
    let course = |stage: usize| {
        let [few, many] = ends(curve).map(|case| {
            format!("{} at {}", clear(case, stage).map_or("not clearly different".into(), change), size(case))
        });
        format!("{few} particles and {many}")
    };
    let whole = format!(
        "Against `{}`, a whole frame of `{}` is {}{}.",
        curves[0].name,
        curve.name,
        course(total),
        qualifier(comparison)
    );
    if stage == total || strength(&(curve, stage)) == 0.0 {
        return (whole, total);
    }
    (format!("{whole} They differ most in `{}`, which is {}.", comparison.stage_name(stage), course(stage)), stage)
}

/// Speed-up against threads, if the cases differ in their threads.
pub(super) fn by_threads(comparison: &Comparison) -> Vec<Block> {
    let Some(curves) = curves(comparison, Key::Threads) else { return Vec::new() };
    let (total, threads) = (comparison.total(), |case: usize| number(&comparison.cases[case], Key::Threads) as f64);
    let estimates = &Vec::from_iter((0..=total).map(|stage| comparison.estimates(stage)));
    let speedup = |curve: &Curve, case, stage: usize| estimates[stage].ratio(curve.cases[0], case);
    let line = |name: &str, color, curve: &Curve, stage: usize| {
        let points = curve.cases.iter().filter_map(|&case| Some([threads(case), speedup(curve, case, stage)?.ratio]));
        Series::thinned(name, color, points)
    };
    let (first, fewest) = (&curves[0], threads(curves[0].cases[0]));
    let ideal = first.cases.iter().map(|&case| [threads(case), threads(case) / fewest]);
    let mut series = vec![Series::thinned("ideal", palette::PALE, ideal)];
    if curves.len() > 1 {
        series.extend(curves.iter().enumerate().map(|(index, it)| line(&it.name, palette::nth(index), it, total)));
    } else {
        let timers = large_stages(comparison).chain([total]).filter_map(|stage| Timer::all().nth(stage));
        series.extend(timers.map(|timer| line(timer.name(), crate::timers::color(timer), first, timer.index())));
    }
    let rows = curves.iter().flat_map(|curve| {
        curve.cases[1..].iter().filter_map(move |&case| {
            let speedup = speedup(curve, case, total)?;
            let efficiency = format!("{:.0}%", 100.0 * speedup.ratio * fewest / threads(case));
            let words = change(estimates[total].ratio(case, curve.cases[0])?);
            Some(vec![comparison.cases[case].label.clone(), words, interval(speedup), efficiency])
        })
    });
    let title = format!("Speed-up over threads={fewest}");
    let table = Table::new(1, &["case", "speed-up", "95% interval", "efficiency"], rows);
    vec![Block::Chart(Chart::of_lines(title, Axes::Threads, series, Vec::new())), Block::Table(table)]
}
