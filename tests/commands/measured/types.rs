//! What is read from debug information.

use serde_json::json;

use super::{MEASURE, check_all_layouts_agree, joined, json};
use crate::workspace::{Workspace, check_refusal, succeed};

#[test]
fn both_compilers_give_the_fields_of_the_abi() {
    let here = Workspace::with_programs();
    for compiler in ["g++", "clang++"] {
        let outline = json(here.advise("advise awkward.cpp --type Actor").env("CXX", compiler));
        let fields = &outline["fields"];
        assert_eq!(joined(fields, "name"), "id mood position is_live+level heat weights label leader", "{compiler}");
        assert_eq!(joined(fields, "offset"), "0 2 4 12 16 24 40 56");
        assert_eq!(joined(fields, "bytes"), "2 1 8 1 4 16 12 8");
        assert_eq!(fields[2]["columns"], json!(["position.x", "position.y"]));
        assert_eq!(fields[6]["columns"], json!(["label"]));
        let sizes = ["record_bytes", "padding_bytes", "reordered_bytes"].map(|key| &outline[key]);
        assert_eq!(json!(sizes), json!([64, 12, 56]));
    }
}

#[test]
fn the_file_that_an_outline_writes_runs_once_it_is_filled_in_and_is_never_overwritten() {
    let here = Workspace::with_programs();
    assert!(succeed(&mut here.advise("advise body.c --type body")).contains("has 40 bytes, 7 of them padding"));
    check_refusal(&here.advise("advise body.toml").output().unwrap(), 2, "an expression that makes record");
    let filled = here.read("body.toml").replace("1_000_000", "100").replace("setup = \"\"", "setup = 'make(i, 0)'");
    let filled = filled.replace("code = \"\"", "code = 'p->mass += 1;'");
    here.write("body.toml", &filled);
    succeed(&mut here.advise("advise body.c --type body"));
    assert_eq!(here.read("body.toml"), filled);
    check_all_layouts_agree(&json(&mut here.advise(&MEASURE.replace("s.toml", "body.toml"))));
}

#[test]
fn a_type_that_cannot_be_moved_as_bytes_is_refused_by_name() {
    let here = Workspace::with_programs();
    for (line, words) in [
        ("awkward.cpp --type Owner", "its member `name`, a `std::string`"),
        ("awkward.cpp --type Diamond", "has a virtual base class"),
        ("awkward.cpp --type Mood", "is no struct"),
        ("awkward.cpp --type Actr", "Actr"),
        ("ship.rs --type Owner", "its member `name`, a `String`"),
    ] {
        check_refusal(&here.advise(&format!("advise {line}")).output().unwrap(), 2, words);
    }
    here.check_nothing_is_left();
}

#[test]
fn vectors_of_eigen_and_glm_are_split_into_scalars() {
    let here = Workspace::with_programs();
    let passes = [("move", "p.position += p.velocity * 0.5f;"), ("spin", "p.spin = p.spin * 0.5f + p.turn.w;")];
    here.describe("foreign.cpp", "Rigid", "make(i)", &passes);
    here.add_key("flags = '-I/usr/include/eigen3'");
    let result = json(&mut here.advise(MEASURE));
    check_all_layouts_agree(&result);
    let count = |list: &serde_json::Value| list.as_array().unwrap().len();
    let columns = Vec::from_iter(result["fields"].as_array().unwrap().iter().map(|field| count(&field["columns"])));
    assert_eq!(columns, [3, 3, 4, 3, 4, 9]);
    let used = [0, 1].map(|pass| ["reads", "writes"].map(|key| count(&result["passes"][pass][key])));
    assert_eq!(used, [[3, 3], [1, 3]]);
}
