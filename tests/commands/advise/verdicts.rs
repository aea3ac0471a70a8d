//! Which frames are timed, what is compared, and what the report claims.

use serde_json::json;

use super::{RACE, verdict};
use crate::workspace::{Workspace, succeed};

#[test]
fn timed_waits_last_and_the_systems_random_numbers_repeat() {
    let here = Workspace::with_programs();
    here.name("waits.cpp", "Seed", "grow", "seeds", "");
    let warnings = verdict(&mut here.advise(RACE))["warnings"].to_string();
    assert!(!warnings.contains("unchanged program"), "{warnings}");
}
