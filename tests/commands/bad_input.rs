use crate::workspace::Workspace;

#[test]
fn bad_arguments_exit_2_and_name_the_cause() {
    let here = Workspace::new();
    here.write("typo.toml", "[[emitter]]\nrate = 5\nsped = 3");
    here.write("newer.toml", "format = 2");
    let foreign_kernel = if cfg!(target_arch = "aarch64") { "avx2" } else { "neon" };
    let cases = [
        ("--layuot soa", "--layuot"),
        ("--layout sao", "'sao' for '--layout"),
        (&format!("--kernel {foreign_kernel}"), foreign_kernel),
        ("fountian", "did you mean `fountain`?"),
        ("missing.toml", "missing.toml"),
        ("typo.toml", "typo.toml, line 3: unknown key `sped`"),
        ("newer.toml", "`format` must be 1"),
        ("--switch 0:layuot=soa", "layuot"),
        ("--switch 1:layout=soa", "would never happen"),
        ("--particles 400M --memory 1GiB", "would fit"),
        ("--threads 1025", "1024"),
        ("--size 16385x1", "16384"),
        ("--record typo.toml", ".csv"),
    ];
    for (arguments, words) in cases {
        here.refuses(&format!("run --frames 1 {arguments}"), 2, words);
    }
    for command in ["advise", "experiment"] {
        here.refuses(&format!("{command} newer.toml"), 2, "`format` must be 1");
    }
}

#[test]
fn an_unwritable_path_is_found_before_the_work_starts() {
    // None of these would end otherwise.
    let endless = [
        "run --particles 1k --frames 4000M --record no/run.csv",
        "run --particles 1k --frames 4000M --trace no/run.json",
        "compare --particles 1k --vary layout=aos,soa --seconds 3600 --out no/page.html",
    ];
    endless.into_iter().for_each(|line| Workspace::new().refuses(line, 1, "cannot write no/"));
}

#[test]
fn a_run_that_cannot_start_replaces_no_file() {
    let here = Workspace::new();
    here.write("trace.json", "earlier");
    here.refuses("run --particles 1k --frames 1 --trace trace.json --record no/run.csv", 1, "cannot write no/");
    assert_eq!(here.read("trace.json"), "earlier");
}

#[test]
fn a_failed_report_leaves_the_page_as_it_was() {
    let here = Workspace::new();
    here.write("page.html", "earlier");
    here.refuses("report missing.csv --out page.html", 2, "missing.csv");
    here.refuses("report page.html --out ./page.html", 2, "its own input");
    assert_eq!(here.read("page.html"), "earlier");
    assert_eq!(std::fs::read_dir(here.path("")).unwrap().count(), 1);
}

fn offered(refusal: &str) -> &str {
    refusal.split_once(" would fit").expect(refusal).0.rsplit(' ').next().unwrap()
}

#[test]
fn a_run_that_would_outgrow_its_memory_is_refused_before_it_starts() {
    let here = Workspace::new();
    here.write("endless.toml", "[[emitter]]\nrate = 6000");
    let lines = [
        "--frames 5 --warmup 250 --memory 90MiB",
        "growth --frames 300 --particles 300000 --memory 30MiB --allocation fixed",
        "endless.toml --frames 100000 --capacity 100M --memory 90MiB",
    ];
    for line in lines {
        here.refuses(&format!("run {line} --record run.csv"), 2, "would fit");
        assert!(!here.path("run.csv").exists());
    }
}

#[test]
fn the_count_that_a_refusal_offers_does_fit() {
    let here = Workspace::new();
    let mut commands = vec![
        "run drift --frames 2",
        "run drift --frames 2 --allocation doubling --layout soa --sort none --block-size 2MiB",
        "run drift --frames 2 --threads 16 --expiry heap --switch 1:expiry=tree",
        "run drift --frames 2 --switch 1:layout=soa",
        "run drift --frames 2 --sort stable --deletion swap",
        "compare drift --vary seed=1,2 --cache warm --frames 1 --seconds 0.1",
        "compare drift --vary threads=1,9 --renderer cpu --cache warm --frames 1 --seconds 0.1",
        "render drift --frames 2 --renderer cpu --out a.png",
    ];
    commands.extend(cfg!(feature = "gui").then_some("render drift --frames 2 --renderer gpu --size 64x64 --out a.png"));
    for command in commands {
        let line = |count: &str| format!("{command} --warmup 1 --memory 96MiB --particles {count}");
        let refusal = String::from_utf8(here.command(&line("1200k")).output().unwrap().stderr).unwrap();
        assert!(here.command(&line(offered(&refusal))).output().unwrap().status.success(), "{command}: {refusal}");
    }
}

