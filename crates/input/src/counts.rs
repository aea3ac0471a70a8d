//! Counts as people type them.

/// A whole number such as `250k`, `4M` or `1_000_000`.
pub fn parse_count(text: &str) -> Option<u64> {
    let text = text.replace('_', "").to_ascii_lowercase();
    if let Ok(count) = text.parse() {
        return Some(count);
    }
    // A point without a suffix or an exponent, as in `1.000`, may be a thousands separator.
    let scientific = text.replace('k', "e3").replace('m', "e6");
    let count: f64 = scientific.parse().ok().filter(|_| scientific.contains('e'))?;
    ((0.0..1e18).contains(&count) && count.fract() == 0.0).then_some(count as u64)
}

/// The shortest text that [`parse_count`] reads as `count`, using `k` and `M`.
pub fn short_count(count: u64) -> String {
    match count {
        1.. if count.is_multiple_of(1_000_000) => format!("{}M", count / 1_000_000),
        1.. if count.is_multiple_of(1000) => format!("{}k", count / 1000),
        _ => count.to_string(),
    }
}
