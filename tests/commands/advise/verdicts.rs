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
