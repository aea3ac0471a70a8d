//! Four programs: each pass as a user gives it to `advise`, and as a loop by hand that touches the columns directly.
//!
//! In a loop by hand, `<x>` is column `x` of the current record and `<x j>` that of record `j`. `<each j>` opens a loop
//! over all records, tile by tile, in which `<x each>` is a column; `<end>` closes it.

pub struct Code {
    pub given: &'static str,
    pub by_hand: &'static str,
}

pub struct Case {
    pub name: &'static str,
    pub cpp_source: &'static str,
    pub record_type: &'static str,
    pub setup: &'static str,
    /// In C++ and in Rust.
    pub passes: &'static [[Code; 2]],
}

pub const RUST_SOURCE: &str = "benches/peers/measured/programs/all.rs";
const OTHERS: &str = "benches/peers/measured/programs/others.cpp";

macro_rules! moving {
    ($cpp:literal, $rust:literal, $step:literal) => {
        [Code { given: $cpp, by_hand: moving!(concat!($step, "f")) }, Code { given: $rust, by_hand: moving!($step) }]
    };
    ($step:expr) => {
        concat!(
            "<position.x> += <velocity.x> * ",
            $step,
            "; <position.y> += <velocity.y> * ",
            $step,
            "; <position.z> += <velocity.z> * ",
            $step,
            ";"
        )
    };
}

const ENTITY: &[[Code; 2]] = &[
    moving!("integrate(p, 0.016f);", "integrate(p, 0.016);", "0.016"),
    [
        Code {
            given: "heal(p, 0.016f);",
            by_hand: "float healed = <health> + <regeneration> * 0.016f, most = <max_health>;
                <health> = std::min(healed, most);",
        },
        Code { given: "heal(p, 0.016);", by_hand: "<health> = (<health> + <regeneration> * 0.016).min(<max_health>);" },
    ],
    [
        Code { given: "reload(p, 0.016f);", by_hand: "<cooldown> = std::max(<cooldown> - 0.016f, 0.0f);" },
        Code { given: "reload(p, 0.016);", by_hand: "<cooldown> = (<cooldown> - 0.016).max(0.0);" },
    ],
    [
        Code {
            given: "Unit t = get(p.target); aim(p, t); set(p.target, t);",
            by_hand: "size_t j = (Unit*)<target> - (Unit*)origin;
                float x = <position.x j> - <position.x>, y = <position.y j> - <position.y>, z = <position.z j> - <position.z>;
                <aim.x> = x; <aim.y> = y; <aim.z> = z; <threat j> += 1;",
        },
        Code {
            given: "let mut t = get(p.target); aim(p, &mut t); set(p.target, t);",
            by_hand: "let j = (<target> - origin) / RECORD_BYTES;
                let (x, y, z) = (<position.x j> - <position.x>, <position.y j> - <position.y>, <position.z j> - <position.z>);
                <aim.x> = x; <aim.y> = y; <aim.z> = z; <threat j> += 1.0;",
        },
    ],
];

/// Out of cache, all pairs would take hours. So only the first bodies are pulled, by all the others.
const BODY: &[[Code; 2]] = &[
    [
        Code {
            given: "if (i * n > 65536) return;
                Vec3 sum = {}; each([&](const Body& other, size_t) { sum = sum + attraction(p, other); }); p.pull = sum;",
            by_hand: "if (i * n > 65536) continue;
                float x = 0, y = 0, z = 0, px = <position.x>, py = <position.y>, pz = <position.z>;
                <each j>
                    float dx = <position.x each> - px, dy = <position.y each> - py, dz = <position.z each> - pz;
                    float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
                    float strength = <mass each> * inverse * inverse * inverse;
                    x += dx * strength; y += dy * strength; z += dz * strength;
                <end>
                <pull.x> = x; <pull.y> = y; <pull.z> = z;",
        },
        Code {
            given: "if i * n > 65536 { return }
                let mut sum = Vec3::default(); each(|other, _| sum = sum + attraction(p, other)); p.pull = sum;",
            by_hand: "if i * n > 65536 { continue }
                let (mut x, mut y, mut z, px, py, pz) = (0.0, 0.0, 0.0, <position.x>, <position.y>, <position.z>);
                <each j>
                    let (dx, dy, dz) = (<position.x each> - px, <position.y each> - py, <position.z each> - pz);
                    let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
                    let strength = <mass each> * inverse * inverse * inverse;
                    x += dx * strength; y += dy * strength; z += dz * strength;
                <end>
                <pull.x> = x; <pull.y> = y; <pull.z> = z;",
        },
    ],
    moving!("drift(p);", "drift(p);", "0.001"),
];

