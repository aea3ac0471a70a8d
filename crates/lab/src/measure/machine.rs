//! What the figures were measured on.

use std::fmt;

use serde::Serialize;
use stridelab_memory::HUGE_PAGE_BYTES;
use stridelab_sim::settings::Threads;
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CpuCache {
    pub level: u8,
    /// Of one instance, which cores may share.
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Machine {
    pub cpu: String,
    pub threads: usize,
    /// The data caches. Empty where the CPU does not tell.
    pub caches: Vec<CpuCache>,
    pub memory_bytes: u64,
    pub os: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapter: Option<String>,
    pub debug_build: bool,
}

impl Machine {
    pub fn probe() -> Self {
        let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing());
        let system = System::new_with_specifics(wanted.with_memory(MemoryRefreshKind::nothing().with_ram()));
        let brand = system.cpus().first().map(|cpu| cpu.brand().trim()).filter(|brand| !brand.is_empty());
        Self {
            cpu: brand.unwrap_or(std::env::consts::ARCH).to_owned(),
            threads: Threads(None).count(),
            caches: caches(),
            memory_bytes: system.total_memory(),
            os: std::env::consts::OS.to_owned(),
            adapter: None,
            debug_build: cfg!(debug_assertions),
        }
    }

    /// Enough bytes to push everything else out of the caches.
    pub fn cache_flush_bytes(&self) -> usize {
        let largest = self.caches.iter().map(|cache| cache.bytes as usize).max().unwrap_or(32 << 20);
        (2 * largest).next_multiple_of(HUGE_PAGE_BYTES)
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} / {} threads / {}", self.cpu, self.threads, self.os)?;
        self.adapter.iter().try_for_each(|adapter| write!(formatter, " / {adapter}"))?;
        formatter.write_str(if self.debug_build { " / debug build" } else { "" })
    }
}

#[cfg(target_arch = "x86_64")]
fn caches() -> Vec<CpuCache> {
    let all = raw_cpuid::CpuId::new().get_cache_parameters().into_iter().flatten();
    let data = all.filter(|cache| cache.cache_type() != raw_cpuid::CacheType::Instruction);
    data.map(|cache| {
        let lines = cache.associativity() * cache.physical_line_partitions() * cache.sets();
        CpuCache { level: cache.level(), bytes: (lines * cache.coherency_line_size()) as u64 }
    })
    .collect()
}

#[cfg(not(target_arch = "x86_64"))]
fn caches() -> Vec<CpuCache> {
    Vec::new()
}
