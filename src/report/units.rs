//! Numbers as people read them.

/// Three significant digits, and never an exponent.
pub fn three_digits(value: f64) -> String {
    let decimals = if value > 0.0 { (2.0 - value.log10().floor()).clamp(0.0, 4.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

pub fn ms(time_ms: f64) -> String {
    format!("{} ms", three_digits(time_ms))
}

pub fn count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

pub fn bytes(bytes: u64) -> String {
    bytesize::ByteSize(bytes).to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn times_keep_three_digits() {
        assert_eq!(
            [0.0, 0.012_34, 0.2, 2.216, 45.67, 1234.5].map(super::three_digits),
            ["0", "0.0123", "0.200", "2.22", "45.7", "1234"]
        );
    }
}
