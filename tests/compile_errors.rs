//! What cannot be a record gets a compile error that names the field, and a column keeps its field's exact type.

use std::path::Path;
use std::process::Command;

const NO_RECORDS: &str = "
use stridelab::Record;
#[derive(Clone, Record)] struct Owner { health: f32, title: String }
#[derive(Clone, Copy, Record)] enum Choice { Yes, No }
#[derive(Clone, Copy, Record)] struct Typo { #[record(cool)] health: f32 }
#[derive(Clone, Copy, Record)] struct Local { count: &'static std::cell::Cell<u8> }
#[derive(Clone, Copy)] struct Underived;
fn store() { stridelab::Store::<Underived>::default(); }
";

/// Each function would let a borrow outlive what it borrows.
const SHORT_BORROWS: &str = "
use stridelab::{Column, Handle, Record, Store, column_of};
#[derive(Clone, Copy, Record)] pub struct Unit { name: &'static str, keep: fn(&'static str) }
pub fn write<'short>(units: &mut Store<Unit>, unit: Handle, name: &'short str) {
    units.set_field(unit, column_of!(Unit, name), name);
}
#[derive(Clone, Copy, Record)] pub struct Borrower<'a> { label: &'a str }
pub fn keep<'brief>(label: &'brief str) { Store::<Borrower<'brief>>::default().insert(Borrower { label }); }
pub fn weaken<'weak>(name: Column<Unit, &'static str>) -> Column<Unit, &'weak str> { name }
pub fn strengthen<'any>(keep: Column<Unit, fn(&'static str)>) -> Column<Unit, fn(&'any str)> { keep }
";

fn errors_of(program: &str) -> String {
    let (root, package) = (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("mistakes"));
    std::fs::create_dir_all(package.join("src")).unwrap();
    let dependency = format!("stridelab = {{ path = {root:?}, default-features = false }}");
    let manifest = format!("[package]\nname = 'mistakes'\nedition = '2024'\n[dependencies]\n{dependency}\n[workspace]");
    std::fs::write(package.join("Cargo.toml"), manifest).unwrap();
    std::fs::write(package.join("src/lib.rs"), program).unwrap();
    std::fs::copy(Path::new(root).join("Cargo.lock"), package.join("Cargo.lock")).unwrap();

    let mut check = Command::new(env!("CARGO"));
    let output = check.args(["check", "--offline", "--target-dir", "target"]).current_dir(&package).output().unwrap();
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn each_mistake_is_named() {
    let errors = errors_of(NO_RECORDS) + &errors_of(SHORT_BORROWS);
    let expected = [
        "the field `title` of `Owner` cannot be stored, because `String` is not `Copy`",
        "`'brief` must outlive `'static`",
        "make `Choice` a field of one",
        "expected `#[record(cold)]`",
        "the field `count` of `Local` cannot be stored, because `&'static Cell<u8>` is not `Send`",
        "`Underived: Record`",
        "`'short` must outlive `'static`",
        "`'weak` must outlive `'static`",
        "`'any` must outlive `'static`",
    ];
    for words in expected {
        assert!(errors.contains(words), "expected `{words}` in: {errors}");
    }
}
