//! A dozen depths through the radix sort: their bits, their keys, and three steps for each digit.

use glam::vec2;
use stridelab_report::figure::{Anchor, Figure, Ink};
use stridelab_report::palette::{GREY, ORANGE, VERMILION};
use stridelab_sort::{DigitPass, digit_passes, ordered_bits};

use super::board::{Board, CellRow, NEW, PLAIN, arrow, legend};
use super::player::{Cue, TinyCase};
use super::question::Question;

const COUNT: usize = 12;
const DEPTHS: [[f32; COUNT]; 2] = [
    [3.71, -1.24, 12.5, 0.43, -7.9, 3.27, 25.18, -0.62, 8.0, 1.13, -3.36, 6.4],
    [-40.0, 2.5, 2.4, -0.1, 0.0, 19.9, -2.5, 2.5, 100.0, 0.7, -19.9, 5.0],
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sight {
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
    pub sight: Sight,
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
            slide.code(vec2(710.0, row.corner.y + 11.0), 16.0, &format!("{bits:08X}"), Ink::Text);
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

    /// The keys glide to and from the row that `is_latest`.
    fn draw_row(&self, board: &mut Board, row: CellRow, order: &[usize], byte: usize, is_latest: bool) {
        for (place, &index) in order.iter().enumerate() {
            let draw = |slide: &mut Figure| {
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
            };
            if is_latest { board.mover([0, index], row.at(place, 0.0), draw) } else { draw(&mut board.figure) }
        }
        let slide = &mut board.figure;
        row.name(slide, 0.5, "depth");
        row.name(slide, 1.45, "key");
    }

    fn draw_pass(&self, board: &mut Board, byte: usize) {
        legend(&mut board.figure, &[(ORANGE, "this pass's digit")]);
        let [input, digits, counts, starts, output] =
            [40.0, 150.0, 178.0, 206.0, 290.0].map(|top| CellRow::new(66.0, top, 61.0, 25.0));
        let (DigitPass { histogram, starts: sums, .. }, before) = (&self.passes[byte], self.order_after(byte));
        let used = Vec::from_iter((0..256).filter(|&digit| histogram[digit] > 0));
        let bucket = |index| used.binary_search(&self.digit(index, byte)).expect("each key was counted");
        self.draw_row(board, input, &before, byte, self.sight != Sight::Scatter(byte));
        let slide = &mut board.figure;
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
            self.draw_row(board, output, &after, byte, true);
            let slide = &mut board.figure;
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
    const SCRIPT: &[Cue<RadixAction>] = {
        let (step, ask) = (Cue::Do(RadixAction::Advance), Cue::Ask(RadixAction::Advance));
        &[ask, step, step, ask, step, step, step, step, step, step, step, step, step]
    };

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

    fn draw(&self, board: &mut Board) {
        match self.sight {
            Sight::Bits | Sight::Keys => self.draw_bits(&mut board.figure),
            Sight::Histogram(byte) | Sight::PrefixSum(byte) | Sight::Scatter(byte) => self.draw_pass(board, byte),
        }
    }

    fn caption(&self) -> String {
        let (name, byte) = match self.sight {
            Sight::Bits => return "A radix sort reads a key's bits as a whole number. A float has a sign, then an exponent, and then a mantissa. \
                The exponent comes before the mantissa, so of two positive floats the larger also has the larger bits."
                .into(),
            Sight::Keys => return "A negative float has its top bit set, so it would come last, and the more negative, the later. So flip every \
                bit of a negative float, and only the sign of any other. Now a smaller depth has a smaller key. Each byte of it is one digit."
                .into(),
            Sight::Histogram(byte) => ("count", byte),
            Sight::PrefixSum(byte) => ("add up", byte),
            Sight::Scatter(byte) => ("scatter", byte),
        };
        let DigitPass { histogram, starts, .. } = &self.passes[byte];
        let (used, last) = (
            histogram.iter().filter(|&&count| count > 0).count(),
            histogram.iter().rposition(|&count| count > 0).unwrap_or(0),
        );
        let order = if self.arranged().is_sorted() { "are sorted" } else { "are not yet sorted" };
        let reason = match self.sight {
            Sight::Histogram(0) => "Count how often each value of the lowest digit occurs, because each value needs that many places in the \
                output. There are 256 counters; those that stay at zero are not drawn."
                .into(),
            Sight::PrefixSum(0) => "Add up the counts to the left of each digit. That many keys must come before it, so that is where its \
                own keys start."
                .into(),
            Sight::Scatter(0) => format!("Put each key at the next free place of its digit. The keys are now in the order of their lowest byte, which matters least, and the depths {order}."),
            Sight::Histogram(1) => "The output is the next pass's input. A count does not depend on the order of the keys, so a fast sort takes \
                all four counts in one read."
                .into(),
            Sight::PrefixSum(1) => format!("This adds up 256 counters for only {COUNT} keys. It is nothing beside a million keys, but it is why a radix sort loses on a few."),
            Sight::Scatter(1) => "Keys with the same digit keep their order, since they are read from left to right. So this pass does not undo \
                the first, and the keys are in the order of their two lowest bytes."
                .into(),
            Sight::Histogram(2) => format!("{used} values occur. A digit is one byte because 256 counters, and the 256 places that keys are written to, fit the fastest cache."),
            Sight::PrefixSum(2) => format!("Digit {last:02X} starts at place {0}, because {0} keys have a smaller digit. It took no comparison of two keys to find that out.", starts[last]),
            Sight::Scatter(2) => format!("The keys are in the order of three of their four bytes, and the depths {order}. The sign is in the byte that is left."),
            Sight::Histogram(_) => format!("The top byte has the sign and most of the exponent. It matters most, so it comes last: the last pass overrules all others. {used} values occur."),
            Sight::PrefixSum(_) => format!("The flip gave negative depths the digits below 80, so those {} keys get the first places.", histogram[..128].iter().sum::<u32>()),
            _ => format!("Keys with the same top digit keep the order that the lower digits gave them, so the depths {order}. Each key was moved four times, however many there are."),
        };
        format!("Pass {} of 4: {name}. {reason}", byte + 1)
    }

    fn question(&self, _: RadixAction, after: &Self) -> Option<Question> {
        let mut ascending = self.depths;
        ascending.sort_by(f32::total_cmp);
        match after.sight {
            Sight::Keys => {
                let answers = [ascending[0], *ascending.iter().rfind(|&&depth| depth < 0.0)?, ascending[COUNT - 1]];
                let last = self.depths.into_iter().max_by_key(|depth| depth.to_bits())?;
                Question::new(
                    "Suppose these bits were sorted as they are, as whole numbers. Which depth would come last?",
                    answers,
                    last,
                )
            }
            Sight::Scatter(byte) => {
                let mut answers = [ascending[0], self.arranged()[0], after.arranged()[0]];
                answers.sort_by(f32::total_cmp);
                Question::new(
                    format!("Pass {} now scatters the keys by this digit. Which depth will land in place 0?", byte + 1),
                    answers,
                    after.arranged()[0],
                )
            }
            _ => None,
        }
    }
}
