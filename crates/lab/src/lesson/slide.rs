//! A lesson's slide: where it is in the lesson, its words, the answers that can be clicked, and what glides.

use glam::{Vec2, vec2};
use stridelab_report::figure::{Anchor, Figure, Ink, text_width};
use stridelab_report::palette::{BLUE, GREEN, GREY, VERMILION};
use stridelab_report::{Block, Document};

use super::board::{Board, Mover};
use super::topics::Advice;
use super::{Mark, Phase, Prediction};

const MARGIN: f32 = 10.0;
const HEAD_BOTTOM: f32 = 34.0;
const BOARD_CORNER: Vec2 = vec2(52.0, 32.0);
const BOARD_SCALE: f32 = 1.07;
pub(super) const CAPTION_TOP: f32 = 434.0;
const MARK_HEIGHT: f32 = 28.0;

pub struct Slide {
    pub figure: Figure,
    /// In the order of their numbers.
    pub answers: Vec<AnswerBox>,
    movers: Vec<Mover>,
}

pub struct AnswerBox {
    pub label: String,
    pub min: Vec2,
    pub max: Vec2,
}

impl Slide {
    pub(super) fn blank() -> Self {
        Self { figure: Figure::blank_slide(), answers: Vec::new(), movers: Vec::new() }
    }

    /// Its figure, with each record only `share` of the way from where `earlier` had it.
    pub fn gliding_from(&self, earlier: &Self, share: f32) -> Figure {
        let mut figure = self.figure.clone();
        for mover in &self.movers {
            let Some(start) = earlier.movers.iter().find(|other| other.name == mover.name) else { continue };
            let shift = (start.place - mover.place) * (1.0 - share);
            figure.shapes[mover.shapes.clone()].iter_mut().for_each(|(shape, _)| shape.transform(1.0, shift));
        }
        figure
    }

    /// The title, and the four parts with the current one marked. `place` is a step's number in it, and their count.
    pub(super) fn head(&mut self, title: &str, phase: Phase, place: Option<[usize; 2]>) {
        let current = match phase {
            Phase::Picture | Phase::Predict => 0,
            Phase::Try => 1,
            Phase::Measure(_) => 2,
            Phase::Rule => 3,
        };
        self.figure.sized_text(vec2(MARGIN, 17.0), Anchor::Start, 22.0, title, Ink::Text);
        for (part, name) in ["Predict", "Try it", "Measure", "Rule"].into_iter().enumerate() {
            let (left, width, place) = (470.0 + 122.0 * part as f32, 114.0, place.filter(|_| part == current));
            let label = place.map_or(name.into(), |[number, count]| format!("{name}: {number} of {count}"));
            let done =
                place.map_or(f32::from(u8::from(part <= current)), |[number, count]| number as f32 / count as f32);
            self.figure.text(
                vec2(left, 13.0),
                Anchor::Start,
                &label,
                if part == current { Ink::Text } else { Ink::Quiet },
            );
            self.figure.rect(vec2(left, 24.0), vec2(left + width, 27.0), Ink::Rule);
            if done > 0.0 {
                self.figure.rect(vec2(left, 24.0), vec2(left + width * done, 27.0), Ink::Solid(BLUE));
            }
        }
    }

    /// Returns the height below them.
    pub(super) fn paragraphs(&mut self, texts: &[&str]) -> f32 {
        texts.iter().fold(HEAD_BOTTOM, |top, text| self.figure.paragraph(top + 22.0, 23.0, text, Ink::Text))
    }

    pub(super) fn board(&mut self, Board { figure, movers }: Board) {
        let first = self.figure.shapes.len();
        self.movers.extend(movers.into_iter().map(|Mover { name, place, shapes }| Mover {
            name,
            place: BOARD_CORNER + place * BOARD_SCALE,
            shapes: first + shapes.start..first + shapes.end,
        }));
        self.figure.insert(figure, BOARD_CORNER, BOARD_SCALE);
    }

    /// Below the board: what became of a prediction, and the reason for what the step did.
    pub(super) fn caption(&mut self, prediction: Option<&Prediction>, text: &str) {
        let top = prediction.map_or(CAPTION_TOP + 6.0, |prediction| self.mark(CAPTION_TOP, prediction));
        self.figure.paragraph(top, 18.0, text, Ink::Text);
    }

