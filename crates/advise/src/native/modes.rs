//! What the probe run saw at each site, and the mode that follows from it. See `harness/access.h`.

use std::collections::HashMap;

use super::sites::{Findings, Site};

const SAW_INSIDE: u8 = 1;
const SAW_OUTSIDE: u8 = 2;
const SAW_IDLE: u8 = 4;
const SAW_SHIFTED: u8 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Plain = 0,
    Probe = 1,
    Inside = 2,
    WhileActive = 3,
    Checked = 4,
    ShiftedInside = 10,
    ShiftedWhileActive = 11,
}

/// For the time between the calls and then for each stage, a byte for each site.
pub struct Sightings {
    pub rows: Vec<Vec<u8>>,
    /// False if the run was ended inside a call.
    pub is_complete: bool,
}

impl Sightings {
    fn at(&self, site: usize) -> u8 {
        self.rows.iter().fold(0, |all, row| all | row[site])
    }

    pub fn reached_the_array(&self, site: usize) -> bool {
        self.at(site) & SAW_INSIDE != 0
    }

    pub fn reached_the_array_in(&self, stage: usize, site: usize) -> bool {
        self.rows[stage + 1][site] & SAW_INSIDE != 0
    }

    /// By the number of each site. The last is the follower's.
    pub fn modes(&self, findings: &[Findings]) -> Vec<Mode> {
        let mut modes = vec![Mode::Plain; self.rows[0].len()];
        let follower = modes.len() - 1;
        modes[follower] = if self.reached_the_array(follower) { Mode::Checked } else { Mode::Plain };
        for found in findings {
            // A site on a branch that was never taken goes with those that reach a record in the same words.
            let mut alike = HashMap::<_, u8>::new();
            let accesses = found.sites.iter().filter(|site| !site.form.is_hint());
            accesses
                .for_each(|site| *alike.entry((site.function, &site.record_text)).or_default() |= self.at(site.number));
            for site in &found.sites {
                let seen = Some(self.at(site.number)).filter(|&seen| seen != 0 || site.form.is_hint());
                modes[site.number] =
                    self.mode_of(site, seen.unwrap_or_else(|| alike[&(site.function, &site.record_text)]));
            }
        }
        modes
    }

    fn mode_of(&self, site: &Site, seen: u8) -> Mode {
        let saw = |bit: u8| seen & bit != 0;
        match (saw(SAW_INSIDE) || saw(SAW_SHIFTED), saw(SAW_OUTSIDE), saw(SAW_IDLE)) {
            (true, false, false) if saw(SAW_SHIFTED) => Mode::ShiftedInside,
            (true, false, true) if saw(SAW_SHIFTED) => Mode::ShiftedWhileActive,
            (true, false, false) => Mode::Inside,
            (true, false, true) => Mode::WhileActive,
            _ if site.form.is_hint() => Mode::Plain,
            (true, true, _) | (false, false, false) => Mode::Checked,
            (false, false, true) if !self.is_complete => Mode::Checked,
            (false, ..) => Mode::Plain,
        }
    }
}
