//! The tiny cases, checked on their stores, and their captions after any buttons.

use std::collections::HashSet;

use fastrand::Rng;
use stridelab_report::figure::Primitive;
use stridelab_store::Layout;

use super::board::Board;
use super::deletion::{DeletionAction, DeletionCase, contents};
use super::growth::{GrowthAction, GrowthCase};
use super::handles::{Answer, HandleAction, HandleCase};
use super::lanes::{LaneCase, loads};
use super::layouts::{LayoutAction, LayoutCase, Work};
use super::player::{Cue, TinyCase};
use super::radix::RadixCase;
use super::*;

fn after<C: TinyCase>(actions: &[C::Action]) -> C {
    let mut case = C::default();
    actions.iter().for_each(|&action| case.act(action));
    case
}

fn script<C: TinyCase>() -> impl Iterator<Item = C::Action> {
    C::SCRIPT.iter().map(|&(Cue::Do(action) | Cue::Ask(action))| action)
}

/// Presses buttons at random. `check` gets what `observe` saw before the latest press, the case, and its caption.
fn press_at_random<C: TinyCase, T>(observe: impl Fn(&C) -> T, check: impl Fn(T, &C, &str)) {
    for seed in 0..20 {
        let (mut random, mut case) = (Rng::with_seed(seed), C::default());
        let actions = Vec::from_iter(C::BUTTONS.iter().map(|&(action, _)| action).chain(script::<C>()));
        for action in (0..60).map(|_| actions[random.usize(..actions.len())]) {
            if case.allows(action) {
                let before = observe(&case);
                case.act(action);
                case.draw(&mut Board::blank());
                check(before, &case, &case.caption());
            }
        }
    }
}

