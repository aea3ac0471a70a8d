//! The rule that picks a layout, from the ratios that the table and the chart show.

use stridelab_measure::{Ratio, Verdict};

/// A layout must lead by this factor to be worth a rewrite.
pub const MARGIN: f64 = 1.05;

/// The layouts that are worth a rewrite and as good as the fastest of those, in the order given.
///
/// `ratios` has each layout's time over that of AoS. A layout's whole interval must lead AoS by the margin, and one that
/// trails the fastest by less ties with it.
pub fn leaders<L>(ratios: impl IntoIterator<Item = (L, Ratio)>) -> Vec<L> {
    let leads = |ratio: &Ratio| ratio.verdict == Verdict::Faster && ratio.high * MARGIN < 1.0;
    let worthwhile = Vec::from_iter(ratios.into_iter().filter(|(_, ratio)| leads(ratio)));
    let fastest = worthwhile.iter().map(|(_, ratio)| ratio.ratio).fold(1.0, f64::min);
    worthwhile.into_iter().filter(|(_, ratio)| ratio.ratio <= fastest * MARGIN).map(|(layout, _)| layout).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_within_the_margin_is_no_lead() {
        let leaders = |rivals: &[(char, f64, f64)]| {
            let ratio = |ratio, high| Ratio { ratio, low: 0.1, high, verdict: Verdict::Faster };
            String::from_iter(leaders(rivals.iter().map(|&(name, middle, high)| (name, ratio(middle, high)))))
        };
        assert_eq!(leaders(&[('a', 0.5, 0.96), ('b', 0.9, 0.99)]), "");
        assert_eq!(leaders(&[('a', 0.5, 0.96), ('b', 0.9, 0.94)]), "b");
        assert_eq!(leaders(&[('a', 0.53, 0.6), ('b', 0.52, 0.6), ('c', 0.5, 0.6), ('d', 0.7, 0.7)]), "bc");
    }
}
