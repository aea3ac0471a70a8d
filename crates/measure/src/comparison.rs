//! The result of interleaved rounds, in the shape of its JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, Serializer};
use stridelab_memory::{Budget, SweptBytes};

use crate::{Bandwidth, Clock, Estimates, Laps, Machine, Provenance, Ratio, Stat, Stats, Traffic};

/// The version of every JSON result and CSV file.
pub const FORMAT: u32 = 1;

/// Each setting's name and value. A value that is a whole number is one in JSON too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CaseSettings(pub Vec<(&'static str, String)>);

impl CaseSettings {
    pub fn get(&self, name: impl Into<&'static str>) -> Option<&str> {
        let name = name.into();
        self.0.iter().find(|(other, _)| *other == name).map(|(_, text)| text.as_str())
    }

    /// The names as CSV and JSON spell them.
    pub fn columns(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, _)| name.replace('-', "_"))
    }
}

impl Serialize for CaseSettings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = |text: &str| text.parse::<u64>().map_or_else(|_| text.into(), serde_json::Value::from);
        serializer.collect_map(self.columns().zip(self.0.iter().map(|(_, text)| value(text))))
    }
}

/// What one stage cost in one case.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub stats: Stats,
    /// The chosen statistic, as [`Estimates::time_ms`] gives it. Each ratio is a quotient of two of these.
    pub stat_ms: f64,
    /// Against the first case, if the stage ran there too.
    #[serde(flatten)]
    pub ratio: Option<Ratio>,
    /// Where the count varies: against the first case that has this one's count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_same_count: Option<Ratio>,
    #[serde(flatten)]
    pub traffic: Option<Traffic>,
}

/// What a case asks of memory in a frame.
#[derive(Clone, Debug)]
pub struct Load {
    pub threads: usize,
    /// By column of the laps.
    pub swept: BTreeMap<usize, SweptBytes>,
}

/// A column of the laps.
#[derive(Clone, Debug)]
pub struct StageResult {
    pub name: String,
    pub finding: Option<Finding>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Case {
    pub label: String,
    pub settings: CaseSettings,
    /// How many items it was asked to hold, if that is a setting.
    #[serde(skip)]
    pub count: Option<u64>,
    pub checksum: String,
    pub live: u64,
    pub committed_bytes: u64,
    /// What the store copied to grow, in one round.
    pub copied_bytes: u64,
    /// The frame of a round in which it copied most.
    #[serde(skip)]
    pub copying_frame: Option<usize>,
    /// The store and the frame's buffers.
    pub working_set_bytes: u64,
    /// The part of that memory that one frame reads or writes. It decides which cache can hold the frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub touched_bytes: Option<u64>,
    /// Every case has the same, and the last is the total.
    #[serde(flatten, serialize_with = "stages_and_total")]
    pub stages: Vec<StageResult>,
}

fn stages_and_total<S: Serializer>(all: &[StageResult], serializer: S) -> Result<S::Ok, S::Error> {
    let (total, stages) = all.split_last().expect("there is a total");
    let ran = stages.iter().filter_map(|stage| Some((stage.name.clone(), serde_json::json!(stage.finding.as_ref()?))));
    serde_json::json!({ "stages": ran.collect::<serde_json::Map<_, _>>(), "total": total.finding })
        .serialize(serializer)
}

impl Case {
    pub fn total(&self) -> &Finding {
        self.stages.last().and_then(|total| total.finding.as_ref()).expect("every frame has a total")
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    format: u32,
    /// What was timed.
    pub subject: String,
    /// What a case's `live` counts, in the singular.
    #[serde(skip)]
    pub item: &'static str,
    pub machine: Provenance,
    pub stat: Stat,
    /// In each round.
    pub frames: usize,
    pub rounds: usize,
    pub warnings: Vec<String>,
    /// Whether other programs took cores from the timed threads.
    #[serde(skip)]
    pub was_busy: bool,
    pub cases: Vec<Case>,
    #[serde(skip)]
    pub laps: Laps,
}

impl Comparison {
    /// Fills in the stages of each case. `names` are those of the laps' columns, with the total last.
    pub fn new(subject: &str, machine: &Machine, stat: Stat, names: &[&str], mut cases: Vec<Case>, laps: Laps) -> Self {
        let counts = Vec::from_iter(cases.iter().map(|case| case.count));
        let counts_vary = counts.iter().any(|count| *count != counts[0]);
        let estimates = Vec::from_iter((0..names.len()).map(|stage| laps.estimates(&[stage], stat)));
        for (index, case) in cases.iter_mut().enumerate() {
            let peer = counts.iter().position(|count| *count == counts[index]).filter(|_| counts_vary);
            let finding = |stage: usize| {
                Some(Finding {
                    stats: laps.stats(index, &[stage])?,
                    stat_ms: estimates[stage].time_ms(index)?,
                    ratio: estimates[stage].ratio(index, 0),
                    at_same_count: peer.and_then(|peer| estimates[stage].ratio(index, peer)),
                    traffic: None,
                })
            };
            let stages = names.iter().enumerate();
            case.stages =
                stages.map(|(stage, &name)| StageResult { name: name.to_owned(), finding: finding(stage) }).collect();
        }
        let machine = Provenance::from(machine);
        let mut warnings = machine.warnings();
        warnings.extend(laps.drift(names.len() - 1).map(|drift| {
            format!(
                "The machine's clock or load drifted: the last rounds took {drift:.2}× as long as the first. \
                Ratios are taken within a round and still hold; the times are less certain."
            )
        }));
        let subject = subject.to_owned();
        let (frames, rounds) = (laps.0[0][0].0.len(), laps.rounds());
        Self {
            format: FORMAT,
            subject,
            item: "record",
            machine,
            stat,
            frames,
            rounds,
            warnings,
            was_busy: false,
            cases,
            laps,
        }
    }

