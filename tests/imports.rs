//! Imports point one way: a module names only those that `lib.rs` lists above it.

use std::path::{Path, PathBuf};

fn files_under(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = std::fs::read_to_string(source.join("lib.rs")).unwrap();
    let modules: Vec<&str> = root.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    assert_eq!((modules.first(), modules.last()), (Some(&"memory"), Some(&"cli")));
    for (rank, module) in modules.iter().enumerate() {
        for file in files_under(&source.join(module)) {
            let text = std::fs::read_to_string(&file).unwrap();
            assert!(!text.contains("use crate::{"), "{}: name one module in each `use`", file.display());
            for later in &modules[rank + 1..] {
                assert!(!text.contains(&format!("crate::{later}::")), "{} imports {later}", file.display());
            }
        }
    }
}
