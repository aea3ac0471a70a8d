//! Eight particles in one register: how each layout loads them, and how they branch.

use glam::vec2;
use stridelab_report::figure::{Anchor, Ink};
use stridelab_report::palette::GREY;
use stridelab_report::units::counted;
use stridelab_simd::{Floats, Isa, Job, MAX_LANES, Mask, Simd, Words};
use stridelab_store::{LANE_BYTES, Layout, Strategy};

use super::board::{Board, CellRow, MOVED, NEW, PLAIN, arrow, legend};
use super::player::{Cue, TinyCase};
use super::question::Question;
use crate::{cache_lines, layouts};

const LANES: usize = 8;
const COLUMN_NAMES: [&str; 12] = ["x", "y", "z", "vx", "vy", "vz", "age", "die", "r", "g", "b", "e"];
/// The column of the heights.
const Y: usize = 1;
const HEIGHTS: [[f32; LANES]; 3] = [
    [2.5, -0.2, 0.8, 4.0, -0.1, 1.3, -0.4, 3.1],
    [1.5, 0.2, 2.8, 0.6, 3.3, 0.1, 4.2, 2.0],
    [-0.3, -0.1, 0.4, -0.2, -0.5, -0.1, -0.6, -0.2],
];
const SPEEDS: [f32; LANES] = [-1.0, -6.0, 3.0, -2.0, -4.0, 5.0, -8.0, 1.0];

#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// One lane, in AoS.
    Scalar,
    Load(Layout),
    Mask,
    Select,
}

#[derive(Clone, Copy)]
pub enum LaneAction {
    Show(Sight),
    OtherHeights,
}

pub struct LaneCase {
    pub sight: Sight,
    pub heights: [f32; LANES],
}

impl Default for LaneCase {
    fn default() -> Self {
        Self { sight: Sight::Scalar, heights: HEIGHTS[0] }
    }
}

/// `if (y < 0) vy = -vy / 2`, on this machine's own vectors.
struct Bouncing([f32; LANES]);

pub struct Bounce {
    pub is_below: [bool; LANES],
    bounced: [f32; LANES],
    pub selected: [f32; LANES],
}

impl Job for Bouncing {
    type Output = Bounce;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Bounce {
        let padded =
            |floats: [f32; LANES]| -> [u32; MAX_LANES] { std::array::from_fn(|lane| floats[lane % LANES].to_bits()) };
        let (heights, speeds, mut mask, [mut bounced, mut selected]) =
            (padded(self.0), padded(SPEEDS), 0, [[0; MAX_LANES]; 2]);
        for lane in (0..LANES).step_by(S::LANES) {
            let (is_below, speed) =
                (simd.read(&heights[lane..]).as_floats().lt(simd.float(0.0)), simd.read(&speeds[lane..]).as_floats());
            mask |= is_below.bits() << lane;
            simd.write(&mut bounced[lane..], (speed * simd.float(-0.5)).to_bits());
            simd.write(&mut selected[lane..], is_below.select(speed * simd.float(-0.5), speed).to_bits());
        }
        let [bounced, selected] =
            [bounced, selected].map(|bits| std::array::from_fn(|lane| f32::from_bits(bits[lane])));
        Bounce { is_below: std::array::from_fn(|lane| mask >> lane & 1 == 1), bounced, selected }
    }
}

/// For each column of the eight particles, its array and its place there, in numbers from the start.
fn places(layout: Layout) -> Vec<[(usize, usize); LANES]> {
    let mapping = cache_lines::mapping(Strategy::default().with_layout(layout));
    let place = |column, slot| (mapping.group_of(column), mapping.offset(column, slot) / LANE_BYTES);
    (0..COLUMN_NAMES.len()).map(|column| std::array::from_fn(|slot| place(column, slot))).collect()
}

/// How many loads bring in the eight heights: one for each run of them in memory.
pub fn loads(layout: Layout) -> usize {
    places(layout)[Y].chunk_by(|a, b| a.1 + 1 == b.1).count()
}

impl LaneCase {
    pub fn bounce(&self) -> Bounce {
        Isa::best().run(Bouncing(self.heights))
    }

