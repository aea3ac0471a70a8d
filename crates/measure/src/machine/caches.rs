//! The CPU's data caches, as each system tells of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

/// Arm chips often have a last cache that no system reports. This is the size of the M1 Max's.
const UNREPORTED_BYTES: u64 = 48 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct CpuCache {
    pub level: u8,
    /// Of one instance, which cores may share. Where they differ, of the largest.
    pub bytes: u64,
    pub instances: usize,
    pub line_bytes: usize,
}

/// From the first level to the last. Empty where the system does not tell.
pub(super) fn probe(threads: usize) -> Vec<CpuCache> {
    if cfg!(target_os = "macos") {
        let listing = std::process::Command::new("/usr/sbin/sysctl").arg("hw").output();
        return listing.map(|it| from_sysctl(&String::from_utf8_lossy(&it.stdout))).unwrap_or_default();
    }
    let listed = from_sysfs(Path::new("/sys/devices/system/cpu"));
    if listed.is_empty() { from_cpuid(threads) } else { listed }
}

/// How much the last caches that this many threads can reach hold together.
pub(super) fn last_level_bytes(caches: &[CpuCache], threads: usize) -> u64 {
    let reported = caches.last().map_or(0, |last| last.bytes * last.instances.min(threads) as u64);
    if caches.iter().any(|cache| cache.level >= 3) { reported } else { reported + UNREPORTED_BYTES }
}

fn from_sysfs(cpus: &Path) -> Vec<CpuCache> {
    let folders = |path: &Path| std::fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut levels = BTreeMap::<u8, (CpuCache, BTreeSet<String>)>::new();
    let mut add = |folder: &Path| {
        let read = |name| Some(std::fs::read_to_string(folder.join(name)).ok()?.trim().to_owned());
        read("type").filter(|kind| kind != "Instruction")?;
        let (level, line_bytes) = (read("level")?.parse().ok()?, read("coherency_line_size")?.parse().ok()?);
        let (bytes, cores) = (read("size")?.strip_suffix('K')?.parse::<u64>().ok()? << 10, read("shared_cpu_list")?);
        let (cache, sharers) =
            levels.entry(level).or_insert((CpuCache { level, bytes, instances: 0, line_bytes }, BTreeSet::new()));
        sharers.insert(cores);
        (cache.bytes, cache.instances) = (cache.bytes.max(bytes), sharers.len());
        Some(())
    };
    folders(cpus).flat_map(|cpu| folders(&cpu.join("cache"))).for_each(|folder| _ = add(&folder));
    levels.into_values().map(|(cache, _)| cache).collect()
}

/// The sizes are those of the performance cores; the plain names describe the efficiency cores.
fn from_sysctl(listing: &str) -> Vec<CpuCache> {
    let values: BTreeMap<&str, &str> = listing.lines().filter_map(|line| line.split_once(": ")).collect();
    let number = |name: &str| values.get(&*format!("hw.{name}"))?.trim().parse::<usize>().ok().filter(|&it| it > 0);
    let cache = |level: u8, name: &str| {
        let bytes = number(&format!("perflevel0.{name}cachesize")).or(number(&format!("{name}cachesize")))? as u64;
        let of_kind = |kind: u8| {
            let sharers = if level == 1 { 1 } else { number(&format!("perflevel{kind}.cpusper{name}"))? };
            Some(number(&format!("perflevel{kind}.physicalcpu"))?.div_ceil(sharers))
        };
        let instances = (0..4).filter_map(of_kind).sum::<usize>().max(1);
        Some(CpuCache { level, bytes, instances, line_bytes: number("cachelinesize")? })
    };
    [(1, "l1d"), (2, "l2"), (3, "l3")].into_iter().filter_map(|(level, name)| cache(level, name)).collect()
}

#[cfg(target_arch = "x86_64")]
fn from_cpuid(threads: usize) -> Vec<CpuCache> {
    let all = raw_cpuid::CpuId::new().get_cache_parameters().into_iter().flatten();
    let data = all.filter(|cache| cache.cache_type() != raw_cpuid::CacheType::Instruction);
    data.map(|cache| {
        let (lines, line_bytes) =
            (cache.associativity() * cache.physical_line_partitions() * cache.sets(), cache.coherency_line_size());
        let instances = threads.div_ceil(cache.max_cores_for_cache());
        CpuCache { level: cache.level(), bytes: (lines * line_bytes) as u64, instances, line_bytes }
    })
    .collect()
}

#[cfg(not(target_arch = "x86_64"))]
fn from_cpuid(_threads: usize) -> Vec<CpuCache> {
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_kib(caches: &[CpuCache]) -> Vec<[u64; 3]> {
        Vec::from_iter(caches.iter().map(|it| [it.bytes >> 10, it.instances as u64, it.line_bytes as u64]))
    }

    #[test]
    fn a_ryzen_with_two_unequal_dies_is_flushed_on_both() {
        let cpus = tempfile::tempdir().unwrap();
        for core in 0..16 {
            let (own, (die, size)) = (core.to_string(), if core < 8 { ("0-7", "98304K") } else { ("8-15", "32768K") });
            let caches = [
                ["1", "Data", "32K", &own, "64"],
                ["1", "Instruction", "64K", &own, "64"],
                ["2", "Unified", "1024K", &own, "64"],
                ["3", "Unified", size, die, "64"],
            ];
            for (index, values) in caches.into_iter().enumerate() {
                let folder = cpus.path().join(format!("cpu{core}/cache/index{index}"));
                std::fs::create_dir_all(&folder).unwrap();
                for (name, value) in
                    ["level", "type", "size", "shared_cpu_list", "coherency_line_size"].iter().zip(values)
                {
                    std::fs::write(folder.join(name), format!("{value}\n")).unwrap();
                }
            }
        }
        let caches = from_sysfs(cpus.path());
        assert_eq!(in_kib(&caches), [[32, 16, 64], [1024, 16, 64], [96 << 10, 2, 64]]);
        assert_eq!([1, 2, 16].map(|threads| last_level_bytes(&caches, threads) >> 20), [96, 192, 192]);
    }

    #[test]
    fn an_m1_pro_has_wide_lines_and_a_last_cache_that_it_does_not_report() {
        let listing = "hw.cachelinesize: 128\nhw.l1dcachesize: 65536\nhw.l2cachesize: 4194304\n\
            hw.perflevel0.physicalcpu: 8\nhw.perflevel0.l1dcachesize: 131072\nhw.perflevel0.l2cachesize: 12582912\n\
            hw.perflevel0.cpusperl2: 4\nhw.perflevel1.physicalcpu: 2\nhw.perflevel1.cpusperl2: 2\n";
        let caches = from_sysctl(listing);
        assert_eq!(in_kib(&caches), [[128, 10, 128], [12 << 10, 3, 128]]);
        assert_eq!([&caches[..], &[]].map(|caches| last_level_bytes(caches, 1) >> 20), [60, 48]);
    }
}
