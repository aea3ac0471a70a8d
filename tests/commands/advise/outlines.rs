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

#[test]
fn with_no_function_to_time_it_writes_passes_to_fill_in() {
    let here = Workspace::with_programs();
    assert!(succeed(&mut here.advise("advise body.c --type body")).contains("has 40 bytes, 7 of them padding"));
    check_refusal(&here.advise("advise body.toml").output().unwrap(), 2, "an expression that makes record");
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
