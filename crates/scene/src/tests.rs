use super::*;

fn error_of(text: &str) -> String {
    Scene::parse("s.toml", text).unwrap_err().to_string()
}

#[test]
fn omitted_keys_take_their_documented_values() {
    let short = "[[emitter]]\nrate = 5\n[[force]]\nkind = 'gravity'\n[[force]]\nkind = 'drag'\n\
        [[force]]\nkind = 'attractor'\n[[collider]]";
    let long = "format = 1\nseed = 0\nwarmup = 1\ncamera = { position = [0, 4, 14], target = [0, 3, 0], fov = 45 }
        emitter = [{ shape = 'point', position = [0, 0, 0], direction = [0, 1, 0], spread = 12, speed = [8, 11], \
            rate = 5.0, burst = 0, color = '#66AAFF', opacity = 1, size = 0.02 }]
        force = [{ kind = 'gravity', acceleration = [0, -9.8, 0] }, { kind = 'Drag', strength = 0.1 },
            { kind = 'attractor', position = [0, 5, 0], strength = 2_0 }]
        collider = [{ kind = 'plane', point = [0, 0, 0], normal = [0, 2, 0], bounce = 0.4 }]";
    let scene = Scene::parse("s", short).unwrap();
    assert_eq!(scene, Scene::parse("s", long).unwrap());
    assert_eq!(scene, Scene::parse("s", &format!("\u{feff}{}", long.replace('\n', "\r\n"))).unwrap());
    assert_eq!(scene.population(), 50.0);
}

#[test]
fn errors_name_the_line_the_key_and_the_fix() {
    let cases = [
        ("[[emitter]]\nrate = 1\n\nsped = 3", "line 4: unknown key `sped` in emitter; did you mean `speed`?"),
        ("[[emitter]]\nrate\u{a0}= 1", "line 2: the line has a non-breaking space, U+00A0"),
        ("[[emitter]]\nrate = 1\u{a0}", "line 2: the line has a non-breaking space, U+00A0"),
        ("[[emitter]]\nrate = 1\nshape = “box”", "line 3: the line has a curly quotation mark"),
        ("[[emitter]]\nrate = -1", "line 2: `rate` must be a number from 0 to 1000000000, not -1"),
        ("[[emitter]]\nrate = 1\nlife = [4, 2]", "line 3: `life` must be a pair with the smaller number first"),
        ("[[emitter]]\nrate = 1\ndirection = [0, 0, 0]", "line 3: `direction` must be a direction"),
        ("[[emitter]]\nrate = 1\ncolor = 'blue'", "line 3: `color` must be a colour such as"),
        ("\n[[emitter]]\nsize = 1", "line 2: an emitter needs a `rate`, a `burst` or both"),
        ("[emitter]\nrate = 1", "line 1: write `[[emitter]]`, with two brackets"),
        ("[[emitter]]\nrate = 1\n[[collider]]\nkill = true\nbounce = 1", "line 5: a collider takes `bounce` or"),
        ("[[emitter]]\nrate = 1\n[[force]]\nkind = 'gravty'", "line 4: unknown kind `gravty`; did you mean `gravity`?"),
        (
            "[[emitter]]\nrate = 1\n[[force]]\nkind = 'gravity'\nstrength = 1",
            "line 5: `strength` is no key of kind `gravity`",
        ),
        (
            "format = 2\nnew_key = 1",
            "line 1: `format` must be 1, the newest that this version of stridelab reads, not 2",
        ),
        ("seed = 1\nrate = = 1", "line 2: "),
        ("", "a scene needs an `[[emitter]]`"),
    ];
    for (text, expected) in cases {
        assert!(error_of(text).contains(expected), "{}", error_of(text));
    }
    assert!(error_of(&"[[emitter]]\nrate = 1\n".repeat(1025)).contains("line 2049: a file may have at most 1024"));
    let built_in = [BuiltIn { name: "fountain", text: "" }];
    assert!(Scene::open("fountian", &built_in).unwrap_err().to_string().ends_with("did you mean `fountain`?"));
}

#[test]
fn the_default_warm_up_ends_when_the_population_has_built_up_and_never_outlasts_it() {
    let cases = [
        ("burst = 9\nlife = [1, 2]", 1),
        ("burst = 9\nlife = 1\nstart = 3", 181),
        ("rate = 9\nlife = [1, 2]\nduration = 0.5", 30),
        ("rate = 9\nlife = [1, 2]", 120),
        ("burst = 9\nevery = 1\nlife = 3", 180),
        ("burst = 9\nlife = 50\n[[emitter]]\nrate = 9\nlife = 1", 60),
    ];
    for (keys, warmup) in cases {
        assert_eq!(Scene::parse("s", &format!("[[emitter]]\n{keys}")).unwrap().warmup, warmup, "{keys}");
    }
}
