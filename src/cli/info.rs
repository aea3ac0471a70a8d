//! `stridelab info`.

use serde::Serialize;
use stridelab_lab::measure::{Bandwidth, FORMAT, Machine, Probe, default_budget};
use stridelab_lab::report::units::bytes;
use stridelab_lab::report::{Block, Document};
use stridelab_scene::toml_file::BuiltIn;
use stridelab_sim::SimError;
use stridelab_simd::Isa;

use super::Failure;
use super::args::Format;
use super::output::publish;
use crate::built_in::{SCENES, STRUCTS};

#[derive(Serialize)]
struct Info {
    format: u32,
    version: &'static str,
    #[serde(flatten)]
    machine: Machine,
    memory_budget_bytes: u64,
    /// On one thread, and on all.
    bandwidth: Vec<Bandwidth>,
    kernels: Vec<String>,
    auto_kernel: String,
    scenes: Vec<&'static str>,
    structs: Vec<&'static str>,
}

pub fn info(format: &Format) -> Result<(), Failure> {
    let machine = Machine::probe();
    let budget = default_budget();
    let mut probe = Probe::beyond_the_caches(&machine, &budget).map_err(SimError::from)?;
    let thread_counts = std::collections::BTreeSet::from([1, machine.threads]);
    let bandwidth = thread_counts.into_iter().map(|threads| probe.measure_on(threads)).collect::<Result<_, _>>()?;
    #[cfg(feature = "gui")]
    let machine = Machine { adapter: crate::render::Gpu::headless().ok().map(|gpu| gpu.name()), ..machine };
    let info = Info {
        format: FORMAT,
        version: env!("CARGO_PKG_VERSION"),
        machine,
        memory_budget_bytes: budget.limit_bytes() as u64,
        bandwidth,
        kernels: Isa::available().map(|isa| isa.kernel().to_string()).collect(),
        auto_kernel: Isa::best().kernel().to_string(),
        structs: STRUCTS.iter().map(|file| file.name).collect(),
        scenes: SCENES.iter().map(|scene| scene.name).collect(),
    };
    publish(&info, &document(&info), format.json, None)
}

fn document(info: &Info) -> Document {
    let machine = &info.machine;
    let caches: Vec<String> =
        machine.caches.iter().map(|cache| format!("L{} {}", cache.level, bytes(cache.bytes))).collect();
    let bandwidth = info.bandwidth.iter().map(|measured| {
        let (read, update) = (measured.read_bytes_per_second / 1e9, measured.update_bytes_per_second / 1e9);
        let threads =
            if measured.threads == 1 { "one thread".to_owned() } else { format!("{} threads", measured.threads) };
        format!("{read:.1} GB/s read, {update:.1} GB/s updated in place, on {threads}")
    });
    let list = |files: &[BuiltIn]| {
        Vec::from_iter(files.iter().map(|file| format!("{:12}{}", file.name, file.about()))).join("\n")
    };
    let rows = [
        ("version", info.version.to_owned()),
        ("cpu", format!("{}, {} threads", machine.cpu, machine.threads)),
        ("caches", if caches.is_empty() { "unknown".to_owned() } else { caches.join(", ") }),
        (
            "memory",
            format!("{}, of which a run may use {}", bytes(machine.memory_bytes), bytes(info.memory_budget_bytes)),
        ),
        ("bandwidth", bandwidth.collect::<Vec<_>>().join("\n")),
        ("kernels", format!("{}; auto is {}", info.kernels.join(", "), info.auto_kernel)),
        #[cfg(feature = "gui")]
        ("adapter", machine.adapter.clone().unwrap_or_else(|| "none; `stridelab run` needs none".to_owned())),
        ("scenes", list(SCENES)),
        ("structs", list(STRUCTS)),
    ];
    Document { title: "stridelab info".into(), blocks: vec![Block::Facts(rows.into())] }
}
