//! `stridelab info`.

use serde::Serialize;
#[cfg(feature = "cli")]
use stridelab_advise::{Compiler, REQUIREMENTS};
use stridelab_input::toml_file::BuiltIn;
use stridelab_measure::{Bandwidth, Conditions, CpuCache, FORMAT, Machine, default_budget};
use stridelab_memory::CACHE_LINE_BYTES;
use stridelab_report::units::bytes;
use stridelab_report::{Block, Document};
use stridelab_sim::settings::Renderer;
use stridelab_simd::Isa;

use super::Failure;
use super::args::InfoArgs;
use super::check::Check;
use super::output::publish;
use crate::built_in::{SCENES, STRUCTS};

#[derive(Serialize)]
struct Info {
    format: u32,
    version: &'static str,
    #[serde(flatten)]
    machine: Machine,
    arch: &'static str,
    memory_budget_bytes: u64,
    /// On one thread, and on all.
    bandwidth: Vec<Bandwidth>,
    kernels: Vec<String>,
    auto_kernel: String,
    auto_renderer: String,
    #[serde(flatten)]
    graphics: Graphics,
    #[cfg(feature = "cli")]
    compilers: [Compiler; 3],
    conditions: Conditions,
    noise: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    checks: Vec<Check>,
    scenes: Vec<&'static str>,
    structs: Vec<&'static str>,
}

#[derive(Default, Serialize)]
struct Graphics {
    #[serde(skip_serializing_if = "Option::is_none")]
    driver: Option<String>,
    /// Whether the adapter has them, and under `--check` whether they are usable too.
    #[serde(skip_serializing_if = "Option::is_none")]
    timestamps: Option<bool>,
    #[serde(skip)]
    is_real: bool,
    #[serde(skip)]
    about_staging: &'static str,
    #[cfg(feature = "gui")]
    passed_over: Vec<crate::render::PassedOver>,
}

#[cfg(feature = "gui")]
fn probe_graphics(args: &InfoArgs, checks: &mut Vec<Check>) -> Result<(Machine, Graphics), Failure> {
    use stridelab_lab::screen::Screen;
    use stridelab_sim::settings::Settings;

    use crate::render::{Gpu, GpuError, Offscreen, Wanted};

    let gpu = match Gpu::headless(Wanted::Any.unless_named(args.adapter.name.as_deref())) {
        Ok(gpu) => gpu,
        Err(error) if args.adapter.name.is_some() => return Err(error.into()),
        Err(error) => {
            let passed_over = if let GpuError::NoneWorks(all) = error { all } else { Vec::new() };
            return Ok((Machine::probe(), Graphics { passed_over, ..Graphics::default() }));
        }
    };
    let check = || {
        let budget = stridelab_memory::Budget::unlimited();
        let mut screen = Screen::on_cpu(&budget);
        screen.gpu = Some(Box::new(Offscreen::new(&gpu, &budget)));
        crate::pictures::check_picture(&mut screen, Settings { renderer: Renderer::Gpu, ..Settings::default() })
    };
    let (drawn, adapter, is_real) = (args.check.then(check), gpu.adapter.get_info(), !gpu.is_software());
    let timestamps = Some(if let Some(Ok(drawn)) = &drawn { drawn.gpu_time.is_some() } else { gpu.has_timestamps() });
    checks.extend(drawn.map(|drawn| Check::of_picture("drawing", drawn.map(|it| it.wrong_pixels))));
    let driver = Some(format!("{} {}", adapter.driver, adapter.driver_info).trim().to_owned());
    let about_staging = strum::EnumMessage::get_documentation(&gpu.staging).unwrap_or_default();
    Ok((gpu.machine(), Graphics { is_real, driver, timestamps, about_staging, passed_over: gpu.passed_over }))
}

#[cfg(not(feature = "gui"))]
fn probe_graphics(_: &InfoArgs, _: &mut Vec<Check>) -> Result<(Machine, Graphics), Failure> {
    Ok((Machine::probe(), Graphics::default()))
}

pub fn info(args: &InfoArgs) -> Result<(), Failure> {
    let (conditions, budget) = (Conditions::probe(), default_budget());
    let mut checks = Vec::from_iter(Isa::available().filter(|_| args.check).map(Check::of_kernel));
    checks.extend(args.check.then(Check::of_splatter));
    let (machine, graphics) = probe_graphics(args, &mut checks)?;
    let thread_counts = std::collections::BTreeSet::from([1, machine.threads]).into_iter();
    let bandwidth = thread_counts.filter_map(|it| Bandwidth::measure(&machine, it, &budget)).collect();
    let info = Info {
        format: FORMAT,
        version: env!("CARGO_PKG_VERSION"),
        machine,
        memory_budget_bytes: budget.limit_bytes() as u64,
        bandwidth,
        kernels: Isa::available().map(|isa| isa.kernel().to_string()).collect(),
        auto_kernel: Isa::best().kernel().to_string(),
        auto_renderer: if graphics.is_real { Renderer::Gpu } else { Renderer::Cpu }.to_string(),
        arch: std::env::consts::ARCH,
        graphics,
        #[cfg(feature = "cli")]
        compilers: Compiler::probe_all(&mut || !super::process::is_interrupted()),
        noise: conditions.noise(),
        conditions,
        checks,
        structs: STRUCTS.iter().map(|file| file.name).collect(),
        scenes: SCENES.iter().map(|scene| scene.name).collect(),
    };
    publish(&info, &document(&info), args.format.json, None)?;
    match Vec::from_iter(info.checks.iter().filter(|check| !check.passed).map(|check| &*check.name)).join(", ") {
        failed if failed.is_empty() => Ok(()),
        failed => Err(Failure::Other(format!("these checks failed: {failed}"))),
    }
}