#[test]
fn a_fixed_capacity_is_not_charged_to_a_comparisons_snapshot() {
    let here = Workspace::new();
    let line = "compare drift --vary allocation=fixed,blocks --particles 1k --capacity 1M --memory 96MiB --cache warm";
    let output = here.command(&format!("{line} --seconds 0.1")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[cfg(target_os = "linux")]
mod linux {
    use crate::workspace::{BINARY, Workspace, check_refusal};

    #[test]
    fn a_limit_on_addresses_sets_the_budget() {
        let here = Workspace::new();
        let limited = |line: &str| {
            let script = format!("-c 'ulimit -v 4194304; exec \"$0\" {line}'");
            here.program("sh", &script).arg(BINARY).output().unwrap()
        };
        check_refusal(&limited("run drift --frames 1 --particles 100M"), 2, "would fit");
        check_refusal(&limited("compare --vary layout=aos,soa --particles 30M"), 2, "would fit");
        check_refusal(&limited("run --frames 9 --switch 8:layout=soa --particles 30M"), 2, "would fit");
        let huge = "render --frames 1 --size 16000x16000 --renderer cpu --memory 1GiB --out a.png";
        check_refusal(&limited(huge), 2, "pixels need about");
        assert!(limited("run drift --warmup 1 --frames 1 --particles 100k").status.success());
        assert!(limited("run drift --warmup 1 --frames 1 --particles 1k --capacity 4000000000").status.success());
        for allocation in ["reserve", "fixed"] {
            let line = |capacity| {
                format!("run drift --frames 1 --particles 1k --allocation {allocation} --capacity {capacity}")
            };
            let refusal = String::from_utf8(limited(&line("4000000000")).stderr).unwrap();
            assert!(refusal.contains("slots of capacity") && limited(&line(super::offered(&refusal))).status.success());
        }
        check_refusal(&limited("run drift --frames 1 --particles 100M --memory 64GiB"), 2, "would fit");
        std::fs::File::create(here.path("sparse.csv")).unwrap().set_len(5 << 30).unwrap();
        check_refusal(&limited("report sparse.csv"), 2, "memory holds a recording of about");
    }

    #[test]
    fn a_full_disk_and_a_limit_on_file_sizes_give_a_message() {
        let here = Workspace::new();
        for (flag, name) in [("--record", "full.csv"), ("--trace", "full.json")] {
            std::os::unix::fs::symlink("/dev/full", here.path(name)).unwrap();
            here.refuses(&format!("run --particles 1k --frames 2 {flag} {name}"), 1, "No space left");
        }
        here.write("old.ply", "earlier");
        for output in ["--record big.csv", "--trace big.json", "--export old.ply"] {
            let script = format!("-c 'ulimit -f 8; exec \"$0\" run --particles 1k --frames 200 {output}'");
            check_refusal(&here.program("sh", &script).arg(BINARY).output().unwrap(), 1, "File too large");
        }
        assert_eq!(here.read("old.ply"), "earlier");
        assert_eq!(std::fs::read_dir(here.path("")).unwrap().count(), 5, "no temporary file is left");
    }

    /// The software adapter takes its memory from `posix_memalign`, which is made to refuse large blocks.
    #[cfg(feature = "gui")]
    #[test]
    fn lack_of_memory_on_the_adapter_is_a_refusal() {
        let here = Workspace::new();
        here.write(
            "stingy.c",
            "void *memalign(unsigned long, unsigned long);
            int posix_memalign(void **block, unsigned long alignment, unsigned long bytes) {
                return bytes < 100 << 20 && (*block = memalign(alignment, bytes)) ? 0 : 12;
            }",
        );
        crate::workspace::succeed(&mut here.program("gcc", "-shared -fPIC -o stingy.so stingy.c"));
        let mut command = here.command("run drift --frames 1 --warmup 0 --renderer gpu --particles 7M");
        let output = command.env("LD_PRELOAD", here.path("stingy.so")).output().unwrap();
        check_refusal(&output, 2, "the graphics adapter has no memory left");
    }

    #[test]
    fn a_closed_pipe_ends_quietly() {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Workspace::new().command("run --particles 1k --frames 2").stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }

    #[cfg(feature = "gui")]
    #[test]
    fn with_no_display_or_no_adapter_the_message_says_what_needs_none() {
        let here = Workspace::new();
        here.refuses("--particles 1k", 1, "with no display, use `stridelab run");
        let output = here.command("run --frames 1 --renderer gpu").env("WGPU_BACKEND", "metal").output().unwrap();
        check_refusal(&output, 1, "use `--renderer cpu`, which needs none");
    }
}