    /// Holds the sweeps of each case against the machine's bandwidth, if memory has room for the probe.
    pub fn add_traffic(&mut self, machine: &Machine, budget: &Budget, loads: &[Load]) {
        for threads in BTreeSet::from_iter(loads.iter().map(|load| load.threads)) {
            let Some(limit) = Bandwidth::measure(machine, threads, budget) else { continue };
            for (case, load) in self.cases.iter_mut().zip(loads).filter(|(_, load)| load.threads == threads) {
                for (&stage, &swept) in &load.swept {
                    if let Some(finding) =
                        case.stages[stage].finding.as_mut().filter(|it| Clock::here().resolves(it.stat_ms))
                    {
                        finding.traffic = Some(Traffic::new(swept, finding.stat_ms, &limit));
                    }
                }
            }
        }
    }

    /// The times that the findings of this stage hold, for a ranking or for a ratio between any two cases.
    pub fn estimates(&self, stage: usize) -> Estimates {
        self.laps.estimates(&[stage], self.stat)
    }

    /// The columns of the stages that ran in any case.
    pub fn stages(&self) -> impl Iterator<Item = usize> + '_ {
        (0..=self.total()).filter(|&stage| self.cases.iter().any(|case| case.stages[stage].finding.is_some()))
    }

    /// Whether the cases differ in this setting.
    pub fn varies(&self, name: impl Into<&'static str> + Copy) -> bool {
        self.cases.iter().any(|case| case.settings.get(name) != self.cases[0].settings.get(name))
    }

    /// The column of the total.
    pub fn total(&self) -> usize {
        self.cases[0].stages.len() - 1
    }

    pub fn stage_name(&self, stage: usize) -> &str {
        &self.cases[0].stages[stage].name
    }

    /// Each case in which a stage ran, with what it cost there.
    pub fn findings(&self, stage: usize) -> impl Iterator<Item = (&Case, &Finding)> {
        self.cases.iter().filter_map(move |case| Some((case, case.stages[stage].finding.as_ref()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Lap;

    #[test]
    fn each_case_is_held_against_the_first_by_the_chosen_stat() {
        let rounds = |times: [f64; 3]| vec![Lap(times.map(|time| vec![Some(time)]).into()); Ratio::MIN_ROUNDS];
        let laps = Laps(vec![rounds([1.0, 1.0, 2.0]), rounds([1.0, 1.0, 8.0])]);
        let case = Case::default();
        let comparison = Comparison::new("", &Machine::probe(), Stat::Max, &["total"], vec![case; 2], laps);
        let found = comparison.cases.iter().map(|case| (case.total().stat_ms, case.total().ratio.unwrap().ratio));
        assert!(found.eq([(2.0, 1.0), (8.0, 4.0)]));
    }

    #[test]
    fn where_counts_vary_each_case_is_also_held_against_the_first_of_its_count() {
        let laps = Laps([1.0, 0.5, 1000.0, 100.0].map(|time| vec![Lap(vec![vec![Some(time)]]); 6]).into());
        let case = |count| Case { count: Some(count), ..Case::default() };
        let cases = [4, 4, 4000, 4000].map(case).into();
        let comparison = Comparison::new("", &Machine::probe(), Stat::P50, &["total"], cases, laps);
        let found = comparison
            .cases
            .iter()
            .map(|case| [case.total().ratio, case.total().at_same_count].map(|it| it.unwrap().ratio));
        assert!(found.eq([[1.0, 1.0], [0.5, 0.5], [1000.0, 1.0], [100.0, 0.1]]));
    }
}
