//! The user's own commands, flags and macros.

use serde_json::json;

use super::{RACE, json, verdict};
use crate::workspace::{Workspace, check_refusal, succeed};

const KITE: &str = "struct kite { float height, wind, tail[TAIL]; };\n";
const FLIGHT: &str = "struct kite kites[999];
    void fly(void) { for (int i = 0; i < 999; i++) kites[i].height += kites[i].wind; }
    int main(void) { fly(); return 0; }\n";

/// With `kite.c`, and a struct file for these commands.
fn with_commands(commands: &[(&str, &str)]) -> Workspace {
    let here = Workspace::with_programs();
    here.write("kite.c", format!("#ifndef TAIL\n#define TAIL 1\n#endif\n{KITE}{FLIGHT}"));
    let entries = commands.iter().map(|(file, command)| json!({ "directory": ".", "file": file, "command": command }));
    here.write("compile_commands.json", json!(Vec::from_iter(entries)).to_string());
    here.name("compile_commands.json", "struct kite", "fly", "kites", "");
    here
}

#[test]
fn a_command_keeps_its_compiler_its_response_files_and_its_flags_with_values() {
    let target = format!("-target {}-linux-gnu -isysroot / -Xclang -fno-pch-timestamp", std::env::consts::ARCH);
    for (command, compiler) in [
        (format!("env clang -ferror-limit=5 {target} @outer.txt -MD -MF kite.d -o kite.o -c kite.c"), "clang"),
        ("gcc --param max-unroll-times=2 -save-temps kite.c @outer.txt -okite.o -c".into(), "gcc"),
    ] {
        let here = with_commands(&[("kite.c", &command)]);
        here.write("outer.txt", "-O2\r\n@inner.txt\r\n");
        here.write("inner.txt", "-D 'TAIL=10 + 20'");
        let outline = json(here.advise("advise compile_commands.json --type kite").env("CC", "/none"));
        let described = outline["compiler"].as_str().unwrap();
        assert!(
            outline["record_bytes"] == 128 && described.contains(compiler) && !described.contains("native"),
            "{outline}"
        );
        std::fs::remove_file(here.path("inner.txt")).unwrap();
        here.check_refused("", "cannot read the response file");
    }
}

#[test]
fn a_file_that_is_compiled_twice_counts_twice_only_if_it_comes_out_differently() {
    let here = with_commands(&[
        ("kite.c", "cc -c kite.c"),
        ("kite.c", "cc -fPIC -Dkite_EXPORTS -c kite.c"),
        ("gust.c", "cc -DGUST=weak -c gust.c"),
        ("gust.c", "clang++ -x c -DGUST=strong -c gust.c"),
    ]);
    here.write("gust.c", "int GUST(void) { return 0; }");
    here.write(
        "kite.c",
        here.read("kite.c").replace("return 0", "int weak(void), strong(void); return weak() + strong()"),
    );
    verdict(&mut here.advise(RACE));
}

#[test]
fn the_precompiled_headers_of_cmake_are_read_as_source() {
    for compiler in ["g++", "clang++"] {
        let here = Workspace::with_programs();
        here.write("kite.h", format!("#pragma once\n#include <cstdio>\n#define TAIL 3\n{KITE}"));
        here.write("kite.cpp", FLIGHT);
        let lists = "cmake_minimum_required(VERSION 3.16)\nproject(kite CXX)\nadd_executable(kite kite.cpp)
            target_include_directories(kite PRIVATE .)\ntarget_precompile_headers(kite PRIVATE kite.h <vector>)";
        here.write("CMakeLists.txt", lists);
        succeed(here.program("cmake", "-B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON").env("CXX", compiler));
        here.name("build/compile_commands.json", "kite", "fly", "kites", "");
        assert_eq!(json(&mut here.advise("advise build/compile_commands.json --type kite"))["record_bytes"], 20);
        succeed(&mut here.program("cmake", "--build build"));
        assert_eq!(verdict(&mut here.advise(RACE))["record_bytes"], 20);
    }
}

#[test]
fn each_macro_is_expanded_once_and_the_struct_file_sees_it_too() {
    let here = Workspace::with_programs();
    let program = format!(
        "#include <signal.h>\nint count = 100;\n#define count (count * 2)\n#define TAIL 1\n#include <stdlib.h>\n{KITE}{}",
        FLIGHT
            .replace("i < 999", "i < count")
            .replace("fly();", "struct sigaction it; it.sa_handler = 0; if (count == 200) fly();")
    );
    here.write("kite.c", program);
    here.name("kite.c", "struct kite", "fly", "kites", "length = 'count'");
    for compiler in ["gcc", "clang"] {
        assert_eq!(verdict(here.advise(RACE).env("CC", compiler))["count"], 200);
    }
}

#[test]
fn each_language_gets_its_own_standard_however_new() {
    let here = Workspace::with_programs();
    here.write("kite.cpp", format!("consteval int three() {{ return 3; }}\n#define TAIL three()\n{KITE}{FLIGHT}"));
    here.write("gust.c", "int class;");
    here.write(
        "s.toml",
        "source = ['kite.cpp', 'gust.c']\nflags = '-std=c++23'\ntype = 'kite'\nfunction = 'fly'\narray = 'kites'",
    );
    assert_eq!(verdict(&mut here.advise(RACE))["record_bytes"], 20);
}

#[test]
fn what_libclang_cannot_read_is_refused_with_its_error() {
    let here = with_commands(&[("kite.c", "gcc -c kite.c")]);
    // Only gcc has nested functions.
    let nested = "void lift(struct kite *it) { it->height++; } for (int i = 0; i < 999; i++) lift(kites + i);";
    here.write(
        "kite.c",
        here.read("kite.c").replace("for (int i = 0; i < 999; i++) kites[i].height += kites[i].wind;", nested),
    );
    check_refusal(&here.advise(RACE).output().unwrap(), 2, "kite.c:6: libclang cannot read this: function definition");
}

#[test]
fn a_vectorised_loop_is_seen_under_link_time_optimisation_and_colours() {
    for command in ["gcc -flto -fdiagnostics-color=always -c kite.c", "clang -flto=thin -fcolor-diagnostics -c kite.c"]
    {
        let result = verdict(&mut with_commands(&[("kite.c", command)]).advise(RACE));
        assert!(result["passes"][0]["vectorised"].to_string().contains("soa"), "{command}: {}", result["passes"]);
    }
}
