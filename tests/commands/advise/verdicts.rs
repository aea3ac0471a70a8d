//! Which frames are timed, what is compared, and what the report claims.

use serde_json::json;

use super::{RACE, joined, verdict};
use crate::workspace::{Workspace, succeed};

#[test]
fn timed_waits_last_and_the_systems_random_numbers_repeat() {
    let here = Workspace::with_programs();
    here.name("waits.cpp", "Seed", "grow", "seeds", "");
    let warnings = verdict(&mut here.advise(RACE))["warnings"].to_string();
    assert!(!warnings.contains("unchanged program"), "{warnings}");
}

/// The array has 4 KiB for each 4 bytes in use, so that every access to it misses every cache and the TLB. `hot-cold`
/// is then many times as fast, and only tiles could come out another way.
#[test]
fn a_known_winner_is_named_and_tiles_are_timed_only_on_request() {
    let here = Workspace::with_programs();
    let fields = "fields = [{ name = 'age', type = 'f32' }, { name = 'rest', type = 'u8x4092' }]";
    here.write("s.toml", format!("count = 2048\n{fields}\n[[pass]]\nname = 'age'\nupdates = 'age'\nrepeat = 200"));
    let result = verdict(&mut here.advise(&RACE.replace("0.001", "6")));
    assert_eq!(json!([result["best"], joined(&result["cases"], "label")]), json!(["hot-cold", "aos hot-cold"]));
    assert!(verdict(&mut here.advise(&format!("{RACE} --tiles"))).to_string().contains("aosoa8"));
}

/// `code` has a function `feed`, and the records are in `fish`.
fn with_fish(code: &str, keys: &str) -> Workspace {
    let here = Workspace::with_programs();
    let head = "#include <cstdio>\n#include <vector>\nstruct Fin { float low, high, rest[6]; };
        struct Fish { Fish() {} float size, food; Fin fin; };\nstd::vector<Fish> fish;\n";
    here.write("fish.cpp", format!("{head}{code}"));
    here.name("fish.cpp", "Fish", "feed", "fish", keys);
    here
}

#[test]
fn the_frames_with_the_most_records_are_timed_unless_skip_says_otherwise() {
    let code = "void feed() { for (Fish& it : fish) it.size++; }
        int main() { for (int frame = 0; frame < 2504; frame++) fish.resize(frame < 2500 ? 4 : 9000), feed(); }";
    let report = succeed(&mut with_fish(code, "").advise(RACE)).replace('\n', " ");
    for words in
        ["Timed: calls 2,501 to 2,504 of `feed`, on up to 9,000 records", "ended after 2,504 frames", "not growing"]
    {
        assert!(report.contains(words), "{report}");
    }
    let report = succeed(&mut with_fish(code, "skip = 0").advise(RACE)).replace('\n', " ");
    assert!(report.contains("on up to 4 records") && report.contains("at most 9,000"), "{report}");
    // Four records take too short a time, and an undecided report leads with no ratio.
    assert!(
        report.split("Timed:").next().is_some_and(|lead| lead.contains("undecided") && !lead.contains('×')),
        "{report}"
    );
    with_fish(code, "skip = 3000").check_refused("", "ended after 2504 frames, but 3000 are skipped");
}

#[test]
fn a_call_counts_with_the_most_records_that_it_had() {
    let code =
        "void feed() { for (Fish& it : fish) it.size++; fish.resize(1); }\nint main() { fish.resize(7000), feed(); }";
    assert_eq!(verdict(&mut with_fish(code, "").advise(RACE))["count"], 7000);
}

#[test]
fn bytes_that_were_never_initialised_are_no_difference() {
    // The stack holds the size of the program's data, which is the same in each run and differs between builds.
    let code = r#"extern char end, edata;
        __attribute__((noinline)) void litter() { volatile long words[99]; for (auto& word : words) word = (&end - &edata) * 0x100000001; }
        __attribute__((noinline)) void hatch() { Fish it; it.size = it.food = 1; asm volatile("" :: "r"(&it) : "memory"); fish.push_back(it); }
        void feed() { for (Fish& it : fish) it.size += it.food < 0 ? it.fin.low : 1; fish[0].fin.high = 1; MORE }
        int main() { for (int i = 0; i < 999; i++) litter(), hatch(); fish[0].fin.high = 0; feed(), feed(); }"#;
    for (more, is_left_out) in [("", false), ("litter(), hatch();", true)] {
        let result = verdict(&mut with_fish(&code.replace("MORE", more), "").advise(RACE));
        assert_eq!(result["warnings"].to_string().contains("differ in `fin`"), is_left_out, "{}", result["warnings"]);
    }
}

#[test]
fn with_no_field_to_compare_there_is_no_verdict() {
    let code = r#"void feed() { for (Fish& it : fish) it.size += it.food; }
        int main() { FILE* noise = fopen("/dev/urandom", "r"); fish.resize(99); for (Fish& it : fish) it.size = 0, it.food = getc(noise); feed(); }"#;
    with_fish(code, "").check_refused("", "no used field could be compared");
}

#[test]
fn the_users_array_pays_no_more_for_untouched_pages_than_a_layout_does() {
    let here = Workspace::with_programs();
    let program = "#include <stdlib.h>\n#include <sys/resource.h>\nstruct { float x, rest[1023]; } typedef Slab; Slab slabs[4000];
        long faults(void) { struct rusage usage; return getrusage(RUSAGE_SELF, &usage), usage.ru_minflt; }
        void lift(void) { long before = faults(); for (int i = 0; i < 4000; i++) slabs[i].x++; if (faults() > before + 1000) abort(); }
        int main(void) { lift(); }";
    here.write("slab.c", program);
    here.name("slab.c", "Slab", "lift", "slabs", "");
    verdict(&mut here.advise(RACE));
}
