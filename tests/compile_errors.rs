//! What cannot be a record gets a compile error that names the field.

use std::path::Path;
use std::process::Command;

const PROGRAM: &str = "
use stridelab::Record;
#[derive(Clone, Record)] struct Owner { health: f32, title: String }
#[derive(Clone, Copy, Record)] struct Borrower<'a> { health: f32, label: Option<(&'a str, u8)> }
#[derive(Clone, Copy, Record)] enum Choice { Yes, No }
#[derive(Clone, Copy, Record)] struct Typo { #[record(cool)] health: f32 }
#[derive(Clone, Copy)] struct Underived;
fn store() { stridelab::Store::<Underived>::default(); }
";

#[test]
fn each_mistake_is_named() {
    let (root, package) = (env!("CARGO_MANIFEST_DIR"), Path::new(env!("CARGO_TARGET_TMPDIR")).join("mistakes"));
    std::fs::create_dir_all(package.join("src")).unwrap();
    let dependency = format!("stridelab = {{ path = {root:?}, default-features = false }}");
    let manifest = format!("[package]\nname = 'mistakes'\nedition = '2024'\n[dependencies]\n{dependency}\n[workspace]");
    std::fs::write(package.join("Cargo.toml"), manifest).unwrap();
    std::fs::write(package.join("src/lib.rs"), PROGRAM).unwrap();
    std::fs::copy(Path::new(root).join("Cargo.lock"), package.join("Cargo.lock")).unwrap();

    let mut check = Command::new(env!("CARGO"));
    let output = check.args(["check", "--offline", "--target-dir", "target"]).current_dir(&package).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let expected = [
        "the field `title` of `Owner` cannot be stored, because `String` is not `Copy`",
        "the field `label` borrows for `'a`",
        "make `Choice` a field of one",
        "expected `#[record(cold)]`",
        "`Underived: Storable`",
    ];
    for words in expected {
        assert!(errors.contains(words), "expected `{words}` in: {errors}");
    }
}
