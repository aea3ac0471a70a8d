//! The user's files stay as they are, and no process stays behind, on each kind of system.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};

use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use super::{RACE, verdict};
use crate::workspace::{BINARY, Workspace, check_refusal, eventually, succeed};

const NOBODY: u32 = 65534;
const NO_NAMESPACES: &[i64] = &[libc::SYS_unshare];
const NO_LANDLOCK: &[i64] = &[libc::SYS_landlock_create_ruleset];

/// Makes the command see a system that refuses these calls, as a container does.
#[allow(unsafe_code)]
fn without<'a>(calls: &[i64], command: &'a mut Command) -> &'a mut Command {
    let (rules, refusal) =
        (calls.iter().map(|&call| (call, vec![])).collect(), SeccompAction::Errno(libc::ENOSYS as u32));
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into().unwrap());
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
    // SAFETY: applying a filter makes two system calls, and allocates nothing.
    unsafe { command.pre_exec(move || seccompiler::apply_filter(&filter).map_err(|_| std::io::Error::last_os_error())) }
}

/// Each file's path, contents, mode and time.
fn snapshot(folder: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match path.metadata().unwrap() {
            _ if path.ends_with("stridelab") => {}
            facts if facts.is_dir() => lines.extend(snapshot(&path)),
            facts => lines.push(format!(
                "{path:?} {:?} {:o} {}",
                std::fs::read_to_string(&path),
                facts.mode(),
                facts.mtime()
            )),
        }
    }
    lines.sort();
    lines
}

/// Runs `untidy.c` through a compiler that is as untidy, as a user who is not root.
fn check_untidy_program(refused_calls: &[i64]) {
    let here = Workspace::with_programs();
    std::fs::create_dir_all(here.path("game/levels")).unwrap();
    let files = ["game/levels/1.txt", "game/levels/2.txt", "game/runs.txt", "game/own.txt", "other.txt"];
    files.iter().for_each(|name| here.write(name, "0"));
    here.write("count.txt", "2500");
    let [own, other] = ["game/own.txt", "other.txt"].map(|name| here.path(name));
    here.write("cc.sh", format!("(echo 1 >{own:?}; chmod 777 {other:?}; touch made) 2>/dev/null; exec gcc \"$@\""));
    here.name(
        "../untidy.c",
        "struct leaf",
        "drop",
        "leaves",
        &format!("length = 'count'\narguments = [{own:?}, {other:?}]"),
    );
    here.write("game/s.toml", here.read("s.toml"));

    // The build's folder may be closed to other users.
    std::fs::copy(BINARY, here.path("stridelab")).unwrap();
    let mut command = here.program("sh", &format!("-c './stridelab {} \"$0\"'", RACE.replace("s.toml", "game/s.toml")));
    command.env("TMPDIR", here.path("tmp")).env("CC", format!("sh {:?}", here.path("cc.sh")));
    if here.path("").metadata().unwrap().uid() == 0 {
        succeed(&mut here.program("chown", &format!("-R {NOBODY}:{NOBODY} .")));
        command.uid(NOBODY).gid(NOBODY);
    }
    let before = snapshot(&here.path(""));
    assert_eq!(verdict(without(refused_calls, &mut command))["count"], 2500);
    assert_eq!(snapshot(&here.path("")), before);
    here.check_nothing_is_left();
}

#[test]
fn no_file_changes_under_an_overlay() {
    check_untidy_program(&[libc::SYS_acct]);
}

#[test]
fn no_file_changes_without_landlock() {
    check_untidy_program(NO_LANDLOCK);
}

#[test]
fn no_file_changes_without_namespaces() {
    check_untidy_program(NO_NAMESPACES);
}

#[test]
fn a_system_that_cannot_confine_runs_nothing_without_the_flag() {
    let (here, neither) = (Workspace::with_programs(), [NO_NAMESPACES, NO_LANDLOCK].concat());
    here.write("cc.sh", format!("touch {:?}; exec gcc \"$@\"", here.path("ran")));
    here.name("table.c", "row", "look_up", "rows", "arguments = 900");
    let advise = |line: &str| without(&neither, here.advise(line).env("CC", "sh cc.sh")).output().unwrap();
    for line in [RACE, "advise table.c --type row"] {
        check_refusal(&advise(line), 1, "give --unconfined");
    }
    assert!(!here.path("ran").exists());
    assert!(advise(&format!("{RACE} --unconfined")).status.success() && here.path("ran").exists());
}

#[test]
fn a_program_that_prints_without_end_is_refused() {
    let here = Workspace::with_programs();
    here.write(
        "table.c",
        here.read("table.c").replace("size_t n = atoi", "for (;;) printf(\"%9999d\", 1);\nsize_t n = atoi"),
    );
    here.name("table.c", "row", "look_up", "rows", "");
    here.check_refused("", "the program's set-up printed more than 256 MiB");
}

#[test]
fn no_signal_leaves_a_daemon_or_a_temporary_file() {
    for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGKILL] {
        let here = Workspace::with_programs();
        let name = format!("daemon{signal}-{}", std::process::id());
        let code = format!("if (!fork()) setsid(), prctl(PR_SET_NAME, {name:?}); for (;;) pause(), p->mass++;");
        here.describe("body.c", "struct body", "make(i, 0)", &[("endless", &code)]);
        here.add_key("flags = '-include unistd.h -include sys/prctl.h'");
        let mut command = here.advise(&format!("{RACE} --timeout 3600"));
        // A shell that runs the tests in the background ignores SIGQUIT, and so would the command.
        #[allow(unsafe_code)]
        // SAFETY: the closure makes one system call.
        let command = unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGQUIT, libc::SIG_DFL))) };
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        let is_there = || {
            let mut all = std::fs::read_dir("/proc").unwrap().flatten();
            all.any(|it| {
                std::fs::read_to_string(it.path().join("comm")).is_ok_and(|it| it.trim() == &name[..name.len().min(15)])
            })
        };
        eventually("the daemon", is_there);
        succeed(&mut here.program("sh", &format!("-c 'kill -{signal} {}'", child.id())));
        let status = child.wait().unwrap();
        assert_eq!(status.signal().or(status.code()), Some(if signal == libc::SIGINT { 130 } else { signal }));
        eventually("the clean-up", || {
            !is_there() && here.processes() == 0 && here.path("tmp").read_dir().unwrap().count() == 0
        });
    }
}
