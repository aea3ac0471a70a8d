//! `advise --type`.

use serde_json::json;

use super::{RACE, joined, json, verdict};
use crate::workspace::{Workspace, check_refusal, succeed};

#[test]
fn the_fields_are_those_of_the_abi() {
    let outline = json(&mut Workspace::with_programs().advise("advise awkward.cpp --type Actor"));
    let fields = &outline["fields"];
    assert_eq!(joined(fields, "name"), "id mood position is_live+level heat+charge weights label leader");
    assert_eq!(joined(fields, "offset"), "0 2 4 12 16 24 40 56");
    assert_eq!(outline["record_bytes"], json!(64));
}

#[test]
fn the_file_that_it_writes_names_the_functions_and_is_never_overwritten() {
    let here = Workspace::with_programs();
    assert!(succeed(&mut here.advise("advise sparks.cpp --type Spark")).contains("has 64 bytes, with no padding"));
    let filled = here.read("spark.toml").replace("arguments = []", "arguments = [500]");
    assert!(filled.contains("function = \"step\"\narray = \"sparks\"\n"), "{filled}");
    here.write("spark.toml", &filled);
    succeed(&mut here.advise("advise sparks.cpp --type Spark"));
    assert_eq!(here.read("spark.toml"), filled);
    verdict(&mut here.advise(&RACE.replace("s.toml", "spark.toml")));
}

/// The struct file for a program about `Ant`, with `first` in a second source.
fn guessed(first: &str, second: &str) -> (String, String) {
    let here = Workspace::new();
    let head = "#include <vector>\nstruct Ant { float x, speed; Ant* next; };\n";
    here.write("a.cpp", format!("{head}{first}"));
    here.write("b.cpp", format!("{head}{second}"));
    (succeed(&mut here.command("advise a.cpp b.cpp --type Ant")).replace('\n', " "), here.read("ant.toml"))
}

#[test]
fn the_function_that_runs_once_a_frame_over_the_array_is_chosen() {
    let sweep = "Ant ants[9]; void march() { for (Ant& ant : ants) ant.x += ant.speed; }";
    for (first, second, expected) in [
        (sweep, "void march(), on_idle(void (*)()); int main() { on_idle(march); }", "function = \"march\"\narray = \"ants\"\n"),
        (
            "Ant *live, *pool; void hatch() { for (int i = 0; i < 9; i++) pool[i].x = 0, pool[i].next = live, live = pool + i; }
            void march() { for (Ant* ant = live; ant; ant = ant->next) ant->x += ant->speed; }",
            "void hatch(), march(); int main() { for (;;) hatch(), march(); }",
            "function = \"march\"\narray = \"pool\"\n",
        ),
        (
            "void pull(Ant* all, int n, int i) { for (int j = 0; j < n; j++) all[i].speed += all[j].x; }
            void forces(Ant* all, int n) { for (int i = 0; i < n; i++) pull(all, n, i); }
            void glide(Ant* all, int n) { for (int i = 0; i < n; i++) all[i].x += all[i].speed; }
            float total(Ant* all) { float sum = 0; for (int i = 0; i < 9; i++) sum += all[i].x; return sum; }
            void frame(Ant* all, int n) { forces(all, n), glide(all, n); }
            void run(Ant* all) { for (int k = 0; k < 99; k++) frame(all, 9); total(all); }",
            "void run(Ant*); int main() { run(new Ant[9]); }",
            "function = [\"forces\",\"glide\"]\narray = \"all\"\nlength = [\"\",\"n\"]\n",
        ),
        (
            "Ant ants[9]; void tidy() { for (Ant& it : ants) it.x /= 2; } void push(Ant& it) { it.x++; }
            void solve() { for (int k = 0; k < 99; k++) { if (k % 5) tidy(); for (Ant& it : ants) if (it.speed) push(it); } }",
            "void solve(); int main() { solve(); }",
            "function = \"solve\"\n",
        ),
        (
            "",
            "struct Rope { Ant *a, *b; void step() { for (int k = 0; k < 2; k++) a->x += b->x; } };
            struct Nest { std::vector<Ant*> all; std::vector<Rope> ropes; void step() { for (Rope& it : ropes) it.step(); } };
            int main() { for (Nest nest;;) nest.step(); }",
            "function = \"Nest::step\"\narray = \"all.empty() ? nullptr : all[0]\"\n",
        ),
    ] {
        let (_, file) = guessed(first, second);
        assert!(file.contains(&format!("\n{expected}")) && file.contains("source = [\"a.cpp\",\"b.cpp\"]"), "{file}");
    }
}

#[test]
fn where_it_cannot_tell_it_says_why_and_lists_the_choices_as_comments() {
    let sweeps = "Ant ants[9]; void up() { for (Ant& it : ants) it.x++; } void down() { for (Ant& it : ants) it.x--; }";
    for (first, second, reason, choice) in [
        (sweeps, "", "have no `main`", "up"),
        (sweeps, "void up(), down(); int main() { up(), down(); }", "none is called in a loop", "down"),
        (
            "",
            "int main() { Ant ants[9]; for (;;) for (Ant& it : ants) it.x++; }",
            "move the loop into a function",
            "step",
        ),
    ] {
        let (report, file) = guessed(first, second);
        assert!(report.contains(reason) && file.contains(reason), "{report}");
        assert!(file.contains(&format!("# function = \"{choice}\"")) && !file.contains("\nfunction"), "{file}");
    }
}

#[test]
fn a_local_array_is_refused_in_the_users_words() {
    let here = Workspace::with_programs();
    here.name("table.c", "row", "main", "rows", "");
    here.check_refused("", "s.toml:4: `array` and `length` must give the records at the top of `main`, at table.c:21");
}

#[test]
fn what_is_no_record_is_refused_by_name() {
    let here = Workspace::with_programs();
    for (line, words) in [
        ("awkward.cpp --type Mood", "defines no struct `Mood`"),
        ("awkward.cpp --type Pair", "is a template"),
        ("ship.rs --type Owner", "owns memory"),
    ] {
        check_refusal(&here.advise(&format!("advise {line}")).output().unwrap(), 2, words);
    }
    here.check_nothing_is_left();
}
