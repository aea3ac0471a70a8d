//! What the figures were measured on.

use std::fmt;

use serde::Serialize;
use stridelab_memory::HUGE_PAGE_BYTES;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use super::caches::{self, CpuCache};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Machine {
    pub cpu: String,
    pub threads: usize,
    /// The data caches. Empty where the system does not tell.
    pub caches: Vec<CpuCache>,
    pub memory_bytes: u64,
    /// For a page, the browser too.
    pub os: String,
    /// The step in which the clock advances, if it is coarse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock_tick_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapter: Option<String>,
    /// How draw records reached the adapter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub staging: Option<String>,
    pub debug_build: bool,
}

impl Machine {
    pub fn probe() -> Self {
        let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        let system = System::new_with_specifics(wanted.with_memory(MemoryRefreshKind::nothing().with_ram()));
        let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
        let threads = stridelab_platform::available_threads();
        Self {
            cpu: brand.unwrap_or(std::env::consts::ARCH).to_owned(),
            threads,
            caches: caches::probe(threads),
            memory_bytes: system.total_memory(),
            os: stridelab_platform::system_name().to_owned(),
            clock_tick_ms: Some(crate::Clock::here().tick_ms).filter(|&tick| tick > 0.0),
            adapter: None,
            staging: None,
            debug_build: cfg!(debug_assertions),
        }
    }

    /// Enough bytes to push everything else out of the caches, if this many threads share the reading.
    pub fn cache_flush_bytes(&self, threads: usize) -> usize {
        (2 * caches::last_level_bytes(&self.caches, threads) as usize).next_multiple_of(HUGE_PAGE_BYTES)
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} / {} threads / {}", self.cpu, self.threads, self.os)?;
        self.clock_tick_ms.iter().try_for_each(|tick| write!(formatter, " / clock ticks at {tick} ms"))?;
        self.adapter.iter().try_for_each(|adapter| write!(formatter, " / {adapter}"))?;
        self.staging.iter().try_for_each(|staging| write!(formatter, " / {staging} staging"))?;
        formatter.write_str(if self.debug_build { " / debug build" } else { "" })
    }
}

/// The machine in one line, which a CSV keeps, and in detail, which only the run itself knows.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Provenance {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(flatten)]
    pub details: Option<Machine>,
}

impl From<&Machine> for Provenance {
    fn from(machine: &Machine) -> Self {
        Self { name: Some(machine.to_string()), details: Some(machine.clone()) }
    }
}

impl Provenance {
    /// What makes times from this machine misleading. Read from the name, which is all that a CSV keeps.
    pub fn warnings(&self) -> Vec<String> {
        let signs = [
            ("debug build", "This is a debug build, whose times say little; build with --release."),
            (", software)", "A software adapter drew on the cores that were timed; `gpu_draw` says nothing of a GPU."),
        ];
        let found = signs.into_iter().filter(|(sign, _)| self.name.as_ref().is_some_and(|name| name.contains(sign)));
        found.map(|(_, warning)| warning.to_owned()).collect()
    }
}
