//! What the words in a table mean, for showing on hover.

/// Gives the meaning of a word, if it knows it.
pub type Glossary = fn(&str) -> Option<&'static str>;

/// The meaning of a column's title.
pub fn about(word: &str) -> Option<&'static str> {
    Some(match word.strip_suffix(" ms").unwrap_or(word) {
        "stage" => "A timed part of a frame.",
        "case" => "One choice of settings. All cases replay the same frames.",
        "ms" => "Milliseconds per frame. At 60 frames a second, a frame has 16.7.",
        "mean" => "The average frame.",
        "p50" => "The median: half of the frames were quicker.",
        "p99" => "The 99th percentile: one frame in a hundred was slower.",
        "max" => "The slowest frame.",
        "ratio" => "This time over the baseline's. Below 1 is faster.",
        "95% interval" => "Where the true ratio lies, with 95% confidence.",
        "verdict" => "Faster or slower if the whole interval is on one side of 1, and otherwise unclear.",
        "speed-up" => "The time on the fewest threads, over this time.",
        "efficiency" => "The speed-up as a share of the growth in threads. At 100% no thread ever waits.",
        "touches" => "The bytes on the cache lines that it fetches or writes, whether it uses them or not.",
        "GB/s" => "The bytes that it touches, over its time.",
        "of limit" => {
            "The time that main memory needs for those bytes and for the gaps between them, over the time taken. Near \
             100% only fewer bytes or gaps will help; above it, caches supplied some."
        }
        _ => return None,
    })
}
