//! A whole measurement in each language, and what it hands over.

use serde_json::json;
use stridelab_advise::Subject;
use stridelab_advise::harness::Harness;

use super::{MEASURE, check_all_layouts_agree, joined, json};
use crate::workspace::{Workspace, succeed};

const SHIP_PASSES: [(&str, &str); 3] = [
    ("sail", "p.position[0] += p.speed + (i % 2) as f32;"),
    ("obey", "obey(p);"),
    ("escort", "let mut other = get(p.escort); other.speed += 1.0; set(p.escort, other);"),
];

/// For each layout, its name and what `--emit` writes if it wins.
fn adoptions(here: &Workspace) -> Vec<(String, String)> {
    let Ok(Subject::Source(file)) = Subject::open(here.path("s.toml").to_str().unwrap(), &[]) else { panic!() };
    let build = Harness::new(file.program, &mut || true).unwrap().build(|_, _| String::new(), &mut || true).unwrap();
    build.storages.iter().map(|storage| (storage.layout.to_string(), build.adoption(storage).unwrap())).collect()
}

#[test]
fn cpp_passes_end_alike_in_every_layout_and_their_columns_are_found() {
    let here = Workspace::with_programs();
    let passes = [("step", "p.step();"), ("obey", "Actor other = get(p.leader); p.obey(other); set(p.leader, other);")];
    let source = here.read("awkward.cpp");
    here.describe("awkward.cpp", "Actor", "Actor(i, at((i + 7) % n))", &passes);
    for compiler in ["g++", "clang++"] {
        let result = json(here.advise(&format!("{MEASURE} --emit store.h --out page.html")).env("CXX", compiler));
        check_all_layouts_agree(&result);
        let [step, obey] = [0, 1].map(|pass| &result["passes"][pass]);
        assert_eq!(json!([step["reads"], step["writes"]]), json!([["heat"], ["position.x", "is_live+level"]]));
        assert_eq!(json!([obey["writes"], obey["gets"], obey["sets"]]), json!([["mood"], ["id"], ["weights[1]"]]));
        assert!(here.read("store.h").contains(&format!("the layout `{}`", result["best"].as_str().unwrap())));
        assert!(here.read("page.html").contains("The pass obey"));
    }
    assert_eq!(here.read("awkward.cpp"), source);
    here.check_nothing_is_left();

    let edited = here.read("store.h").replacen("//", "int mine; //", 1);
    for (name, text) in [("store.h", &*edited), ("mine.h", "struct Mine {};")] {
        here.write(name, text);
        here.refuses(&format!("{MEASURE} --emit {name}"), 2, "which it did not write or which has been edited");
        assert_eq!(here.read(name), text);
    }
}

#[test]
fn c_passes_reach_others_by_pointer_and_all_at_once() {
    let here = Workspace::with_programs();
    let passes = [
        ("pull", "float sum = 0; each(other, j, sum += j == i ? 0 : other->mass); p->pull = sum;"),
        ("drift", "p->position.x += p->position.y;"),
        ("feed", "struct body other = get(p->partner); other.mass += 1; set(p->partner, other); p->mass *= 0.5f;"),
    ];
    // Every fifth body is its own partner.
    here.describe("body.c", "struct body", "make(i, at(i % 5 ? i * 7 % n : i))", &passes);
    for compiler in ["gcc", "clang"] {
        let result = json(here.advise(MEASURE).env("CC", compiler));
        check_all_layouts_agree(&result);
        assert_eq!(result["passes"][0]["gets"], json!(["mass"]));
        if cfg!(target_arch = "x86_64") {
            assert!(result["passes"][1]["compiled"]["soa"]["vector_bits"].as_u64().unwrap() >= 128);
        }
    }
}

