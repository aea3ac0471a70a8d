//! A C++ container whose elements are structs of references.

use std::fmt::Write;

use super::tiles::{TileCell, Tiles};

pub fn text(tiles: &Tiles) -> String {
    let record = &tiles.shape.name;
    let type_of = |cell: &TileCell| match (&cell.member.shared, cell.number_type()) {
        (Some(_), _) => format!("Shared_{}", cell.name),
        (_, Some(name)) => name.to_owned(),
        _ if cell.suffix.is_empty() => format!("std::remove_const_t<decltype(Record::{})>", cell.member.name),
        _ => format!("std::decay_t<decltype(Record::{}{})>", cell.member.name, cell.suffix),
    };
    let [mut types, mut members, mut places, mut loads, mut stores, mut arrays, mut each_array]: [String; 7] =
        Default::default();
    for cells in tiles.cells().chunk_by(|a, b| std::ptr::eq(a.member, b.member)) {
        let (first, member, name) = (cells[0], cells[0].member, &cells[0].member.name);
        let place = |cell: &TileCell| tiles.place(cell, "self.", "_");
        let mut paths = Vec::from_iter(cells.iter().map(|cell| format!("{name}{}", cell.suffix)));
        match (&member.shared, first.suffix.chars().next()) {
            (Some(shared), _) => {
                _ = writeln!(types, "    struct {} {{ {} }};", type_of(first), shared.declaration);
                paths = member.names().map(String::from).collect();
                for name in member.names() {
                    let field = format!("decltype(Record::{name})");
                    _ = match shared.is_bit_fields {
                        true => writeln!(members, "        STRIDELAB_BIT_FIELD({}, {name})", type_of(first))
                            .and(write!(places, "{{{}}}, ", place(first))),
                        false => writeln!(members, "        Field<{field}>& {name};").and(write!(
                            places,
                            "{}.{name}, ",
                            place(first)
                        )),
                    };
                }
            }
            (None, None) => {
                _ = writeln!(members, "        Field<{}>& {name};", type_of(first)).and(write!(
                    places,
                    "{}, ",
                    place(first)
                ))
            }
            (None, Some('[')) => {
                _ = writeln!(members, "        Scattered<Field<{}>, {}> {name};", type_of(first), cells.len());
                _ = write!(
                    places,
                    "{{{{{}}}}}, ",
                    Vec::from_iter(cells.iter().map(|cell| format!("&{}", place(cell)))).join(", ")
                );
            }
            (None, Some(_)) => {
                let each =
                    |format: &dyn Fn(&TileCell) -> String| String::from_iter(cells.iter().map(|cell| format(cell)));
                _ = writeln!(
                    members,
                    "        struct Parts_{name} {{\n            {}\n            Pinned pinned_ = {{}};\n            \
                    using Whole = decltype(Record::{name});\n            void operator&() const = delete;\n            \
                    operator Whole() const {{ Whole whole = Blank<Whole>().value;{} return whole; }}\n            \
                    void operator=(const Whole& whole) const {{{} }}\n            \
                    void operator=(const Parts_{name}& other) const {{ *this = other.operator Whole(); }}\n        }} {name};",
                    each(&|cell| format!("Field<{}>& {}; ", type_of(cell), &cell.suffix[1..])).trim_end(),
                    each(&|cell| format!(" whole{0} = {1};", cell.suffix, &cell.suffix[1..])),
                    each(&|cell| format!(" {1} = whole{0};", cell.suffix, &cell.suffix[1..]))
                );
                _ = write!(places, "{{{}}}, ", Vec::from_iter(cells.iter().map(|cell| place(cell))).join(", "));
            }
        }
        loads.extend((!member.can_move).then(|| format!("            construct(whole.{name});\n")));
        for path in paths {
            let copy = |to: &str, from: &str| match member.type_name.ends_with(']') && first.suffix.is_empty() {
                true => format!("            assign({to}{path}, {from}{path});\n"),
                false => format!("            {to}{path} = {from}{path};\n"),
            };
            loads += &copy("whole.", "this->");
            stores += &copy("this->", "whole.");
        }
    }
    let stored = |cell: &TileCell| match cell.member.shared.is_some() || cell.number_type().is_some() {
        true => type_of(cell),
        false => format!("Stored<{}>", type_of(cell)),
    };
    for number in 0..tiles.arrays.len() {
        _ = writeln!(types, "    struct Tile{number} {{\n{}    }};", tiles.declarations(number, "        ", stored));
        _ = writeln!(arrays, "    std::vector<Tile{number}> array{number}_;");
        _ = write!(each_array, " visit(array{number}_);");
    }
    let (name, size) = (format!("{}Store", tiles.stem()), tiles.size.to_string());
    let parts = [
        ("NAME", &*name),
        ("RECORD", record),
        ("TILE", &size),
        ("TYPES", &types),
        ("MEMBERS", &members),
        ("PLACES", places.trim_end_matches([',', ' '])),
        ("LOADS", &loads),
        ("STORES", &stores),
        ("ARRAYS", &arrays),
        ("EACH_ARRAY", &each_array),
    ];
    // Every other piece is the name of a part.
    let pieces = include_str!("container.hpp").split('@').enumerate();
    pieces
        .map(|(at, piece)| {
            parts
                .iter()
                .find(|(key, _)| at % 2 == 1 && *key == piece)
                .map_or(piece, |(_, part)| part.trim_end_matches('\n'))
        })
        .collect()
}
