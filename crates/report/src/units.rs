//! Numbers as people read them.

use stridelab_measure::{Clock, Ratio, Traffic, Verdict};

/// Three significant digits, and never an exponent.
pub fn three_digits(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 7.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// To four decimals, without trailing zeros.
pub fn tick(value: f64) -> String {
    ((value * 1e4).round() / 1e4).to_string()
}

/// What a ratio of times means.
pub fn speed(ratio: f64) -> String {
    if ratio < 1.0 {
        format!("{}× as fast", three_digits(1.0 / ratio))
    } else {
        format!("{}× slower", three_digits(ratio))
    }
}

/// The same with its conjunction, to stand before what it is compared with.
pub fn speed_against(ratio: f64) -> String {
    format!("{} {}", speed(ratio), if ratio < 1.0 { "as" } else { "than" })
}

/// As [`speed`], or `unclear`.
pub fn change(ratio: Ratio) -> String {
    if ratio.verdict == Verdict::Unclear { ratio.verdict.to_string() } else { speed(ratio.ratio) }
}

pub fn interval(ratio: Ratio) -> String {
    format!("{} to {}", three_digits(ratio.low), three_digits(ratio.high))
}

/// Bytes touched, GB/s and the share of the limit; empty for a stage that is no sweep.
pub fn traffic_cells(traffic: Option<&Traffic>) -> [String; 3] {
    traffic.map_or_else(Default::default, |traffic| {
        let share = format!("{:.0}%", traffic.share_of_limit * 100.0);
        [bytes(traffic.touched_bytes), three_digits(traffic.gb_per_second), share]
    })
}

pub fn ms(time_ms: f64) -> String {
    format!("{} ms", time_digits(time_ms))
}

/// A time in milliseconds without its unit: three digits, or as many as the clock can tell.
pub fn time_digits(time_ms: f64) -> String {
    digits_on(Clock::here(), time_ms)
}

fn digits_on(clock @ Clock { tick_ms }: Clock, time_ms: f64) -> String {
    if tick_ms == 0.0 {
        return three_digits(time_ms);
    }
    let (rounded, decimals) = (clock.round(time_ms), (-tick_ms.log10()).ceil().max(0.0) as usize);
    match rounded {
        0.0 => format!("<{tick_ms}"),
        _ if rounded * 10f64.powi(decimals as i32) >= 100.0 => three_digits(rounded),
        _ => format!("{rounded:.decimals$}"),
    }
}

pub fn count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// As in `1 block` and `2,500 blocks`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// From the least to the greatest, or one count if they are within a hundredth. `None` if there is none.
pub fn count_range(counts: impl Iterator<Item = u64> + Clone, noun: &str) -> Option<String> {
    let (least, most) = (counts.clone().min()?, counts.max()?);
    let from = if most - least > most / 100 { format!("{} to ", count(least)) } else { String::new() };
    Some(from + &counted(most, noun))
}

pub fn bytes(bytes: u64) -> String {
    bytesize::ByteSize(bytes).to_string()
}

/// A leading apostrophe keeps a spreadsheet from running a name as a formula. The reader of recordings takes it off.
pub fn as_text(text: Option<&str>) -> String {
    let text = text.unwrap_or_default();
    if text.starts_with(['=', '+', '-', '@', '\'', '\t', '\r', ' ']) { format!("'{text}") } else { text.to_owned() }
}

/// As in "`a`, `b` and `c`".
pub fn names(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let quoted = Vec::from_iter(names.into_iter().map(|name| format!("`{name}`")));
    match quoted.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
        _ => quoted.concat(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_time_is_shown_finer_than_the_tick() {
        let shown = |tick_ms| [0.002, 0.0312, 0.4649, 28.611].map(|it| super::digits_on(super::Clock { tick_ms }, it));
        assert_eq!(shown(0.005), ["<0.005", "0.030", "0.465", "28.6"]);
        assert_eq!(shown(0.02), ["<0.02", "0.04", "0.46", "28.6"]);
        assert_eq!(shown(1.0), ["<1", "<1", "<1", "29"]);
    }

    #[test]
    fn times_keep_three_digits() {
        assert_eq!(
            [0.0, 0.012_34, 0.2, 2.216, 45.67, 1234.5].map(super::three_digits),
            ["0", "0.0123", "0.200", "2.22", "45.7", "1234"]
        );
    }
}
