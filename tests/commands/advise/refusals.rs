//! Code that does not compile, does not end, or cannot be rewritten.

use super::RACE;
use crate::workspace::{Workspace, check_refusal};

fn with_pass(code: &str) -> Workspace {
    let here = Workspace::with_programs();
    here.describe("body.c", "struct body", "make(i, at((i + 1) % n))", &[("broken", code)]);
    here
}

/// `table.c` with one change.
fn with_table(from: &str, to: &str, keys: &str) -> Workspace {
    let here = Workspace::with_programs();
    here.write("table.c", here.read("table.c").replace(from, to));
    here.name("table.c", "row", "look_up", "rows", &format!("arguments = '900'\n{keys}"));
    here
}

#[test]
fn a_compile_error_names_the_line_of_the_struct_file_or_of_the_source() {
    let here = with_pass("p->mass += 1;\np->mas = 0;");
    here.check_refused("", "s.toml:8:");
    here.describe("ship.rs", "Ship", "launch(i, n)", &[("broken", "p.speed += 1.0;\np.sped = 0.0;")]);
    here.check_refused("", "s.toml:8: error[E0609]: no field `sped`");
    here.write("ship.rs", here.read("ship.rs").replace("Go(f32", "Go(f33"));
    here.check_refused("", "ship.rs:4:");
    here.describe("awkward.cpp", "Plain", "make(i, 0)", &[("broken", "p.x++, defined_elsewhere();")]);
    here.check_refused("", "Name the file that defines it in `source`");
    with_table("low = 0", "low = nought", "").check_refused("", "table.c:10:");
}

#[test]
fn an_access_that_names_no_field_is_refused_by_its_line() {
    with_table("((row)->key)", "(*(const unsigned *)(row))", "")
        .check_refused("", "without naming a field, at table.c:11");
}

#[test]
fn a_binding_and_a_pointer_to_a_member_are_refused_by_their_lines() {
    let here = Workspace::with_programs();
    here.name("bee.cpp", "Bee", "buzz", "bees", "");
    for (code, words) in [
        ("for (auto& [x, y] : bees) x += y;", "bee.cpp:2: it unpacks a record"),
        ("auto x = &Bee::x; for (Bee& bee : bees) bee.*x += 1;", "bee.cpp:2: it uses a pointer to a member"),
        ("", "touches none of the array's records"),
    ] {
        here.write(
            "bee.cpp",
            format!("struct Bee {{ float x, y; }} bees[5000];\nvoid buzz() {{ {code} }}\nint main() {{ buzz(); }}"),
        );
        here.check_refused("", words);
    }
}

#[test]
fn a_wrong_name_or_length_is_refused() {
    with_table("look_up", "look_ups", "").check_refused("", "no function `look_up`; did you mean `look_ups`?");
    with_table("", "", "length = 'n + 1'").check_refused("", "at table.c:15, `array` has fewer records than `length`");
    with_table("look_up(rows, n, ", "look_up(rows + 1, n - 1, ", "").check_refused("", "give `length`");
}

#[test]
fn a_function_that_runs_on_two_threads_at_once_is_refused_by_its_line() {
    let here = Workspace::with_programs();
    let program = "#include <atomic>
        #include <thread>
        struct Ball { float x, y; } balls[8];
        std::atomic<int> inside;
        void roll() { for (inside++; inside < 2;) {} balls[0].x++; }
        int main() { std::thread other(roll); roll(); other.join(); }";
    here.write("balls.cpp", program);
    here.name("balls.cpp", "Ball", "roll", "balls", "flags = '-pthread'");
    here.check_refused("", "`roll`, at balls.cpp:5, runs on several threads at once");
}

#[test]
fn a_crash_an_endless_loop_and_a_lack_of_memory_are_told_apart() {
    with_pass("p->mass++; if (i == 9) abort();").check_refused("", "`broken` crashed, at s.toml:7");
    with_pass("for (;;) p->mass++;").check_refused("--timeout 0.5", "`broken` did not end within 0.5 s");
    with_pass("p->mass++; *(volatile char *)malloc(1ul << 60) = 1;").check_refused("", "`broken` ran out of memory");
}

#[test]
fn a_missing_compiler_or_libclang_is_named_with_the_command_that_installs_it() {
    for (variable, words) in [("CC", "cannot run the compiler `/none` ($CC"), ("LIBCLANG_PATH", "cannot load libclang")]
    {
        let output = with_pass("p->mass = 1;").advise(RACE).env(variable, "/none").output().unwrap();
        check_refusal(&output, 1, words);
        check_refusal(&output, 1, "apt install");
    }
}
