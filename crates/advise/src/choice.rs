//! The rule that picks a layout.

use stridelab_measure::Ratio;

/// The layouts that are worth a rewrite and as good as the fastest of those, in the order given.
///
/// `ratios` has each layout's time over that of AoS. A difference counts only if it is more than a factor of `margin`:
/// a layout's whole interval must lead AoS by that much, and one that trails the fastest by less ties with it.
pub fn leaders<L>(ratios: impl IntoIterator<Item = (L, Ratio)>, margin: f64) -> Vec<L> {
    let worthwhile = Vec::from_iter(ratios.into_iter().filter(|(_, ratio)| ratio.high * margin < 1.0));
    let fastest = worthwhile.iter().map(|(_, ratio)| ratio.ratio).fold(1.0, f64::min);
    worthwhile.into_iter().filter(|(_, ratio)| ratio.ratio <= fastest * margin).map(|(layout, _)| layout).collect()
}

#[cfg(test)]
mod tests {
    use stridelab_measure::Verdict;

    use super::*;

    #[test]
    fn a_lead_within_the_margin_is_no_lead() {
        let leaders = |rivals: &[(char, f64, f64)], margin| {
            let ratio = |ratio, high| Ratio { ratio, low: 0.1, high, verdict: Verdict::Faster };
            String::from_iter(leaders(rivals.iter().map(|&(name, middle, high)| (name, ratio(middle, high))), margin))
        };
        assert_eq!(leaders(&[('a', 0.5, 0.96), ('b', 0.9, 0.99)], 1.05), "");
        assert_eq!(leaders(&[('a', 0.5, 0.96), ('b', 0.9, 0.94)], 1.05), "b");
        let close = [('a', 0.53, 0.6), ('b', 0.52, 0.6), ('c', 0.5, 0.6), ('d', 0.7, 0.7)];
        assert_eq!([leaders(&close, 1.05), leaders(&close, 1.45), leaders(&close, 2.0)], ["bc", "abc", ""]);
    }
}
