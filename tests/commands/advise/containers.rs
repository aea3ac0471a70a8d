//! What `--emit` hands over, adopted as a user would.

use super::RACE;
use super::passes::SHIP_PASSES;
use crate::workspace::{Workspace, succeed};

impl Workspace {
    fn emit(&self, layout: &str) -> String {
        succeed(&mut self.advise(&format!("{RACE} --layout {layout} --emit store.h")));
        self.read("store.h")
    }

    fn output_of(&self, compiler: &str, arguments: &str) -> String {
        succeed(&mut self.program(compiler, &format!("{arguments} -Wall -Werror -o user")));
        succeed(&mut self.program(self.path("user").to_str().unwrap(), "500"))
    }
}

#[test]
fn a_cpp_program_gives_the_same_output_once_the_listed_lines_are_changed() {
    let here = Workspace::with_programs();
    here.write("count.txt", "1000");
    here.name("herd.cpp", "Animal", "graze", "herd", "");
    let adopted = here
        .read("herd.cpp")
        .replace("std::vector<Animal>", "AnimalStore")
        .replace("void graze", "#include \"store.h\"\nvoid graze");
    here.write("adopted.cpp", adopted);
    let written_by = |compiler, source| {
        here.output_of(compiler, &format!("-std=c++17 {source}"));
        let written = here.read("count.txt");
        here.write("count.txt", "1000");
        written
    };
    let expected = written_by("g++", "herd.cpp");
    for (layout, compiler) in [("aosoa8", "g++"), ("hot-cold", "clang++")] {
        assert!(here.emit(layout).contains("herd.cpp:17: declare this as the container"));
        assert!(written_by(compiler, "adopted.cpp") == expected, "{layout}");
    }
}

/// Makes the change that the header lists for each line, so a line that it fails to list stays as it was.
#[test]
fn with_every_listed_change_each_copy_stays_a_copy() {
    const CHANGES: [(&str, &[(&str, &str)]); 6] = [
        ("declare this as the container", &[("std::vector<Crab>", "CrabStore")]),
        ("in place of `auto`", &[("auto spot", "Spot spot"), ("auto ", "Crab ")]),
        ("give it the type `Crab`", &[("auto ", "Crab "), ("template <class T> int bumped(T", "int bumped(Crab")]),
        (
            "declare this `auto&&`",
            &[
                ("Crab &a = crabs[2], &b", "auto &&a = crabs[2], &&b"),
                ("auto& ", "auto&& "),
                ("Crab& ", "auto&& "),
                ("const Spot&", "auto&&"),
            ],
        ),
        ("write this copy as `Crab(…)`", &[("crabs[7]]", "Crab(crabs[7])]"), ("(crabs[4])", "(Crab(crabs[4]))")]),
        ("take the size of the type", &[("sizeof crabs[0]", "sizeof(Crab)")]),
    ];
    let here = Workspace::with_programs();
    here.name("copies.cpp", "Crab", "walk", "crabs", "");
    let expected = here.output_of("g++", "-std=c++20 copies.cpp");
    for (layout, compiler) in [("soa", "g++"), ("hot-cold", "clang++")] {
        let header = here.emit(layout);
        let source = here.read("copies.cpp").replace("// The header goes here.", "#include \"store.h\"");
        let lines = source.lines().zip(1..).map(|(line, number)| {
            let is_listed = |words: &str| {
                header.lines().any(|it| it.contains(&format!("copies.cpp:{number}: ")) && it.contains(words))
            };
            let edits = CHANGES.iter().filter(|(words, _)| is_listed(words)).flat_map(|(_, edits)| *edits);
            let line = edits.fold(line.to_owned(), |line, (from, to)| line.replace(from, to));
            if is_listed("call `swap` without `std::`") { line.replace("std::swap", "swap") } else { line }
        });
        let adopted = Vec::from_iter(lines).join("\n");
        here.write("adopted.cpp", &adopted);
        assert!(here.output_of(compiler, "-std=c++20 adopted.cpp") == expected, "{layout}: {adopted}");
        for misuse in ["std::swap(a, b)", "(void)&a", "[a] {}()"] {
            here.write("misuse.cpp", adopted.replace("swap(a, b)", misuse));
            assert!(
                !here.program(compiler, "-std=c++20 -fsyntax-only misuse.cpp").output().unwrap().status.success(),
                "{misuse}"
            );
        }
    }
}

#[test]
fn a_record_whose_destructor_does_work_gets_no_container() {
    let here = Workspace::with_programs();
    here.write(
        "moth.cpp",
        "int gone; struct Moth { float x, y; ~Moth() { gone++; } } moths[99];
        void fly() { for (Moth& moth : moths) moth.x++; } int main() { fly(); }",
    );
    here.name("moth.cpp", "Moth", "fly", "moths", "");
    here.check_refused("--emit store.h", "would not run the record's own destructor");
}

#[test]
fn the_arrays_for_c_keep_every_field_and_an_edited_header_is_never_replaced() {
    const USER: &str = r#"
        #include <stdio.h>
        #define main unused
        #include "body.c"
        #undef main
        #include "store.h"
        int main(void) {
            body_store store = {0};
            for (size_t i = 0; i < 37; i++) body_push(&store, make(i, 0));
            *body_at_mass(&store, 36) += 5;
            body_swap_remove(&store, 3);
            struct body body = body_get(&store, 3);
            printf("%zu %c %g %g", store.count, body.tag, body.position.x, body.mass);
            body_free(&store);
        }"#;
    let here = Workspace::with_programs();
    here.describe("body.c", "struct body", "make(i, 0)", &[("drift", "p->position.x += p->position.y;")]);
    here.write("user.c", USER);
    for (layout, compiler) in [("soa", "gcc"), ("aosoa4", "clang")] {
        assert!(here.emit(layout).contains(&format!("in the layout `{layout}`")));
        assert_eq!(here.output_of(compiler, "-std=c11 user.c"), "36 b 36 7");
    }
    let edited = here.read("store.h").replacen("//", "int mine; //", 1);
    for (name, text) in [("store.h", &*edited), ("mine.h", "struct Mine {};")] {
        here.write(name, text);
        here.check_refused(&format!("--emit {name}"), "which it did not write or which has been edited");
        assert_eq!(here.read(name), text);
    }
}

#[derive(Clone, Copy, stridelab::Record)]
pub struct Ship {
    position: [f32; 3],
    speed: f32,
}
include!("programs/adopted.rs");

/// `adopted.rs` is compiled here, and must be what `--emit` writes.
#[test]
fn the_lines_for_rust_adopt_the_store() {
    let here = Workspace::with_programs();
    here.describe("ship.rs", "Ship", "launch(i, n)", &[SHIP_PASSES[0], SHIP_PASSES[2]]);
    assert_eq!(here.emit("soa").rsplit_once("\n// `stridelab advise").unwrap().0, here.read("adopted.rs"));
    let mut ships = Records::default();
    let handles = [1.0, 2.0].map(|speed| ships.insert(Ship { position: [0.0; 3], speed }).unwrap());
    sail_all(&mut ships);
    assert_eq!(handles.map(|handle| ships.get(handle).unwrap().position[0]), [1.0, 3.0]);
}