#[test]
fn the_header_of_every_layout_computes_what_the_array_does_in_c_and_cpp() {
    const USER: &str = r#"
        #define main unused
        #include "body.c"
        #undef main
        #include <stdlib.h>
        #include "store.h"
        bodyStore_INLINE void drift(struct body* p, size_t i, const bodyStore* all, void* context) {
            (void)all, (void)context;
            p->position.x += p->position.y + (double)i;
        }
        bodyStore_DEFINE_LOOP(drift_all, drift, bodyStore_used_by_drift)
        int main(void) {
            bodyStore store = bodyStore_in(aligned_alloc(64, bodyStore_bytes(37)), 37);
            struct body body;
            for (size_t i = 0; i < 37; i++) {
                body = make(i, bodyStore_at(&store, 36 - i));
                bodyStore_write(&store, i, &body, bodyStore_all);
            }
            drift_all(&store, 0);
        #ifdef __cplusplus
            bodyStore_for_each(store, [](struct body& p, size_t, const bodyStore&) { p.position.x -= 1; });
        #else
            drift_all(&store, 0);
        #endif
            bodyStore_read(&store, 35, &body);
            return bodyStore_index(&store, body.partner) == 1 && body.tag == 'b' ? (int)body.position.x : 0;
        }"#;
    let here = Workspace::with_programs();
    here.describe("body.c", "struct body", "make(i, 0)", &[("drift", "p->position.x += p->position.y + i;")]);
    here.write("user.c", USER);
    for (layout, header) in adoptions(&here) {
        here.write("store.h", header);
        for (compiler, flags, expected) in [("gcc", "-std=c11 -O0", 35 + 2 * 36), ("clang++", "-x c++ -O2", 35 + 35)] {
            succeed(&mut here.program(compiler, &format!("{flags} -Wall -Wextra -Werror user.c -o user")));
            let status = here.program(here.path("user").to_str().unwrap(), "").status().unwrap();
            assert_eq!(status.code(), Some(expected), "{layout}, {compiler}");
        }
    }
}

#[test]
fn a_rust_file_and_a_cargo_library_end_alike_whatever_their_enums_pad_with() {
    let here = Workspace::with_programs();
    here.write("Cargo.toml", "[package]\nname = 'my-fleet'\nedition = '2021'\n[lib]\npath = 'ship.rs'\n");
    let checksums = ["ship.rs", "Cargo.toml"].map(|source| {
        here.describe(source, "Ship", "launch(i, n)", &SHIP_PASSES);
        // With a warm cache, how often a pass is repeated depends on its speed, and so does the checksum.
        let result = json(&mut here.advise(&MEASURE.replace("warm", "cold")));
        check_all_layouts_agree(&result);
        assert_eq!(joined(&result["passes"], "writes"), r#"["position[0]"] ["order"] []"#);
        assert_eq!(result["passes"][2]["sets"], json!(["speed"]));
        result["cases"][0]["checksum"].clone()
    });
    assert_eq!(checksums[0], checksums[1]);
    assert!(!here.path("target").exists() && !here.path("Cargo.lock").exists());
    here.check_nothing_is_left();
}

#[derive(Clone, Copy, stridelab::Record)]
pub struct Ship {
    position: [f32; 3],
    speed: f32,
}
include!("programs/adopted.rs");

/// `adopted.rs` is compiled here, and must be what `--emit` writes.
#[test]
fn the_lines_for_rust_adopt_the_store() {
    let here = Workspace::with_programs();
    here.describe("ship.rs", "Ship", "launch(i, n)", &[SHIP_PASSES[0], SHIP_PASSES[2]]);
    assert_eq!(adoptions(&here).into_iter().find(|(layout, _)| layout == "soa").unwrap().1, here.read("adopted.rs"));
    let mut ships = Records::default();
    let handles = [1.0, 2.0].map(|speed| ships.insert(Ship { position: [0.0; 3], speed }).unwrap());
    sail_all(&mut ships);
    assert_eq!(handles.map(|handle| ships.get(handle).unwrap().position[0]), [1.0, 3.0]);
}
