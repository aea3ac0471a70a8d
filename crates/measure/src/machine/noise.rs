//! What makes a machine's speed vary while it is measured.

use std::time::Duration;

use serde::Serialize;
use stridelab_platform::Instant;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// With more cores than this busy, the timed threads share theirs.
const MAX_BUSY_CORES: f64 = 0.25;

/// Each is `None` where the system does not tell.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Conditions {
    /// Linux's policy for the CPU's clock.
    pub governor: Option<String>,
    pub on_battery: Option<bool>,
    pub hypervisor: Option<bool>,
    /// How many cores' worth of work other programs did.
    pub busy_cores: Option<f64>,
}

impl Conditions {
    /// Takes under half a second, in which this process must be idle.
    pub fn probe() -> Self {
        let governor = std::fs::read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
        Self {
            governor: governor.ok().map(|name| name.trim().to_owned()),
            on_battery: on_battery(),
            hypervisor: hypervisor(),
            busy_cores: busy_cores(),
        }
    }

    /// A sentence for each cause.
    pub fn noise(&self) -> Vec<String> {
        let governor = self.governor.as_ref().filter(|&name| name != "performance");
        let causes = [
            governor
                .map(|name| format!("The `{name}` governor changes the clock with the load; `performance` holds it.")),
            (self.on_battery == Some(true)).then(|| "On battery, the CPU may be slowed; plug it in.".into()),
            (self.hypervisor == Some(true))
                .then(|| "Under a hypervisor, other guests may share the cores, the caches and memory.".into()),
            (self.busy_cores.filter(|&cores| cores > MAX_BUSY_CORES))
                .map(|cores| format!("Other programs keep {cores:.1} cores busy; close them.")),
        ];
        causes.into_iter().flatten().collect()
    }
}

/// Measures how much other programs compute while this one is being timed.
pub struct LoadMeter {
    system: System,
    started: Instant,
    own_time: Option<Duration>,
}

impl LoadMeter {
    pub fn start() -> Self {
        let mut system = System::new();
        Self { own_time: read(&mut system), system, started: Instant::now() }
    }

    /// A warning, if other programs left fewer cores than the `threads` that were timed.
    pub fn finish(mut self, threads: usize) -> Option<String> {
        // Systems count CPU time in ticks of about 10 ms.
        let elapsed = Some(self.started.elapsed()).filter(|&elapsed| elapsed >= Duration::from_secs(1))?;
        let own_cores = read(&mut self.system)?.saturating_sub(self.own_time?).div_duration_f64(elapsed);
        let cores = self.system.cpus();
        let busy_cores: f64 = cores.iter().map(|core| f64::from(core.cpu_usage()) / 100.0).sum();
        crowding(busy_cores - own_cores, cores.len(), threads)
    }
}

/// Brings the cores' usage up to date, and returns this process's CPU time.
fn read(system: &mut System) -> Option<Duration> {
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_cpu_usage();
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own]),
        false,
        ProcessRefreshKind::nothing().with_cpu(),
    );
    Some(Duration::from_millis(system.process(own)?.accumulated_cpu_time()))
}

fn crowding(busy_cores: f64, cores: usize, threads: usize) -> Option<String> {
    (busy_cores > cores.saturating_sub(threads) as f64 + MAX_BUSY_CORES.max(0.1 * threads as f64)).then(|| {
        format!(
            "The machine was busy: other programs took {busy_cores:.1} of its {cores} cores, so the timed threads had to \
             wait. The ratios may differ on a quiet machine."
        )
    })
}

fn busy_cores() -> Option<f64> {
    let mut system = System::new();
    // On Windows the cores' own figures need performance counters, which Wine lacks, so the processes' are added up.
    let mut percentages = || match cfg!(windows) {
        true => {
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().with_cpu());
            // Process 0 is the idle time.
            let working = system.processes().iter().filter(|(id, _)| id.as_u32() != 0);
            Vec::from_iter(working.map(|(_, process)| process.cpu_usage()))
        }
        false => {
            system.refresh_cpu_usage();
            Vec::from_iter(system.cpus().iter().map(sysinfo::Cpu::cpu_usage))
        }
    };
    // There, the first reading only finds the processes.
    for _ in 0..if cfg!(windows) { 2 } else { 1 } {
        percentages();
        std::thread::sleep(sysinfo::MINIMUM_CPU_UPDATE_INTERVAL);
    }
    percentages().into_iter().map(|percentage| f64::from(percentage) / 100.0).reduce(|a, b| a + b)
}

/// Linux lists its power supplies as files, and macOS has a command for them.
fn on_battery() -> Option<bool> {
    if cfg!(target_os = "macos") {
        let output = std::process::Command::new("/usr/bin/pmset").args(["-g", "ps"]).output().ok()?;
        return Some(String::from_utf8_lossy(&output.stdout).contains("'Battery Power'"));
    }
    Some(std::fs::read_dir("/sys/class/power_supply").ok()?.flatten().any(|supply| {
        let says = |name, word| std::fs::read_to_string(supply.path().join(name)).is_ok_and(|it| it.trim() == word);
        // A mouse's battery has the scope `Device`.
        says("type", "Battery") && says("status", "Discharging") && !says("scope", "Device")
    }))
}

fn hypervisor() -> Option<bool> {
    #[cfg(target_arch = "x86_64")]
    return raw_cpuid::CpuId::new().get_feature_info().map(|features| features.has_hypervisor());
    #[cfg(not(target_arch = "x86_64"))]
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_programs_count_only_where_they_take_cores_from_the_timed_threads() {
        assert!(crowding(1.5, 2, 2).unwrap().contains("took 1.5 of its 2 cores"));
        assert_eq!([crowding(0.1, 2, 2), crowding(3.0, 16, 4), crowding(0.5, 16, 16)], [None, None, None]);
    }

    #[test]
    fn a_quiet_desktop_has_no_cause_and_a_busy_laptop_has_each() {
        let of = |governor: &str, is_noisy, cores| Conditions {
            governor: Some(governor.into()),
            on_battery: Some(is_noisy),
            hypervisor: Some(is_noisy),
            busy_cores: Some(cores),
        };
        assert!(of("performance", false, 0.1).noise().is_empty() && Conditions::default().noise().is_empty());
        let (noise, causes) =
            (of("powersave", true, 1.52).noise(), ["`powersave`", "battery", "hypervisor", "1.5 cores"]);
        assert!(noise.len() == 4 && noise.iter().zip(causes).all(|(text, cause)| text.contains(cause)), "{noise:?}");
    }
}
