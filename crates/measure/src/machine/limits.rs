//! The limits that the system puts on this process's memory, and the budget that follows from them.

use std::env::consts::OS;

use stridelab_memory::Budget;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryLimits {
    /// Past this, other programs would be pushed out.
    pub available_bytes: Option<u64>,
    /// What the process's cgroups leave, beside what is in use in them.
    pub cgroup_bytes: Option<u64>,
    /// What `ulimit -v` leaves, beside the addresses that are in use.
    pub address_bytes: Option<u64>,
}

impl MemoryLimits {
    pub fn probe() -> Self {
        let (mut system, id) = (System::new(), sysinfo::get_current_pid().ok());
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let memory_only = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(id.as_slice()), false, memory_only);
        let process = id.and_then(|id| system.process(id));
        let addresses_in_use = process.map_or(0, sysinfo::Process::virtual_memory);
        Self {
            available_bytes: Some(available_bytes(
                OS,
                system.total_memory(),
                system.used_memory(),
                system.available_memory(),
            ))
            .filter(|&bytes| bytes > 0),
            cgroup_bytes: super::cgroup::room_bytes().filter(|&bytes| bytes < system.total_memory()),
            address_bytes: address_limit_bytes().map(|limit| limit.saturating_sub(addresses_in_use)),
        }
    }

    /// What the user asked for, or else 80% of what is available. Never more than 80% of a limit that the system
    /// enforces; the rest is for stacks, code and small allocations.
    pub fn budget(self, asked_bytes: Option<u64>) -> Budget {
        let share = |limit: Option<u64>| limit.map(|bytes| bytes / 5 * 4);
        let wanted = asked_bytes.or(share(self.available_bytes));
        let least = [wanted, share(self.cgroup_bytes), share(self.address_bytes)].into_iter().flatten().min();
        let limit_bytes = least.map_or(usize::MAX, |bytes| bytes as usize);
        if self.address_bytes.is_some() { Budget::counting_addresses(limit_bytes) } else { Budget::new(limit_bytes) }
    }
}

/// On macOS, sysinfo counts the pages that other programs are using as available.
fn available_bytes(os: &str, total: u64, used: u64, reported: u64) -> u64 {
    if os == "macos" { total.saturating_sub(used).min(reported) } else { reported }
}

/// `ulimit -v`, or with 32-bit addresses as many as can be counted on.
pub fn address_limit_bytes() -> Option<u64> {
    #[cfg(unix)]
    let set = rlimit::Resource::AS.get_soft().ok().filter(|&bytes| bytes != rlimit::INFINITY);
    #[cfg(not(unix))]
    let set = None;
    set.into_iter().chain((usize::BITS == 32).then_some(5 << 29)).min()
}

pub fn default_budget() -> Budget {
    MemoryLimits::probe().budget(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_mac_is_using_is_not_available() {
        assert_eq!(["macos", "linux"].map(|os| available_bytes(os, 16, 11, 13)), [5, 13]);
    }

    #[test]
    fn a_flag_overrides_what_is_available_but_not_what_is_enforced() {
        let free = MemoryLimits { available_bytes: Some(1000), ..MemoryLimits::default() };
        let (slurm, ulimit) =
            (MemoryLimits { cgroup_bytes: Some(500), ..free }, MemoryLimits { address_bytes: Some(100), ..free });
        let limits = |asked| [free, slurm, ulimit].map(|limits| limits.budget(asked).limit_bytes());
        assert_eq!(
            [limits(None), limits(Some(2000)), limits(Some(90))],
            [[800, 400, 80], [2000, 400, 80], [90, 90, 80]]
        );
        assert!(ulimit.budget(None).counts_addresses() && !slurm.budget(None).counts_addresses());
    }
}
