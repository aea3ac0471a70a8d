//! The values that a comparison gives one setting: a list, in which a range stands for several.

use std::str::FromStr;

use stridelab_input::parse_count;
use stridelab_sim::settings::{Key, Setting};

/// One or more values of one key.
#[derive(Clone, Debug, PartialEq)]
pub struct Vary(pub Vec<Setting>);

impl FromStr for Vary {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, values) = text.split_once('=').ok_or("expected KEY=A,B,…, such as layout=aos,soa")?;
        let key = Key::named_among(key, Key::of_comparisons()).map_err(|error| error.to_string())?;
        let lists = values.split(',').map(|value| match value.split_once("..") {
            Some((first, last)) => range(key, first, last),
            None => Ok(vec![parse(key, value)?]),
        });
        Ok(Self(lists.collect::<Result<Vec<_>, _>>()?.concat()))
    }
}

fn parse(key: Key, text: &str) -> Result<Setting, String> {
    key.parse(text).map_err(|error| error.to_string())
}

/// Both ends and the round values between them: powers of two for threads, and 1, 3, 10, 30… for counts.
fn range(key: Key, first: &str, last: &str) -> Result<Vec<Setting>, String> {
    let steps: Vec<u64> = match key {
        Key::Threads => (0..32).map(|power| 1 << power).collect(),
        Key::Particles | Key::Lookups => (0..12).flat_map(|power| [1, 3].map(|it| it * 10u64.pow(power))).collect(),
        _ => return Err(format!("`{key}` takes no range; only particles, threads and lookups do")),
    };
    let end = |text: &str| match parse(key, text)? {
        Setting::Threads(threads) => Ok(threads.count() as u64),
        setting => parse_count(&setting.to_string()).ok_or(format!("a range needs numbers, not `{setting}`")),
    };
    let (low, high) = (end(first)?, end(last)?);
    if low > high {
        return Err(format!("a range starts with its smaller end: write {}..{}", last.trim(), first.trim()));
    }
    let mut values = Vec::from_iter([low].into_iter().chain(steps.into_iter().filter(|it| (low..high).contains(it))));
    values.push(high);
    values.dedup();
    values.into_iter().map(|value| parse(key, &value.to_string())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_has_both_ends_and_the_round_values_between() {
        let ranges = [
            ("particles=1k..16M", "particles=1k,3k,10k,30k,100k,300k,1M,3M,10M,16M"),
            ("Particles=7, 400 .. 1.5K", "particles=7,400,1k,1500"),
            ("threads=1..12", "threads=1,2,4,8,12"),
            ("threads=3..3", "threads=3"),
        ];
        for (range, list) in ranges {
            assert_eq!(range.parse::<Vary>().unwrap(), list.parse().unwrap());
        }
        let refusals = [
            ("layout=aos..soa", "takes no range"),
            ("particles=4M..1k", "write 1k..4M"),
            ("particles=1k..scene", "needs numbers"),
            ("particles=1k..", "is not a value of `particles`"),
        ];
        for (text, words) in refusals {
            assert!(text.parse::<Vary>().unwrap_err().contains(words), "{text}");
        }
    }
}
