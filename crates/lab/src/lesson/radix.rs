//! A dozen depths through the radix sort: their bits, their keys, and three steps for each digit.

use glam::vec2;
use stridelab_report::figure::{Anchor, Figure, Ink};
use stridelab_report::palette::{GREY, ORANGE, VERMILION};
use stridelab_sort::{DigitPass, digit_passes, ordered_bits};

use super::cells::{CellRow, NEW, PLAIN, arrow, legend};
use super::player::TinyCase;

const COUNT: usize = 12;
const DEPTHS: [[f32; COUNT]; 2] = [
    [3.71, -1.24, 12.5, 0.43, -7.9, 3.27, 25.18, -0.62, 8.0, 1.13, -3.36, 6.4],
    [-40.0, 2.5, 2.4, -0.1, 0.0, 19.9, -2.5, 2.5, 100.0, 0.7, -19.9, 5.0],
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sight {
    Bits,
    Keys,
    /// Each of these has the number of the byte.
    Histogram(usize),
    PrefixSum(usize),
    Scatter(usize),
}

#[derive(Clone, Copy)]
pub enum RadixAction {
    Advance,
    SkipDigit,
    OtherDepths,
}

pub struct RadixCase {
    pub depths: [f32; COUNT],
    passes: [DigitPass; 4],
    sight: Sight,
}

impl Default for RadixCase {
    fn default() -> Self {
        Self { depths: DEPTHS[0], passes: digit_passes(&DEPTHS[0]), sight: Sight::Bits }
    }
}

impl RadixCase {
    /// The depths' indices after this many passes.
    fn order_after(&self, passes: usize) -> Vec<usize> {
        let Some(last) = passes.checked_sub(1) else { return (0..COUNT).collect() };
        self.passes[last].order.iter().map(|&index| index as usize).collect()
    }

    fn passes_done(&self) -> usize {
        match self.sight {
            Sight::Bits | Sight::Keys => 0,
            Sight::Histogram(byte) | Sight::PrefixSum(byte) => byte,
            Sight::Scatter(byte) => byte + 1,
        }
    }

    /// The depths as they stand now.
    pub fn arranged(&self) -> Vec<f32> {
        self.order_after(self.passes_done()).into_iter().map(|index| self.depths[index]).collect()
    }

    fn digit(&self, index: usize, byte: usize) -> usize {
        ordered_bits(self.depths[index]).to_le_bytes()[byte].into()
    }

    fn draw_bits(&self, slide: &mut Figure) {
        let is_flipped = self.sight == Sight::Keys;
        legend(
            slide,
            if is_flipped {
                &[(ORANGE, "flipped")]
            } else {
                &[(VERMILION, "sign"), (NEW, "exponent"), (PLAIN, "mantissa")]
            },
        );
        slide.text(
            vec2(790.0, 44.0),
            Anchor::End,
            if is_flipped { "the key, in hex" } else { "the float, in hex" },
            Ink::Quiet,
        );
        slide.text(vec2(62.0, 44.0), Anchor::End, "depth", Ink::Quiet);
        for (index, depth) in self.depths.into_iter().enumerate() {
            let bits = if is_flipped { ordered_bits(depth) } else { depth.to_bits() };
            let row = CellRow::new(72.0, 56.0 + 26.0 * index as f32, 19.0, 22.0);
            slide.sized_text(row.corner + vec2(-10.0, 11.0), Anchor::End, 16.0, &depth.to_string(), Ink::Text);
            slide.sized_text(vec2(696.0, row.corner.y + 11.0), Anchor::Start, 16.0, &format!("{bits:08X}"), Ink::Text);
            for place in 0..32 {
                let color = match place {
                    _ if is_flipped => ((bits ^ depth.to_bits()) << place >> 31 == 1).then_some(ORANGE),
                    0 => Some(VERMILION),
                    1..=8 => Some(NEW),
                    _ => Some(PLAIN),
                };
                row.cell(slide, place, color, 13.0, &(bits << place >> 31).to_string());
            }
        }
    }

    fn draw_row(&self, slide: &mut Figure, row: CellRow, order: &[usize], byte: usize) {
        for (place, &index) in order.iter().enumerate() {
            row.cell(slide, place, Some(PLAIN), 16.0, &self.depths[index].to_string());
            let digits = CellRow::new(
                row.corner.x + row.pitch.x * place as f32 + 3.0,
                row.corner.y + row.pitch.y + 2.0,
                13.6,
                18.0,
            );
            for cell in 0..4 {
                let (centre, text) = (digits.at(cell, 0.5), format!("{:02X}", self.digit(index, 3 - cell)));
                if 3 - cell == byte {
                    slide.rect(centre - vec2(7.0, 9.0), centre + vec2(7.0, 9.0), Ink::Wash(ORANGE));
                }
                slide.sized_text(
                    centre,
                    Anchor::Middle,
                    10.0,
                    &text,
                    if 3 - cell == byte { Ink::Text } else { Ink::Quiet },
                );
            }
        }
        row.name(slide, 0.5, "depth");
        row.name(slide, 1.45, "key");
    }

    fn draw_pass(&self, slide: &mut Figure, byte: usize) {
        legend(slide, &[(ORANGE, "this pass's digit")]);
        let [input, digits, counts, starts, output] =
            [40.0, 150.0, 178.0, 206.0, 290.0].map(|top| CellRow::new(66.0, top, 61.0, 25.0));
        let (DigitPass { histogram, starts: sums, .. }, before) = (&self.passes[byte], self.order_after(byte));
        let used = Vec::from_iter((0..256).filter(|&digit| histogram[digit] > 0));
        let bucket = |index| used.binary_search(&self.digit(index, byte)).expect("each key was counted");
        self.draw_row(slide, input, &before, byte);
        before
            .iter()
            .enumerate()
            .for_each(|(place, &index)| arrow(slide, &[input.at(place, 1.9), digits.at(bucket(index), -0.1)], GREY));
        digits.name(slide, 0.5, "digit");
        counts.name(slide, 0.5, "count");
        let has_starts = self.sight != Sight::Histogram(byte);
        for (place, &digit) in used.iter().enumerate() {
            digits.cell(slide, place, Some(ORANGE), 16.0, &format!("{digit:02X}"));
            counts.cell(slide, place, None, 16.0, &histogram[digit].to_string());
            has_starts.then(|| starts.cell(slide, place, Some(NEW), 16.0, &sums[digit].to_string()));
        }
        has_starts.then(|| starts.name(slide, 0.5, "start"));
        if self.sight == Sight::Scatter(byte) {
            let after = self.order_after(byte + 1);
            self.draw_row(slide, output, &after, byte);
            output.name(slide, 2.25, "place");
            for (place, &index) in after.iter().enumerate() {
                arrow(slide, &[starts.at(bucket(index), 1.1), output.at(place, -0.1)], NEW);
                output.note(slide, place, 2.25, place);
            }
        }
    }
}

impl TinyCase for RadixCase {
    type Action = RadixAction;
    const BUTTONS: &[(RadixAction, &str)] =
        &[(RadixAction::SkipDigit, "Do a whole pass"), (RadixAction::OtherDepths, "Other depths")];
    const SCRIPT: &[RadixAction] = &[RadixAction::Advance; 13];

    fn allows(&self, action: RadixAction) -> bool {
        matches!(action, RadixAction::OtherDepths) || self.sight != Sight::Scatter(3)
    }

    fn act(&mut self, action: RadixAction) {
        self.sight = match (action, self.sight) {
            (RadixAction::OtherDepths, sight) => {
                self.depths = DEPTHS[usize::from(self.depths == DEPTHS[0])];
                self.passes = digit_passes(&self.depths);
                sight
            }
            (RadixAction::SkipDigit, _) => Sight::Scatter(self.passes_done()),
            (_, Sight::Bits) => Sight::Keys,
            (_, Sight::Keys | Sight::Scatter(_)) => Sight::Histogram(self.passes_done()),
            (_, Sight::Histogram(byte)) => Sight::PrefixSum(byte),
            (_, Sight::PrefixSum(byte)) => Sight::Scatter(byte),
        };
    }

    fn draw(&self, slide: &mut Figure) {
        match self.sight {
            Sight::Bits | Sight::Keys => self.draw_bits(slide),
            Sight::Histogram(byte) | Sight::PrefixSum(byte) | Sight::Scatter(byte) => self.draw_pass(slide, byte),
        }
    }

    fn caption(&self) -> String {
        match self.sight {
            Sight::Bits => "A radix sort reads bits as whole numbers. For positive floats that gives the right order. But a negative one \
                            has its top bit set, so it would come last, and the more negative it is, the later."
                .into(),
            Sight::Keys => "The key flip mends that: flip every bit of a negative float, and only the sign of any other. Now a smaller \
                            depth has a smaller key. Each byte of the key, two hex letters, is one digit."
                .into(),
            Sight::Histogram(byte) => format!(
                "Pass {} of 4, histogram. Read each key once, and count how often each value of this digit occurs. There are 256 \
                counters; those that stay at zero are not drawn.",
                byte + 1
            ),
            Sight::PrefixSum(byte) => format!(
                "Pass {} of 4, prefix sum. Add up the counts to the left of each digit. That is the place where the keys with that digit start.",
                byte + 1
            ),
            Sight::Scatter(3) => "Pass 4 of 4, scatter. Keys with the same top digit keep the order that the lower digits gave them, so \
                                  the depths are now sorted. No two were ever compared."
                .into(),
            Sight::Scatter(byte) => format!(
                "Pass {} of 4, scatter. Read the keys again, and put each at the next free place of its digit. Keys with the same digit \
                keep their order. The bottom row is the next pass's input.",
                byte + 1
            ),
        }
    }
}