    /// Rows as wide as a register. Returns the height of the row that has the first particle's y.
    fn draw_memory(&self, board: &mut Board, layout: Layout) -> f32 {
        let (places, mut height_of_y) = (places(layout), 0.0);
        let mut in_order =
            Vec::from_iter((0..COLUMN_NAMES.len()).flat_map(|column| (0..LANES).map(move |slot| (column, slot))));
        in_order.sort_by_key(|&(column, slot)| places[column][slot]);
        let are_apart = layout == Layout::Soa;
        board.heading(
            44.0,
            layouts::name(layout),
            if are_apart { "twelve arrays; each goes on" } else { "one array, in rows of 32 bytes" },
        );
        for (place, &(column, slot)) in in_order.iter().enumerate() {
            let row = CellRow::new(12.0, 62.0 + 25.5 * (place / LANES) as f32, 42.0, 22.0);
            let color = if column == Y { MOVED } else { GREY };
            board.mover([column, slot], row.at(place % LANES, 0.0), |figure| {
                row.cell(figure, place % LANES, Some(color), 13.0, &format!("{}{slot}", COLUMN_NAMES[column]))
            });
            if are_apart && slot == 0 {
                board.figure.text(row.at(LANES, 0.5) - vec2(18.0, 0.0), Anchor::Start, "…", Ink::Quiet);
            }
            if (column, slot) == (Y, 0) {
                height_of_y = row.at(0, 0.5).y;
            }
        }
        height_of_y
    }

    fn draw_register(board: &mut Board, top: f32, column: usize, lanes: usize) {
        let (row, color) = (CellRow::new(452.0, top, 42.0, 22.0), if column == Y { MOVED } else { GREY });
        for lane in 0..LANES {
            let text = if lane < lanes { format!("{}{lane}", COLUMN_NAMES[column]) } else { String::new() };
            row.cell(&mut board.figure, lane, (lane < lanes).then_some(color), 13.0, &text);
        }
    }

    fn draw_load(&self, board: &mut Board, layout: Layout, lanes: usize) {
        legend(&mut board.figure, &[(MOVED, "a height, y"), (GREY, "another number")]);
        let (height, is_transposed) = (self.draw_memory(board, layout), lanes > 1 && loads(layout) > 1);
        let mut label =
            |at: f32, text: &str| board.figure.sized_text(vec2(452.0, at), Anchor::Start, 16.0, text, Ink::Text);
        if !is_transposed {
            label(44.0, if lanes == 1 { "A register: a load for each particle" } else { "A register, after one load" });
            Self::draw_register(board, height - 11.0, Y, lanes);
            return arrow(&mut board.figure, &[vec2(372.0, height), vec2(446.0, height)], MOVED);
        }
        label(44.0, &format!("{}, of four numbers each", counted(loads(layout) as u64, "load")));
        label(246.0, "Transposed by shuffles: a register for each");
        for slot in 0..LANES {
            let row = CellRow::new(452.0 + 168.0 * (slot / 4) as f32, 62.0 + 25.5 * (slot % 4) as f32, 42.0, 22.0);
            for (column, name) in COLUMN_NAMES[..4].iter().enumerate() {
                row.cell(
                    &mut board.figure,
                    column,
                    Some(if column == Y { MOVED } else { GREY }),
                    13.0,
                    &format!("{name}{slot}"),
                );
            }
        }
        arrow(&mut board.figure, &[vec2(372.0, 111.0), vec2(446.0, 111.0)], MOVED);
        arrow(&mut board.figure, &[vec2(618.0, 170.0), vec2(618.0, 230.0)], MOVED);
        (0..4).for_each(|column| Self::draw_register(board, 264.0 + 25.5 * column as f32, column, LANES));
    }

    fn draw_branch(&self, board: &mut Board) {
        let Bounce { is_below, bounced, selected } = self.bounce();
        legend(&mut board.figure, &[(MOVED, "below the floor"), (PLAIN, "above it")]);
        board.figure.code(vec2(12.0, 44.0), 17.0, "if (y < 0) vy = -vy / 2;", Ink::Text);
        let by_mask = is_below.map(|is_below| if is_below { MOVED } else { PLAIN });
        let taken_if = |wanted: bool, color| is_below.map(|is_below| (is_below == wanted).then_some(color));
        let mut rows = vec![
            ("y", self.heights, by_mask.map(Some)),
            ("mask = y < 0", is_below.map(|it| u8::from(it).into()), by_mask.map(Some)),
        ];
        if self.sight == Sight::Select {
            rows.extend([
                ("kept = vy", SPEEDS, taken_if(false, PLAIN)),
                ("bounced = -vy / 2", bounced, taken_if(true, MOVED)),
                ("vy = mask ? bounced : kept", selected, [Some(NEW); LANES]),
            ]);
        }
        for (number, (code, values, colors)) in rows.into_iter().enumerate() {
            let row = CellRow::new(280.0, 92.0 + 54.0 * number as f32, 64.0, 36.0);
            board.figure.code(vec2(12.0, row.at(0, 0.5).y), 15.0, code, Ink::Text);
            for lane in 0..LANES {
                row.cell(&mut board.figure, lane, colors[lane], 18.0, &values[lane].to_string());
                (number == 0).then(|| row.note(&mut board.figure, lane, -0.3, format!("lane {lane}")));
            }
        }
    }
}