const PARTICLE: &[[Code; 2]] = &[
    [
        Code {
            given: "float sum = 0;
                for (uint32_t k = 0; k < p.neighbour_count; k++) sum += weight(p, get(p.neighbours[k])); p.density = sum;",
            by_hand: "float sum = 0;
                for (uint32_t k = 0; k < <neighbour_count>; k++) {
                    size_t j = <neighbours>[k];
                    float dx = <position.x j> - <position.x>, dy = <position.y j> - <position.y>, dz = <position.z j> - <position.z>;
                    float reach = 3 - (dx * dx + dy * dy + dz * dz);
                    sum += <mass j> * reach * reach * reach;
                }
                <density> = sum;",
        },
        Code {
            given: "let mut sum = 0.0;
                for &j in &p.neighbours[..p.neighbour_count as usize] { sum += weight(p, &get(j)) } p.density = sum;",
            by_hand: "let mut sum = 0.0;
                for &j in &<neighbours>[..<neighbour_count> as usize] {
                    let j = j as usize;
                    let (dx, dy, dz) = (<position.x j> - <position.x>, <position.y j> - <position.y>, <position.z j> - <position.z>);
                    let reach = 3.0 - (dx * dx + dy * dy + dz * dz);
                    sum += <mass j> * reach * reach * reach;
                }
                <density> = sum;",
        },
    ],
    moving!("advect(p);", "advect(p);", "0.001"),
];

const PROJECTILE: &[[Code; 2]] = &[
    [
        Code {
            given: "fly(p);",
            by_hand: "if (!<is_live>) continue;
                if (<is_heavy>) <velocity.y> -= 0.1f;
                <position.x> += <velocity.x> * 0.01f; <position.y> += <velocity.y> * 0.01f; <position.z> += <velocity.z> * 0.01f;
                if (0 > <position.y>) { <position.y> = -<position.y>; <velocity.y> = -<velocity.y>; <bounces> += 1; }",
        },
        Code {
            given: "fly(p);",
            by_hand: "if <is_live> == 0 { continue }
                if <is_heavy> != 0 { <velocity.y> -= 0.1 }
                <position.x> += <velocity.x> * 0.01; <position.y> += <velocity.y> * 0.01; <position.z> += <velocity.z> * 0.01;
                if 0.0 > <position.y> { <position.y> = -<position.y>; <velocity.y> = -<velocity.y>; <bounces> += 1 }",
        },
    ],
    [
        Code { given: "expire(p);", by_hand: "<life> -= 0.01f; if (0 > <life>) { <is_live> = 0; <damage> = 0; }" },
        Code { given: "expire(p);", by_hand: "<life> -= 0.01; if 0.0 > <life> { <is_live> = 0; <damage> = 0.0 }" },
    ],
];

pub const CASES: [Case; 4] = [
    Case {
        name: "entity",
        cpp_source: "examples/advise/game.cpp",
        record_type: "Unit",
        setup: "spawn_unit(i, at(pick_target(i, n)))",
        passes: ENTITY,
    },
    Case { name: "body", cpp_source: OTHERS, record_type: "Body", setup: "make_body(i)", passes: BODY },
    Case {
        name: "particle",
        cpp_source: OTHERS,
        record_type: "Particle",
        setup: "make_particle(i, n)",
        passes: PARTICLE,
    },
    Case {
        name: "projectile",
        cpp_source: OTHERS,
        record_type: "Projectile",
        setup: "make_projectile(i)",
        passes: PROJECTILE,
    },
];
