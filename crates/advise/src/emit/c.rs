//! The arrays of a layout in C, with their accessors.

use std::fmt::Write;

use super::tiles::{TileCell, Tiles};

pub fn text(tiles: &Tiles) -> String {
    let (record, prefix, size) = (&tiles.shape.name, tiles.stem().to_lowercase(), tiles.size);
    let store = format!("{prefix}_store");
    let type_of = |cell: &TileCell| match (&cell.member.shared, cell.number_type()) {
        (Some(_), _) => format!("struct {prefix}_{}", cell.name),
        (_, Some(name)) => name.to_owned(),
        _ => format!("__typeof__((({record} *)0)->{}{})", cell.member.name, cell.suffix),
    };
    let mut text = format!(
        "//\n// Include this after the struct's definition. Start with `{store} store = {{0}};`. Each accessor gives a pointer, as\n\
        // in `*{prefix}_at_{}(&store, i)`.\n#pragma once\n\n#include <stdalign.h>\n#include <stdlib.h>\n#include <string.h>\n\n",
        tiles.cells()[0].name
    );
    let (cells, arrays) = (tiles.cells(), 0..tiles.arrays.len());
    for (cell, shared) in cells.iter().filter_map(|cell| Some((cell, cell.member.shared.as_ref()?))) {
        _ = writeln!(text, "{} {{ {} }};", type_of(cell), shared.declaration);
    }
    arrays.clone().for_each(|it| {
        _ = writeln!(text, "struct {prefix}_tile{it} {{\n{}}};", tiles.declarations(it, "    ", type_of))
    });
    let each_array = |format: &dyn Fn(usize) -> String| String::from_iter(arrays.clone().map(format));
    let pointers = each_array(&|it| format!("    struct {prefix}_tile{it} *restrict array{it};\n"));
    _ = writeln!(text, "\ntypedef struct {{\n{pointers}    size_t count, capacity;\n}} {store};\n");
    let (mut loads, mut stores) = (String::new(), String::new());
    for cell in cells {
        let (place, path) = (tiles.place(cell, "store->", ""), format!("record.{}{}", cell.member.name, cell.suffix));
        _ = writeln!(
            text,
            "static inline {} *{prefix}_at_{}(const {store} *store, size_t i) {{ return &{place}; }}",
            type_of(cell),
            cell.name
        );
        if cell.member.shared.as_ref().is_some_and(|it| it.is_bit_fields) {
            for name in cell.member.names() {
                _ = writeln!(loads, "    record.{name} = {place}.{name};")
                    .and(writeln!(stores, "    {place}.{name} = record.{name};"));
            }
            continue;
        }
        let path = if cell.member.shared.is_some() {
            format!("(char *)&record + {}", cell.member.offset)
        } else {
            format!("(void *)&{path}")
        };
        _ = writeln!(loads, "    memcpy({path}, &{place}, sizeof {place});")
            .and(writeln!(stores, "    memcpy((void *)&{place}, {path}, sizeof {place});"));
    }
    let grow = each_array(&|it| {
        format!(
            "    void *array{it} = {prefix}_grown(store->array{it}, store->capacity / {size}, tiles, sizeof *store->array{it}, alignof(struct {prefix}_tile{it}));\n    \
            if (!array{it}) return 0;\n    store->array{it} = array{it};\n"
        )
    });
    _ = write!(
        text,
        "
static inline {record} {prefix}_get(const {store} *store, size_t i) {{
    {record} record = {{0}};
{loads}    return record;
}}

static inline void {prefix}_set({store} *store, size_t i, {record} record) {{
{stores}}}

static inline void *{prefix}_grown(void *old, size_t old_tiles, size_t tiles, size_t tile_bytes, size_t align) {{
    align = align < 64 ? 64 : align;
    void *grown = aligned_alloc(align, (tiles * tile_bytes + align - 1) / align * align);
    if (grown && old) memcpy(grown, old, old_tiles * tile_bytes), free(old);
    return grown;
}}

// These two return 0 if memory has run out. The records are then as they were.
static inline int {prefix}_reserve({store} *store, size_t capacity) {{
    if (capacity <= store->capacity) return 1;
    size_t tiles = (capacity + {size} - 1) / {size};
{grow}    store->capacity = tiles * {size};
    return 1;
}}

static inline int {prefix}_push({store} *store, {record} record) {{
    if (store->count == store->capacity && !{prefix}_reserve(store, 2 * store->count + 16)) return 0;
    {prefix}_set(store, store->count++, record);
    return 1;
}}

// Moves the last record into the gap.
static inline void {prefix}_swap_remove({store} *store, size_t i) {{ {prefix}_set(store, i, {prefix}_get(store, --store->count)); }}

static inline void {prefix}_free({store} *store) {{
{}    *store = ({store}){{0}};
}}
",
        each_array(&|it| format!("    free(store->array{it});\n"))
    );
    text
}