impl TinyCase for LaneCase {
    type Action = LaneAction;
    const BUTTONS: &[(LaneAction, &str)] = &[
        (LaneAction::Show(Sight::Load(Layout::Soa)), "Load from SoA"),
        (LaneAction::Show(Sight::Load(Layout::Aos)), "Load from AoS"),
        (LaneAction::Show(Sight::Load(Layout::Aosoa8)), "Load from AoSoA8"),
        (LaneAction::Show(Sight::Select), "Branch"),
        (LaneAction::OtherHeights, "Other heights"),
    ];
    const SCRIPT: &[Cue<LaneAction>] = {
        use LaneAction::Show;
        &[
            Cue::Do(Show(Sight::Load(Layout::Soa))),
            Cue::Ask(Show(Sight::Load(Layout::Aos))),
            Cue::Do(Show(Sight::Load(Layout::Aosoa8))),
            Cue::Do(Show(Sight::Mask)),
            Cue::Ask(Show(Sight::Select)),
        ]
    };

    fn allows(&self, action: LaneAction) -> bool {
        match action {
            LaneAction::Show(sight) => sight != self.sight,
            LaneAction::OtherHeights => matches!(self.sight, Sight::Mask | Sight::Select),
        }
    }

    fn act(&mut self, action: LaneAction) {
        match action {
            LaneAction::Show(sight) => self.sight = sight,
            LaneAction::OtherHeights => {
                self.heights =
                    *HEIGHTS.iter().cycle().skip_while(|&&it| it != self.heights).nth(1).expect("they repeat")
            }
        }
    }

    fn draw(&self, board: &mut Board) {
        match self.sight {
            Sight::Scalar => self.draw_load(board, Layout::Aos, 1),
            Sight::Load(layout) => self.draw_load(board, layout, LANES),
            Sight::Mask | Sight::Select => self.draw_branch(board),
        }
    }

    fn caption(&self) -> String {
        let below = self.bounce().is_below.into_iter().filter(|&is_below| is_below).count();
        let loads = |layout| counted(loads(layout) as u64, "load");
        match self.sight {
            Sight::Scalar => "Here are eight particles, and we want their heights. Plain code loads one height, works on it, and goes on to \
                              the next. It uses one lane of a register that has eight, so seven stand idle."
                .into(),
            Sight::Load(Layout::Soa) => format!(
                "A load copies 32 bytes that lie side by side. In SoA those are the eight heights, so {} fills every lane. From \
                here on, each instruction works on eight particles.",
                loads(Layout::Soa)
            ),
            Sight::Load(Layout::Aos) => format!(
                "In AoS the heights lie 48 bytes apart, so it takes {}. Each brings three other numbers along, and shuffles must \
                sort them into registers. That transposition is work that SoA does not have, and it is done again to store them.",
                loads(Layout::Aos)
            ),
            Sight::Load(layout) => format!(
                "This is why tiles of eight exist. A tile keeps each number of eight particles side by side, exactly as wide as the \
                register, so it takes {} as in SoA. And it is still one array, so the loop reads memory in one stream.",
                loads(layout)
            ),
            Sight::Mask => format!(
                "A particle that is below the floor must bounce, and {below} of these eight must. But all lanes run the same \
                instruction, so none can jump alone. The comparison gives a mask instead: one truth value in each lane."
            ),
            Sight::Select if below == 0 => "No lane is below the floor, so the mask selects no bounce and all that work is wasted. Real code \
                                            first tests whether the whole mask is zero, and then skips the bounce with one branch."
                .into(),
            Sight::Select => format!(
                "All eight lanes compute the bounce, and the mask then selects it in {below} of them. So a branch costs the sum of its two \
                sides. In return there is no jump for the processor to guess wrong."
            ),
        }
    }

    fn question(&self, _: LaneAction, after: &Self) -> Option<Question> {
        let Bounce { is_below, bounced, .. } = after.bounce();
        let below = is_below.into_iter().filter(|&is_below| is_below).count();
        match after.sight {
            Sight::Load(layout) => Question::how_many(
                format!(
                    "A load copies bytes that lie side by side. How many loads bring in all eight heights from {}?",
                    layouts::name(layout)
                ),
                "load",
                [1, 2, LANES],
                loads(layout),
            ),
            _ => Question::how_many(
                format!("The mask is true in {below} of the lanes. How many lanes will compute the bounce?"),
                "lane",
                [0, below, LANES],
                bounced.len(),
            ),
        }
    }
}