    /// Below the board, in place of a caption.
    pub(super) fn question(&mut self, text: &str, answers: &[String; 3]) {
        self.figure.paragraph(CAPTION_TOP + 2.0, 19.0, text, Ink::Text);
        for (place, label) in answers.iter().enumerate() {
            self.answer(vec2(MARGIN + 317.0 * place as f32, 490.0), vec2(306.0, 42.0), 19.0, label, false);
        }
    }

    pub(super) fn answers_in_rows(&mut self, top: f32, labels: [&str; 3], chosen: Option<usize>) {
        for (place, label) in labels.into_iter().enumerate() {
            self.answer(
                vec2(MARGIN, top + 26.0 + 68.0 * place as f32),
                vec2(620.0, 56.0),
                24.0,
                label,
                chosen == Some(place),
            );
        }
    }

    fn answer(&mut self, min: Vec2, size: Vec2, type_size: f32, label: &str, is_chosen: bool) {
        let (max, middle, number) = (min + size, min + vec2(0.0, size.y / 2.0), self.answers.len() + 1);
        self.figure.rect(min, max, if is_chosen { Ink::Wash(BLUE) } else { Ink::Shade });
        self.figure.outline(min, max, Ink::Solid(BLUE));
        self.figure.sized_text(middle + vec2(20.0, 0.0), Anchor::Middle, type_size, &number.to_string(), Ink::Quiet);
        self.figure.sized_text(middle + vec2(42.0, 0.0), Anchor::Start, type_size, label, Ink::Text);
        self.answers.push(AnswerBox { label: label.into(), min, max });
    }

    /// Returns the height below it.
    fn mark(&mut self, top: f32, Prediction { predicted, happened, mark, .. }: &Prediction) -> f32 {
        let (color, text) = match mark {
            Mark::Right => (GREEN, format!("You predicted “{predicted}”.")),
            Mark::Wrong => (VERMILION, format!("You predicted “{predicted}”, but the answer is “{happened}”.")),
            Mark::Undecided => {
                (GREY, format!("You predicted “{predicted}”. This measurement cannot say whether that is right."))
            }
        };
        let (min, width) = (vec2(MARGIN, top + 2.0), text_width(mark.word(), 18.0) + 20.0);
        let (badge, middle) = (vec2(width, MARK_HEIGHT - 4.0), min + vec2(0.0, MARK_HEIGHT / 2.0 - 2.0));
        self.figure.rect(min, vec2(self.figure.size.x - MARGIN, min.y + badge.y), Ink::Wash(color));
        self.figure.rect(min, min + badge, Ink::Solid(color));
        self.figure.sized_text(
            middle + vec2(width / 2.0, 0.0),
            Anchor::Middle,
            18.0,
            mark.word(),
            Ink::Solid([u8::MAX; 3]),
        );
        self.figure.sized_text(middle + vec2(width + 10.0, 0.0), Anchor::Start, 17.0, &text, Ink::Text);
        top + MARK_HEIGHT + 2.0
    }

    pub(super) fn result(&mut self, document: Document, prediction: Option<&Prediction>) {
        let top = prediction.map_or(HEAD_BOTTOM, |prediction| self.mark(HEAD_BOTTOM, prediction)) + 4.0;
        if let Some(result) = document.on_a_slide_below(top) {
            self.figure.insert(result, Vec2::ZERO, 1.0);
            return;
        }
        // Nothing could be timed, so there is no chart.
        let headlines = document.blocks.iter().filter_map(|block| match block {
            Block::Finding(text) | Block::Verdict { headline: text, .. } => Some(text),
            _ => None,
        });
        headlines.fold(top, |top, text| self.figure.paragraph(top + 16.0, 23.0, text, Ink::Text));
    }

    pub(super) fn rule(&mut self, rule: &[Advice]) {
        let mut top = self.figure.paragraph(HEAD_BOTTOM + 18.0, 26.0, "When to choose what", Ink::Text);
        for Advice { choose, when } in rule {
            top = self.figure.paragraph(top + 22.0, 24.0, choose, Ink::Solid(BLUE));
            top = self.figure.paragraph(top + 2.0, 21.0, when, Ink::Text);
        }
    }
}
