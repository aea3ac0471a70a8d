use serde_json::json;
use stridelab::Layout;
use stridelab_advise::estimate::{Struct, declarations};
use strum::VariantArray;

use crate::workspace::{Workspace, keys, succeed};

const AWKWARD: &str = "count = 3000
fields = [{ name = 'type', type = 'bool' }, { name = 'NULL', type = 'f64' }, { name = 'int', type = 'u8x3' },
  { name = '_x', type = 'f32x3' }, { name = 'self', type = 'u16' }]
[[pass]]
name = 'step'
updates = ['_x']
";

#[test]
fn the_advice_has_the_shape_of_a_comparison_with_scalar_aos_first() {
    let here = Workspace::new();
    here.write("s.toml", AWKWARD);
    let advice = here.json("advise s.toml --seconds 0.01 --cache warm --out page.html");
    let cases = advice["cases"].as_array().unwrap();
    assert_eq!(json!([cases[0]["settings"]["layout"], cases[0]["settings"]["kernel"]]), json!(["aos", "scalar"]));
    assert_eq!(keys(&cases[0]["stages"]), ["step"]);
    assert!(cases.iter().all(|case| case["checksum"] == cases[0]["checksum"]));
    assert_eq!(json!([advice["record_bytes"], advice["reordered_bytes"]]), json!([40, 32]));
    assert_eq!(json!([advice["other_counts"][0]["count"], advice["other_counts"][1]["count"]]), json!([300, 30_000]));
}

/// Whatever the times turn out to be, the advice must follow from them.
#[test]
fn the_best_layout_is_near_the_fastest_of_those_that_beat_aos_by_more_than_the_models_error() {
    let here = Workspace::new();
    let fields = "fields = [{ name = 'age', type = 'f32' }, { name = 'rest', type = 'u8x4092' }]";
    here.write("s.toml", format!("count = 4096\n{fields}\n[[pass]]\nname = 'age'\nupdates = 'age'\nrepeat = 4"));
    let advice = here.json("advise s.toml --seconds 0.01 --cache warm");
    let cases = advice["cases"].as_array().unwrap().iter().filter(|case| case["settings"]["kernel"] == "scalar");
    let worthwhile = cases.filter(|case| case["total"]["high"].as_f64().unwrap() * 1.45 < 1.0);
    let ratios: Vec<_> =
        worthwhile.map(|it| (&it["settings"]["layout"], it["total"]["ratio"].as_f64().unwrap())).collect();
    match ratios.iter().find(|(layout, _)| **layout == advice["best_scalar"]) {
        Some((_, chosen)) => assert!(ratios.iter().all(|(_, ratio)| *chosen <= ratio * 1.45), "{ratios:?}"),
        None => assert!(ratios.is_empty() && advice["best_scalar"] == "aos", "{ratios:?}"),
    }
    assert_eq!(advice["other_counts"].as_array().unwrap().len(), 1, "there was no time for ten times the count");
}

#[test]
fn a_mistake_is_named_with_its_line_and_a_likely_spelling() {
    let here = Workspace::new();
    let cases = [
        ("['_x']", "['slef']", "line 6: unknown field `slef`; did you mean `self`?"),
        ("f32x3", "flaot", "line 3: "),
        ("updates", "update", "line 6: unknown key `update` in pass; did you mean `updates`?"),
        ("'int'", "'a; }'", "line 2: "),
        ("u8x3", "u8x4096", "4096"),
    ];
    for (from, to, words) in cases {
        here.write("s.toml", AWKWARD.replace(from, to));
        here.refuses("advise s.toml", 2, words);
    }
}

/// Each declaration asserts its own size, so compiling it checks that too.
#[test]
fn the_declarations_compile_with_the_measured_sizes() {
    let here = Workspace::new();
    let subjects = crate::built_in::STRUCTS
        .iter()
        .map(|file| file.text)
        .chain([AWKWARD])
        .map(|text| Struct::parse("s", text).unwrap());
    let mut rust = String::new();
    for (number, subject) in subjects.enumerate() {
        for (index, &layout) in Layout::VARIANTS.iter().enumerate() {
            rust += &format!("pub mod m{number}_{index} {{ {} }}\n", declarations::rust(&subject, layout));
            here.write("one.c", declarations::c(&subject, layout));
            succeed(&mut here.program("cc", "-std=c11 -Wall -Werror -fsyntax-only one.c"));
        }
    }
    assert!(rust.contains("assert!(size_of::<Record>() == 40)") && rust.contains("assert!(size_of::<Tile>() =="));
    here.write("all.rs", rust);
    succeed(&mut here.program("rustc", "--edition 2024 --crate-type lib --emit metadata all.rs"));
}
