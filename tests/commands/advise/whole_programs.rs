//! Programs that are rewritten with no line changed.

use serde_json::json;

use super::{RACE, joined, verdict};
use crate::workspace::{Workspace, succeed};

#[test]
fn all_pairs_vectorise_in_soa_under_both_compilers() {
    let here = Workspace::with_programs();
    for (compiler, openmp) in [("g++", "-fopenmp"), ("clang++", "")] {
        here.name(
            "bodies.cpp",
            "Body",
            "World::step",
            "bodies",
            &format!("arguments = 300\nflags = '-ffast-math {openmp}'"),
        );
        let step = &verdict(here.advise(RACE).env("CXX", compiler))["passes"][0];
        assert_eq!(step["uses"], json!(["x", "y", "z", "mass", "vx", "vy", "vz"]));
        assert!(step["vectorised"].as_array().unwrap().contains(&json!("soa-field")), "{compiler}: {step}");
    }
    here.check_nothing_is_left();
}

#[test]
fn every_form_of_a_sweep_vectorises_in_soa() {
    let here = Workspace::with_programs();
    let functions =
        ["range", "index", "reference", "method", "iterator", "pointer", "part"].map(|it| format!("by_{it}"));
    here.write("s.toml", format!("source = 'loops.cpp'\ntype = 'Dot'\nfunction = {functions:?}\narray = 'dots'"));
    for compiler in ["g++", "clang++"] {
        let result = verdict(here.advise(RACE).env("CXX", compiler));
        let mut passes = result["passes"].as_array().unwrap().iter();
        assert!(passes.all(|it| it["vectorised"].to_string().contains("soa")), "{compiler}: {}", result["passes"]);
    }
}

#[test]
fn a_linked_list_on_threads_is_followed_through_templates() {
    let here = Workspace::with_programs();
    here.name("cells.cpp", "Grain", "step", "grains", "arguments = ['2000']");
    assert_eq!(verdict(&mut here.advise(RACE))["passes"][0]["uses"], json!(["next", "heat", "warmed"]));
}

#[test]
fn library_copies_and_growth_are_followed_and_the_users_files_stay() {
    let here = Workspace::with_programs();
    here.write("count.txt", "1000");
    here.write("s.toml", "source = 'herd.cpp'\ntype = 'Animal'\nfunction = ['graze', 'breed']\narray = 'herd'");
    let result = verdict(&mut here.advise(&format!("{RACE} --out page.html")));
    assert_eq!(result["passes"][0]["uses"], json!(["place", "is_tame+age", "legs"]));
    assert!(result["count"].as_u64().unwrap() > 1500 && here.read("page.html").contains("breed"));
    assert_eq!(here.read("count.txt"), "1000");
}

#[test]
fn a_c_program_that_moves_whole_records_and_never_ends_is_stopped() {
    let here = Workspace::with_programs();
    here.write("count.txt", "500");
    here.name("queue.c", "Job", "tick", "queue->jobs", "length = 'queue->count'\ninput = 'count.txt'\nskip = 5");
    for compiler in ["gcc", "clang"] {
        let result = verdict(here.advise(RACE).env("CC", compiler));
        assert_eq!(result["passes"][0]["uses"], json!(["due", "kind", "cost"]));
        assert_eq!(json!([result["skip"], result["was_cut_short"], result["is_growing"]]), json!([5, true, true]));
    }
}

#[test]
fn compile_commands_and_a_static_library_are_built_as_the_user_builds_them() {
    let here = Workspace::with_programs();
    here.write("extra.c", "unsigned extra(void) { return 1; }");
    succeed(&mut here.program("sh", "-c 'gcc -c extra.c && mkdir lib && ar rcs lib/libextra.a extra.o'"));
    here.write(
        "table.c",
        here.read("table.c")
            .replace("unsigned total = 0;\n    for (int", "unsigned extra(), total = START;\n for (int"),
    );
    let commands = json!([{ "directory": here.path(""), "file": "table.c", "command": "cc '-DSTART=extra()' -c table.c -o table.o" }]);
    here.write("compile_commands.json", commands.to_string());
    // With no `length`, the pointer's whole block is the array.
    here.name("compile_commands.json", "struct row", "look_up", "rows", "arguments = '900'\nflags = '-Llib -lextra'");
    let result = verdict(&mut here.advise(RACE));
    assert_eq!(json!([result["count"], joined(&result["passes"], "uses")]), json!([900, r#"["key","price"]"#]));
}

#[test]
fn calls_that_differ_greatly_in_cost_get_a_warning() {
    let here = Workspace::with_programs();
    let code = "static int calls; if (calls++ < 203) for (int k = 0; k < 9999; k++) { p->mass += 1; __asm__ volatile(\"\" ::: \"memory\"); }";
    here.describe("body.c", "struct body", "make(i, 0)", &[("once", code)]);
    assert!(verdict(&mut here.advise(RACE))["warnings"].to_string().contains("differ greatly in cost"));
}