/// The number that follows `words`, if the caption has them.
fn number_after(caption: &str, words: &str) -> Option<usize> {
    caption.split_once(words)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

#[track_caller]
fn says_only_if(caption: &str, words: &str, is_true: bool) {
    assert!(is_true || !caption.contains(words), "`{words}` is false in: {caption}");
}

#[track_caller]
fn counts_rightly(caption: &str, words: &str, number: usize) {
    assert!(number_after(caption, words).is_none_or(|said| said == number), "`{words}` is {number}: {caption}");
}

#[test]
fn each_layout_fetches_the_lines_that_its_caption_says() {
    // Sixteen particles of 48 bytes, of which the age is 4, motion is 24, and the hot part is 32. Particle 5 starts at byte 240.
    let expected = |layout, work| match (layout, work) {
        (Layout::Soa, Work::Age) => 1,
        (Layout::Aosoa8, Work::Age) | (Layout::Aos | Layout::HotCold, Work::Lookup) => 2,
        (Layout::Soa | Layout::Aosoa8, Work::Move) | (Layout::Aosoa8, Work::Lookup) => 6,
        (Layout::HotCold, _) => 8,
        _ => 12,
    };
    press_at_random(
        |_| (),
        |(), case: &LayoutCase, caption| {
            let lines = [Layout::Aos, case.layout].map(|layout| expected(layout, case.work));
            assert_eq!(case.fetches().map(|it| it.fetched_lines()), lines);
            assert!(lines.iter().all(|lines| caption.contains(&format!(" {lines} line"))), "{caption}");
        },
    );
    assert_eq!(after::<LayoutCase>(&[LayoutAction::Run(Work::Lookup)]).fetches()[0].used_bytes(), 48);
}

#[test]
fn only_aos_needs_a_load_for_each_lane_and_the_mask_does_what_a_branch_would() {
    assert_eq!([Layout::Soa, Layout::Aosoa8, Layout::Aos].map(loads), [1, 1, 8]);
    assert_eq!(LaneCase::default().bounce().selected, [-1.0, 3.0, 3.0, -2.0, 2.0, 5.0, 4.0, 1.0]);
    press_at_random(
        |_| (),
        |(), case: &LaneCase, caption| {
            let below = case.heights.iter().filter(|&&height| height < 0.0).count();
            ["bounce, and ", "selects it in "].into_iter().for_each(|words| counts_rightly(caption, words, below));
            says_only_if(caption, "No lane is below", below == 0);
        },
    );
}

fn rows(case: &DeletionCase) -> [String; 3] {
    case.stores.each_ref().map(|store| contents(store).iter().map(|it| it.map_or('.', |it| it.0)).collect())
}

#[test]
fn each_deletion_fills_the_gap_in_its_own_way() {
    use DeletionAction::*;
    assert_eq!(rows(&after(&[RemoveOldest])), [".BCDEFGHJKLMNOPQRSTU", "UBCDEFGHJKLMNOPQRST", "BCDEFGHJKLMNOPQRSTU"]);
    assert_eq!(
        rows(&after(&[RemoveOldest, Insert])),
        ["VBCDEFGHJKLMNOPQRSTU", "UBCDEFGHJKLMNOPQRSTV", "BCDEFGHJKLMNOPQRSTUV"]
    );
}

#[test]
fn deletions_captions_count_what_moved_after_any_buttons() {
    press_at_random(rows, |before, case: &DeletionCase, caption| {
        let now = rows(case);
        let [_, swapped, shifted] = [0, 1, 2].map(|it| {
            now[it]
                .char_indices()
                .filter(|&(slot, letter)| before[it].find(letter).is_some_and(|was| was != slot))
                .count()
        });
        counts_rightly(caption, "fills the gap with ", swapped);
        ["must move the ", "it is the first, so ", "so it moves "]
            .into_iter()
            .for_each(|words| counts_rightly(caption, words, shifted));
        ["step over ", "links the "]
            .into_iter()
            .for_each(|words| counts_rightly(caption, words, now[0].matches('.').count()));
        says_only_if(caption, "Swap fills", swapped > 0);
        says_only_if(caption, "gap was at the end", swapped == 0);
        says_only_if(caption, "no record was behind it", shifted == 0);
        says_only_if(caption, "there was no hole", !before[0].contains('.'));
        if let Some(slot) = number_after(caption, "takes slot ") {
            assert!(!before[0].contains(&now[0][slot..=slot]), "{caption}");
        }
    });
}

#[test]
fn only_the_handle_never_lies() {
    use Answer::*;
    let mut case = HandleCase::default();
    let answers = script::<HandleCase>().map(|action| {
        case.act(action);
        case.answers()
    });
    let (reused, emptied) = ([Stale, Other('N'), Other('N')], [Stale, EmptySlot, EmptySlot]);
    let swapped = [Stale, Other('M'), Other('M')];
    let expected = [emptied, reused, swapped, [Right; 3], [Right, Right, FreedMemory], [Right, EmptySlot, FreedMemory]];
    assert_eq!(Vec::from_iter(answers), expected);
}

#[test]
fn a_reallocation_always_leaves_the_pointer_dangling_and_the_captions_follow_the_table() {
    let mut case = HandleCase::default();
    let addresses = (0..10).map(|_| {
        [HandleAction::Keep, HandleAction::Reallocate].into_iter().for_each(|action| case.act(action));
        assert_eq!(case.answers(), [Answer::Right, Answer::Right, Answer::FreedMemory]);
        case.keepers[0].address
    });
    assert_eq!(HashSet::<_>::from_iter(addresses).len(), 10);

    let observe = |case: &HandleCase| case.keepers[0].store.slots().generations().to_vec();
    press_at_random(observe, |before, case, caption| {
        let (now, answers) = (observe(case), case.answers());
        assert!(matches!(answers[0], Answer::Right | Answer::Stale));
        says_only_if(caption, "pointer dangles", answers[2] == Answer::FreedMemory);
        says_only_if(caption, "all three ways lead", answers == [Answer::Right; 3]);
        says_only_if(caption, "No id is free", before.iter().all(|generation| generation % 2 == 1));
        if let Some(id) = number_after(caption, "generation of id ").or(number_after(caption, "reuses id ")) {
            assert_eq!(now[id], before[id] + 1);
            ["rises to ", "rises again, to "]
                .into_iter()
                .for_each(|words| counts_rightly(caption, words, now[id] as usize));
        }
    });
}

#[test]
fn growths_captions_agree_with_the_spare_slots_and_the_copies_after_any_buttons() {
    let observe = |case: &GrowthCase| {
        case.stores.each_ref().map(|it| (it.copied_bytes() / 256, it.slots().address(0, 0), it.slots().allocated()))
    };
    press_at_random(observe, |before, case, caption| {
        let (now, spare) = (observe(case), case.stores.each_ref().map(|it| it.slots().allocated() - it.len()));
        assert_eq!((now[1].0, now[1].1), (0, before[1].1));
        says_only_if(caption, "Both stores are full", spare == [0, 0]);
        says_only_if(caption, "Blocks is full", spare[1] == 0);
        says_only_if(caption, "Blocks adds one block", now[1].2 == before[1].2 + 64);
        says_only_if(caption, "every address changes", now[0].1 != before[0].1);
        ["doubling has ", "still has "].into_iter().for_each(|words| counts_rightly(caption, words, spare[0]));
        ["copies all ", "Doubling copies "]
            .into_iter()
            .for_each(|words| counts_rightly(caption, words, now[0].0 - before[0].0));
        counts_rightly(caption, "have room for ", spare[0].min(spare[1]));
    });
    // 1,024 insertions copy 64 + 128 + 256 + 512 records by doubling, and 64 × (1 + 2 + … + 15) by a constant step.
    assert!(
        after::<GrowthCase>(&[GrowthAction::ShowConstantStep])
            .caption()
            .contains("already 8.5, against doubling's 1.9")
    );
}

#[test]
fn the_radix_sort_calls_its_depths_sorted_only_when_they_are() {
    assert!(after::<RadixCase>(&Vec::from_iter(script::<RadixCase>())).arranged().is_sorted());
    press_at_random(
        |_| (),
        |(), case: &RadixCase, caption| {
            says_only_if(caption, "depths are sorted", case.arranged().is_sorted());
            says_only_if(caption, "not yet sorted", !case.arranged().is_sorted());
            counts_rightly(caption, "so those ", case.depths.iter().filter(|&&depth| depth < 0.0).count());
        },
    );
}

fn check_script<C: TinyCase>() {
    let (actions, mut reasons) = (Vec::from_iter(script::<C>()), HashSet::from([C::default().caption()]));
    for (step, cue) in C::SCRIPT.iter().enumerate() {
        let [before, now] = [step, step + 1].map(|end| after::<C>(&actions[..end]));
        assert!(
            before.allows(actions[step]) && reasons.insert(now.caption().replace(char::is_numeric, "")),
            "{}",
            now.caption()
        );
        assert!(matches!(cue, Cue::Do(_)) || before.question(actions[step], &now).is_some(), "{}", now.caption());
    }
}

#[test]
fn each_suggested_step_has_a_sentence_of_its_own_and_each_question_can_be_asked() {
    check_script::<LayoutCase>();
    check_script::<LaneCase>();
    check_script::<DeletionCase>();
    check_script::<HandleCase>();
    check_script::<GrowthCase>();
    check_script::<RadixCase>();
}

#[test]
fn back_undoes_a_step_a_record_glides_from_its_old_slot_and_only_the_first_answer_counts() {
    let mut lesson = Lesson::new(TOPICS.iter().find(|topic| topic.name == "deletion").unwrap());
    lesson.forward();
    let before = lesson.slide();
    for answer in [0, 1] {
        lesson.forward();
        lesson.choose(answer);
        let places_of_t = |figure: &Figure| {
            let place = |shape: &Primitive| match shape {
                Primitive::Text { at, text, .. } if text == "T" => Some(at.round()),
                _ => None,
            };
            Vec::from_iter(figure.shapes.iter().filter_map(|(shape, _)| place(shape)))
        };
        let [start, end] = [0.0, 1.0].map(|share| places_of_t(&lesson.slide().gliding_from(&before, share)));
        assert!(start == places_of_t(&before.figure) && end == places_of_t(&lesson.slide().figure) && start != end);
        lesson.back();
        assert_eq!(lesson.slide().figure, before.figure);
    }
    assert_eq!(Vec::from_iter(lesson.predictions().iter().map(|it| it.mark)), [Mark::Wrong]);
}

#[test]
fn the_lesson_on_growth_times_a_frame_that_copies_half_a_million_records() {
    use stridelab_assets::{LESSONS, SCENES};
    let experiment = crate::experiment::Experiment::open("growth", LESSONS, SCENES).unwrap();
    let budget = stridelab_memory::Budget::unlimited();
    let results =
        experiment.run(std::time::Duration::from_millis(1), None, &budget, &mut stridelab_measure::Unwatched).unwrap();
    // The 158th step's births are the first past 2¹⁹, and 152 steps are the warm-up.
    let cases = Vec::from_iter(results.comparison.cases.iter().map(|case| (case.copying_frame, case.copied_bytes)));
    assert_eq!(cases, [(Some(5), 48 << 19), (None, 0)]);
    assert!(results.claims[0].speedup.is_some());
}
