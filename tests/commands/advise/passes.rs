//! Struct files that spell their loops out, or only describe them.

use serde_json::json;

use super::{RACE, joined, verdict};
use crate::workspace::{Workspace, keys};

pub const SHIP_PASSES: [(&str, &str); 3] = [
    ("sail", "p.position[0] += p.speed + (i % 2) as f32;"),
    ("obey", "obey(p);"),
    ("escort", "let mut other = get(p.escort); other.speed += 1.0; set(p.escort, other);"),
];

const AWKWARD: &str = "count = 3000
fields = [{ name = 'type', type = 'bool' }, { name = 'NULL', type = 'f64' }, { name = 'int', type = 'u8x3' },
  { name = '_x', type = 'f32x3' }, { name = 'linux', type = 'u16' }]
[[pass]]
name = 'step'
updates = ['_x']
";

#[test]
fn fields_become_a_program_whose_result_has_the_shape_of_a_comparison() {
    let here = Workspace::with_programs();
    here.write("s.toml", AWKWARD);
    let advice = verdict(&mut here.advise(RACE));
    assert_eq!(advice["cases"][0]["settings"]["layout"], "aos");
    assert_eq!(keys(&advice["cases"][0]["stages"]), ["step"]);
    assert_eq!(json!([advice["record_bytes"], advice["reordered_bytes"], advice["count"]]), json!([40, 32, 3000]));
}

#[test]
fn a_mistake_is_named_with_its_line_and_a_likely_spelling() {
    let here = Workspace::new();
    let cases = [
        ("['_x']", "['linus']", "line 6: unknown field `linus`; did you mean `linux`?"),
        ("f32x3", "flaot", "line 3: "),
        ("updates", "update", "line 6: unknown key `update` in pass; did you mean `updates`?"),
        ("'int'", "'a; }'", "line 2: "),
        ("u8x3", "u8x4096", "4096"),
        ("count", "function = 'f'\ncount", "`fields` or `function`, but not both"),
    ];
    for (from, to, words) in cases {
        here.write("s.toml", AWKWARD.replace(from, to));
        here.refuses("advise s.toml", 2, words);
    }
}

#[test]
fn cpp_passes_use_base_classes_private_members_bit_fields_and_unions() {
    let here = Workspace::with_programs();
    let passes = [("step", "p.step();"), ("obey", "Actor other = get(p.leader); p.obey(other); set(p.leader, other);")];
    here.describe("awkward.cpp", "Actor", "Actor(i, at((i + 7) % n))", &passes);
    for compiler in ["g++", "clang++"] {
        let result = verdict(here.advise(RACE).env("CXX", compiler));
        assert_eq!(result["passes"][0]["uses"], json!(["position", "is_live+level", "heat+charge"]));
    }
}

#[test]
fn a_record_keeps_its_address_and_others_see_its_writes_at_once() {
    let here = Workspace::with_programs();
    let passes = [
        ("itself", "int found = 0; each(other, j, found += other == p); if (found != 1) abort();"),
        ("seen", "p->mass += 1; if (get(i).mass != p->mass || p->partner->tag != 98) abort();"),
    ];
    here.describe("body.c", "struct body", "make(i, at(i * 7 % n))", &passes);
    assert_eq!(verdict(&mut here.advise(RACE))["passes"][1]["uses"], json!(["tag", "mass", "partner"]));
}

#[test]
fn vectors_of_eigen_and_glm_stay_whole_where_they_are_passed_whole() {
    let here = Workspace::with_programs();
    let passes = [("move", "p.position += p.velocity * 0.5f;"), ("spin", "p.spin = p.spin * 0.5f + p.turn.w;")];
    here.describe("foreign.cpp", "Rigid", "make(i)", &passes);
    here.add_key("flags = '-isystem /usr/include/eigen3'");
    let result = verdict(&mut here.advise(RACE));
    assert_eq!(joined(&result["passes"], "uses"), r#"["position","velocity"] ["spin","turn"]"#);
}

#[test]
fn a_rust_file_and_a_package_with_only_a_program_end_alike() {
    let here = Workspace::with_programs();
    here.write(
        "Cargo.toml",
        "[package]\nname = 'my-fleet'\nedition = '2018'\n[[bin]]\nname = 'fleet'\npath = 'ship.rs'\n",
    );
    let checksums = ["ship.rs", "Cargo.toml"].map(|source| {
        here.describe(source, "Ship", "launch(i, n)", &SHIP_PASSES);
        let result = verdict(&mut here.advise(RACE));
        assert_eq!(joined(&result["passes"], "uses").split(' ').nth(1), Some(r#"["order","speed"]"#));
        result["cases"][0]["checksum"].clone()
    });
    assert_eq!(checksums[0], checksums[1]);
    assert!(!here.path("target").exists() && !here.path("Cargo.lock").exists());
    here.check_nothing_is_left();
}

#[test]
fn a_flag_that_only_rusts_main_sets_is_not_folded_away() {
    let here = Workspace::with_programs();
    let main = "static mut HAS_WIND: bool = false;\nfn main() { unsafe { HAS_WIND = std::env::args().count() > 1 } }";
    here.write("ship.rs", here.read("ship.rs").replace("fn main() {}", main));
    here.describe(
        "ship.rs",
        "Ship",
        "launch(i, n)",
        &[("sail", "p.escort += 1; if unsafe { HAS_WIND } { p.speed += 1.0 }")],
    );
    assert_eq!(verdict(&mut here.advise(RACE))["passes"][0]["uses"], json!(["speed", "escort"]));
}
