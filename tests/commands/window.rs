//! The real window, on a virtual display.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::workspace::{Workspace, eventually, succeed};

/// With these flags the window is painted through wgpu, as on a real GPU.
const THROUGH_VULKAN: &str = "--adapter vulkan --renderer gpu";

struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Desktop {
    server: Owned,
    display: String,
    here: Workspace,
}

impl Desktop {
    fn new() -> Self {
        Self::with_screen("1000x700x24")
    }

    fn with_screen(screen: &str) -> Self {
        let here = Workspace::new();
        let mut server =
            here.program("Xvfb", &format!("-displayfd 1 -screen 0 {screen} -nolisten tcp -noreset -fbdir ."));
        let mut server = Owned(server.stdout(Stdio::piped()).spawn().expect("Xvfb is needed; see scripts/test"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { server, display: format!(":{number}"), here }
    }

    fn xdotool(&self, line: &str) -> String {
        succeed(self.here.program("xdotool", line).env("DISPLAY", &self.display))
    }

    /// The app and its window's id, once it has recorded a few frames to `all.csv`.
    fn open(&self, line: &str) -> (Owned, String) {
        let mut command = self.here.command(&format!("{line} --size 300x200 --record all.csv"));
        // With one core, the software adapter would otherwise paint on the window's own thread.
        let app = Owned(command.env("DISPLAY", &self.display).env("LP_NUM_THREADS", "2").spawn().unwrap());
        self.here.await_lines("all.csv", 5);
        let id = self.xdotool("search --name stridelab").trim().to_owned();
        self.xdotool(&format!("windowfocus --sync {id}"));
        (app, id)
    }

    fn await_in(&self, file: &str, words: &str) {
        eventually(words, || std::fs::read_to_string(self.here.path(file)).is_ok_and(|text| text.contains(words)));
    }

    fn quit(&self, mut app: Owned) {
        self.xdotool("key ctrl+q");
        eventually("the window to close", || app.0.try_wait().unwrap().is_some());
        assert!(app.0.wait().unwrap().success());
    }

    /// Red, green and blue of each pixel, from the file in which the server keeps its screen.
    fn screen(&self) -> Vec<u8> {
        let file = std::fs::read(self.here.path("Xvfb_screen0")).unwrap();
        let pixels = file[file.len() - 4 * 1000 * 700..].as_chunks().0;
        pixels.iter().flat_map(|&[blue, green, red, _]| [red, green, blue]).collect()
    }

    fn drawn_frames(&self) -> usize {
        let drawn = |row: &&str| row.split(',').nth(3).is_some_and(|drawn| drawn != "0");
        self.here.read("all.csv").lines().filter(drawn).count()
    }
}

#[test]
fn keys_switch_record_and_close_and_the_particles_are_those_of_run() {
    let desktop = Desktop::new();
    let (app, _) = desktop.open("--particles 3k --warmup 5");
    desktop.xdotool("key 3");
    desktop.await_in("all.csv", ",soa,");
    desktop.xdotool("key r");
    desktop.await_in("all.summary.json", "draw_checksum");
    let summary = desktop.here.read_json("all.summary.json");
    let plain = desktop.here.json(&format!("run --particles 3k --warmup 5 --frames {}", summary["frames"]));
    assert_eq!(summary["checksum"], plain["checksum"]);

    eventually("a second recording", || {
        desktop.xdotool("key r sleep 2");
        desktop.here.path("stridelab-fountain-1.csv").exists()
    });
    desktop.quit(app);
    assert_eq!(desktop.here.read_json("stridelab-fountain-1.summary.json")["settings"]["layout"], "soa");
}

#[test]
fn r_records_the_warm_up_that_is_watched_and_a_restart_keeps_the_rows_in_order() {
    let desktop = Desktop::new();
    let (app, _) = desktop.open("--particles 2k --warmup 100000");
    desktop.xdotool("key r");
    desktop.await_in("all.summary.json", "draw_checksum");
    eventually("a second recording", || {
        desktop.xdotool("key r sleep 2");
        desktop.here.path("stridelab-fountain-1.csv").exists()
    });
    desktop.here.await_lines("stridelab-fountain-1.csv", 3);
    desktop.xdotool("key BackSpace key 3");
    desktop.await_in("stridelab-fountain-1.csv", ",soa,");
    desktop.quit(app);
    let (rows, report) =
        (desktop.here.read("stridelab-fountain-1.csv"), desktop.here.json("report stridelab-fountain-1.csv"));
    assert!(rows.contains(",aosoa8,") && report["recorded_warmup"] == rows.lines().count() - 1, "{report}");
}

#[test]
fn drawing_resumes_after_any_size_and_recording_goes_on_while_hidden() {
    ["", THROUGH_VULKAN].into_iter().for_each(resize_and_hide);
}

fn resize_and_hide(flags: &str) {
    let desktop = Desktop::new();
    let (app, id) = desktop.open(&format!("--particles 2k --warmup 5 {flags}"));
    for step in ["windowsize {} 1 1", "windowsize {} 20000 9", "windowunmap {}", "windowmap {} windowsize {} 733 517"] {
        desktop.xdotool(&step.replace("{}", &id));
        desktop.here.await_lines("all.csv", desktop.here.read("all.csv").lines().count() + 30);
    }
    let before = desktop.drawn_frames();
    eventually("drawing to resume", || desktop.drawn_frames() >= before + 3);
    desktop.xdotool(&format!("windowfocus --sync {id}"));
    desktop.quit(app);
}

#[test]
fn recording_goes_on_while_presenting_stalls_without_an_adapter() {
    stall_for_eight_seconds_of_frames("");
}

#[test]
fn recording_goes_on_while_presenting_stalls_on_vulkan() {
    stall_for_eight_seconds_of_frames(THROUGH_VULKAN);
}

/// Longer than wgpu waits for the context's lock.
#[test]
fn recording_goes_on_while_presenting_stalls_on_opengl() {
    stall_for_eight_seconds_of_frames("--adapter '(gl' --renderer gpu");
}

fn stall_for_eight_seconds_of_frames(flags: &str) {
    let desktop = Desktop::new();
    let (app, _) = desktop.open(&format!("--particles 2k --warmup 5 {flags}"));
    let signal =
        |name| succeed(&mut desktop.here.program("sh", &format!("-c 'kill -{name} {}'", desktop.server.0.id())));
    signal("STOP");
    // A stage that waited for the display could not end, so rows prove that none is charged with the stall.
    desktop.here.await_lines("all.csv", desktop.here.read("all.csv").lines().count() + 480);
    signal("CONT");
    let before = desktop.drawn_frames();
    eventually("drawing to resume", || desktop.drawn_frames() >= before + 3);
    desktop.quit(app);
}

#[test]
fn frames_closes_the_window_at_any_scale_factor() {
    let desktop = Desktop::new();
    let line = "drift --particles 2k --warmup 2 --frames 40 --size 301x199";
    let plain = desktop.here.json(&format!("run {line}"));
    for scale in ["1", "1.25", "2"] {
        let mut command = desktop.here.command(&format!("{line} --switch 9:layout=aos --json"));
        let text = succeed(command.env("DISPLAY", &desktop.display).env("WINIT_X11_SCALE_FACTOR", scale));
        let summary: serde_json::Value = serde_json::from_str(&text).unwrap();
        assert!(summary["checksum"] == plain["checksum"] && summary["settings"]["layout"] == "aos", "{summary}");
    }
}

#[test]
fn saving_the_scene_reloads_it_unless_it_is_broken_and_a_key_saves_a_picture() {
    let desktop = Desktop::new();
    let (here, scene) = (&desktop.here, |burst: &str| format!("[[emitter]]\nburst = {burst}"));
    here.write("mine.toml", scene("111"));
    let (app, _) = desktop.open("mine.toml");
    here.write("mine.toml", scene("'many'"));
    here.await_lines("all.csv", here.read("all.csv").lines().count() + 90);
    assert!(here.read("all.csv").lines().skip(1).all(|row| row.contains(",111,")));
    here.write("mine.toml", scene("2222"));
    desktop.await_in("all.csv", ",2222,");
    desktop.xdotool("key p");
    eventually("the picture", || here.path("stridelab-mine-1.png").exists());
    desktop.quit(app);
}

#[test]
fn a_paused_window_paints_nothing() {
    for flags in ["", THROUGH_VULKAN] {
        let desktop = Desktop::new();
        let (app, _) = desktop.open(&format!("--particles 2k --warmup 5 {flags}"));
        desktop.xdotool("key space");
        // The server sleeps unless something is painted.
        let wake_ups = || {
            let status = std::fs::read_to_string(format!("/proc/{}/status", desktop.server.0.id())).unwrap();
            status.lines().find(|line| line.starts_with("voluntary_ctxt_switches")).unwrap().to_owned()
        };
        eventually("two seconds without a paint", || {
            let before = wake_ups();
            std::thread::sleep(std::time::Duration::from_secs(2));
            before == wake_ups()
        });
        desktop.quit(app);
    }
}

#[test]
fn either_renderers_picture_reaches_the_screen_with_or_without_wgpu() {
    let through_vulkan = format!("{THROUGH_VULKAN} --switch 2:renderer=cpu");
    for (flags, renderer) in [("", ",cpu,"), ("--switch 2:renderer=gpu", ",gpu,"), (&through_vulkan, ",cpu,")] {
        let desktop = Desktop::new();
        let balls = "{ shape = 'line', position = [-4, 3, 0], end = [4, 3, 0], burst = 30, speed = 0, size = 1, color = ['#f02020', '#2060f0'] }";
        desktop.here.write("still.toml", format!("emitter = [{balls}]"));
        let (app, _) = desktop.open(&format!("still.toml {flags}"));
        desktop.await_in("all.csv", renderer);
        eventually("a first picture", || desktop.drawn_frames() > 5);
        desktop.xdotool("key p");
        eventually("the saved picture", || desktop.here.path("stridelab-still-1.png").exists());
        let file = BufReader::new(std::fs::File::open(desktop.here.path("stridelab-still-1.png")).unwrap());
        let mut decoder = png::Decoder::new(file).read_info().unwrap();
        let middle_row = decoder.info().height / 2;
        let rows = (0..=middle_row).map(|_| decoder.next_row().unwrap().unwrap().data().to_vec());
        let expected = rows.last().unwrap();
        assert!(expected.iter().any(|&channel| channel > 150));
        // The notice of the saved file covers the picture of a small window.
        eventually("the same pixels on the screen", || {
            desktop.xdotool("key BackSpace sleep 0.5");
            let is_same = |found: &[u8]| found.iter().zip(&expected).all(|(found, it)| found.abs_diff(*it) <= 1);
            desktop.screen().windows(expected.len()).step_by(3).any(is_same)
        });
        desktop.quit(app);
    }
}

#[test]
fn a_red_ball_is_red_at_any_depth_and_in_a_huge_window_without_shared_memory() {
    let screens = [
        ("1000x700x16", 2, [11, 5, 0], [5, 6, 5]),
        ("1000x700x30", 4, [20, 10, 0], [10; 3]),
        ("2400x1900x24 -extension MIT-SHM", 4, [16, 8, 0], [8; 3]),
    ];
    for (screen, pixel_bytes, shifts, widths) in screens {
        let desktop = Desktop::with_screen(screen);
        let ball = "{ burst = 30, speed = 0, position = [0, 0, 0], size = 3, color = '#ff0000' }";
        let camera = "{ position = [0, 1, 6], target = [0, 0, 0] }";
        desktop.here.write("ball.toml", format!("camera = {camera}\nemitter = [{ball}]"));
        let (app, id) = desktop.open("ball.toml");
        let is_huge = screen.contains("SHM");
        if is_huge {
            desktop.xdotool(&format!("windowmove {id} 0 0 windowsize {id} 2400 1900"));
        }
        eventually(screen, || {
            let file = std::fs::read(desktop.here.path("Xvfb_screen0")).unwrap();
            let is_red = |bytes: &&[u8]| {
                let pixel = bytes.iter().rev().fold(0, |pixel, &byte| pixel << 8 | u32::from(byte));
                // The two highest bits of each channel.
                [0, 1, 2].map(|channel| pixel >> (shifts[channel] + widths[channel] - 2) & 3) == [3, 0, 0]
            };
            file.rchunks_exact(pixel_bytes).step_by(7).filter(is_red).count() * 7 > if is_huge { 50_000 } else { 500 }
        });
        desktop.quit(app);
    }
}

#[test]
fn a_display_with_a_palette_is_named_as_the_cause() {
    let desktop = Desktop::with_screen("1000x700x8");
    let output = desktop.here.command("--particles 2k").env("DISPLAY", &desktop.display).output().unwrap();
    crate::workspace::check_refusal(&output, 1, "has a palette, at a depth of 8");
}