fn caches_text(caches: &[CpuCache]) -> String {
    let Some(line_bytes) = caches.first().map(|cache| cache.line_bytes) else { return "unknown".into() };
    let levels = caches.iter().map(|cache| format!("L{} {} × {}", cache.level, cache.instances, bytes(cache.bytes)));
    let assumed =
        (line_bytes != CACHE_LINE_BYTES).then(|| format!(", but this build counts lines of {CACHE_LINE_BYTES}"));
    format!("{}; lines of {line_bytes} bytes{}", Vec::from_iter(levels).join(", "), assumed.unwrap_or_default())
}

#[cfg(feature = "cli")]
fn compilers_text(compilers: &[Compiler]) -> String {
    let found = compilers.iter();
    let lines = found.map(|it| format!("{:7}{}", it.variable, it.version.as_deref().unwrap_or("none")));
    let lacks_one = compilers.iter().any(|it| it.version.is_none());
    let advice = lacks_one.then(|| format!("`advise` needs {REQUIREMENTS}"));
    Vec::from_iter(lines.chain(advice)).join("\n")
}

fn graphics_rows(machine: &Machine, graphics: &Graphics) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    #[cfg(feature = "gui")]
    {
        let adapter = machine.adapter.clone().unwrap_or_else(|| "none; the CPU draws".to_owned());
        let lines = [adapter].into_iter().chain(graphics.passed_over.iter().map(ToString::to_string));
        rows.push(("adapter", Vec::from_iter(lines).join("\n")));
    }
    rows.extend(graphics.driver.clone().map(|driver| ("driver", driver)));
    rows.extend(machine.staging.as_ref().map(|path| ("staging", format!("{path}: {}", graphics.about_staging))));
    let timestamps = |has| ("timestamps", if has { "yes" } else { "no, so `gpu_draw` is unknown" }.to_owned());
    rows.extend(graphics.timestamps.map(timestamps));
    rows
}

fn document(info: &Info) -> Document {
    let machine = &info.machine;
    let bandwidth = info.bandwidth.iter().map(|measured| {
        let (read, update) = (measured.read_bytes_per_second / 1e9, measured.update_bytes_per_second / 1e9);
        let threads =
            if measured.threads == 1 { "one thread".to_owned() } else { format!("{} threads", measured.threads) };
        let gapped = measured.gapped_update_bytes_per_second / 1e9;
        format!("{read:.1} GB/s read, {update:.1} updated in place, {gapped:.1} with gaps, on {threads}")
    });
    let list = |files: &[BuiltIn]| {
        Vec::from_iter(files.iter().map(|file| format!("{:12}{}", file.name, file.about()))).join("\n")
    };
    let mut rows = vec![
        ("version", info.version.to_owned()),
        ("cpu", format!("{}, {} threads", machine.cpu, machine.threads)),
        ("caches", caches_text(&machine.caches)),
        (
            "memory",
            format!("{}, of which a run may use {}", bytes(machine.memory_bytes), bytes(info.memory_budget_bytes)),
        ),
        ("bandwidth", bandwidth.collect::<Vec<_>>().join("\n")),
        ("kernels", format!("{}; auto is {}", info.kernels.join(", "), info.auto_kernel)),
    ];
    rows.push(("renderer", format!("auto is {}", info.auto_renderer)));
    rows.extend(graphics_rows(machine, &info.graphics));
    #[cfg(feature = "cli")]
    rows.push(("compilers", compilers_text(&info.compilers)));
    rows.push(("noise", if info.noise.is_empty() { "no cause was found".to_owned() } else { info.noise.join("\n") }));
    let checks =
        info.checks.iter().map(|it| format!("{:9}{}: {}", it.name, if it.passed { "ok" } else { "FAILED" }, it.detail));
    match info.checks.is_empty() {
        true => rows.extend([("scenes", list(SCENES)), ("structs", list(STRUCTS))]),
        false => rows.push(("checks", Vec::from_iter(checks).join("\n"))),
    }
    Document { title: "stridelab info".into(), blocks: vec![Block::Facts(rows)] }
}
