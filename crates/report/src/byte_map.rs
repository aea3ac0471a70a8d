//! A record's bytes, a cache line to a row.

use std::ops::Range;

pub const LINE_BYTES: usize = stridelab_memory::CACHE_LINE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum ByteKind {
    Used,
    Unused,
    /// Fields alternate between these two, where nothing is known of their use.
    Field,
    NextField,
    Padding,
}

impl ByteKind {
    fn letter(self) -> char {
        match self {
            Self::Used => 'U',
            Self::Unused => '.',
            Self::Field => '#',
            Self::NextField => '=',
            Self::Padding => '_',
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ByteSpan {
    pub label: String,
    pub bytes: Range<usize>,
    pub kind: ByteKind,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ByteMap {
    /// For each cache line, spans that cover it in order.
    pub lines: Vec<Vec<ByteSpan>>,
}

impl ByteMap {
    /// Holes are cut out of the spans. Together they cover the record.
    pub fn new(record_bytes: usize, spans: Vec<ByteSpan>, holes: &[Range<usize>]) -> Self {
        let mut owners = vec![None; record_bytes];
        spans.iter().for_each(|span| owners[span.bytes.clone()].fill(Some(span)));
        holes.iter().for_each(|hole| owners[hole.clone()].fill(None));
        let mut end = 0;
        let mut piece = |run: &[Option<&ByteSpan>]| {
            end += run.len();
            let (label, kind) =
                run[0].map_or((String::new(), ByteKind::Padding), |span| (span.label.clone(), span.kind));
            ByteSpan { label, bytes: end - run.len()..end, kind }
        };
        Self {
            lines: owners
                .chunks(LINE_BYTES)
                .map(|line| line.chunk_by(|a, b| a == b).map(&mut piece).collect())
                .collect(),
        }
    }

    /// The kinds that need explaining and occur.
    pub fn legend(&self) -> impl Iterator<Item = ByteKind> {
        let kinds = [ByteKind::Used, ByteKind::Unused, ByteKind::Padding];
        kinds.into_iter().filter(|&kind| self.lines.iter().flatten().any(|span| span.kind == kind))
    }

    /// A letter for each byte, and beside each line the names of what is used in it.
    pub fn to_text(&self) -> String {
        let lines = self.lines.iter().map(|line| {
            let letters: String = line.iter().flat_map(|span| span.bytes.clone().map(|_| span.kind.letter())).collect();
            let named = line.iter().filter(|span| !matches!(span.kind, ByteKind::Unused | ByteKind::Padding));
            let mut labels = Vec::from_iter(named.map(|span| &*span.label));
            labels.dedup();
            format!("{:4}  {letters:LINE_BYTES$}  {}", line[0].bytes.start, labels.join(" ")).trim_end().to_owned()
        });
        let legend = Vec::from_iter(self.legend().map(|kind| format!("{} {}", kind.letter(), <&str>::from(kind))));
        let legend = (!legend.is_empty()).then(|| format!("      {}", legend.join("   ")));
        lines.chain(legend).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_cut_at_a_cache_line_and_at_a_hole() {
        let span = |label: &str, bytes, kind| ByteSpan { label: label.into(), bytes, kind };
        let spans = vec![span("a", 0..60, ByteKind::Unused), span("b", 60..70, ByteKind::Used)];
        let text = ByteMap::new(72, spans, &[65..67, 70..72]).to_text();
        let expected =
            format!("   0  {}UUUU  b\n  64  {:64}  b\n      U used   . unused   _ padding", ".".repeat(60), "U__UUU__");
        assert_eq!(text, expected);
    }
}
