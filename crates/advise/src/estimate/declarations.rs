//! A struct in one layout, as Rust and as C. Each declaration asserts the size that the store used.

use std::fmt::Write;

use stridelab_store::{Grouping, Layout};

use super::arrangement::Arrangement;
use super::file::{Member, Scalar, Struct};

/// The keywords of Rust, C and C++, and the lower-case macros that compilers define.
const RESERVED: &str = "abstract alignas alignof and and_eq as asm async auto await become bitand bitor bool box break \
    case catch char class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit \
    continue crate decltype default delete do double dyn dynamic_cast else enum explicit export extern false final float \
    fn for friend gen goto i386 if impl in inline int let linux long loop macro match mod move mut mutable namespace new \
    noexcept not not_eq nullptr operator or or_eq override priv private protected pub public ref register \
    reinterpret_cast requires restrict return Self self short signed sizeof static static_assert static_cast struct \
    super switch template this thread_local throw trait true try type typedef typeid typename typeof typeof_unqual union \
    unix unsafe unsigned unsized use using virtual void volatile where while xor xor_eq yield";

/// What a name is declared as, or `None` if it is no identifier.
pub fn identifier(name: &str) -> Option<String> {
    let is_word = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let first = name.chars().next().filter(|first| is_word && !first.is_ascii_digit())?;
    // Capitals, a leading underscore and a trailing `_t` belong to C's headers.
    let could_be_a_macro = name.len() > 1 && !name.contains(|letter: char| letter.is_ascii_lowercase());
    Some(match first {
        '_' => format!("field{name}"),
        _ if could_be_a_macro || name.ends_with("_t") || RESERVED.split(' ').any(|word| word == name) => {
            format!("{name}_")
        }
        _ => name.to_owned(),
    })
}

/// One level of a field's type, from the outside in.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Array(usize),
    /// An element for each record.
    List,
}

struct Declaration<'a> {
    name: String,
    comment: String,
    fields: Vec<(&'a Member, Vec<Level>)>,
    /// Of the struct; or if it holds lists, of one record in all of them.
    bytes: usize,
}

impl Declaration<'_> {
    fn holds_lists(&self) -> bool {
        self.fields[0].1.contains(&Level::List)
    }
}

fn declare(subject: &Struct, layout: Layout) -> Vec<Declaration<'_>> {
    let (record, grouping) = (Arrangement::new(subject, layout), layout.grouping());
    let (tile, has_lists) = (record.mapping.tile_slots(), matches!(grouping, Grouping::ByColumn | Grouping::ByField));
    let levels = |member: &Member| {
        let records = if has_lists { Some(Level::List) } else { (tile > 1).then_some(Level::Array(tile)) };
        let elements = (member.elements > 1).then_some(Level::Array(member.elements));
        let levels = if member.is_split() && tile > 1 { [elements, records] } else { [records, elements] };
        levels.into_iter().flatten().collect()
    };
    let groups = subject.groups.iter().enumerate().filter_map(|(group, group_name)| {
        let is_in = |member: &Member| group == if grouping == Grouping::ByTemperature { member.group } else { 0 };
        let first = subject.fields.iter().position(is_in)?;
        let (name, comment) = match (grouping, tile) {
            (Grouping::ByTemperature, _) => {
                (format!("Record{}", capitalised(group_name)), "One array of these, beside the other groups'.".into())
            }
            (Grouping::Whole, 1) => ("Record".into(), "One array of these.".into()),
            (Grouping::Whole, _) => {
                ("Tile".into(), format!("One array of these: record i is lane i % {tile} of tile i / {tile}."))
            }
            _ => ("Records".into(), "Record i is element i of every list.".into()),
        };
        let fields =
            subject.fields.iter().filter(|member| is_in(member)).map(|member| (member, levels(member))).collect();
        let bytes = if has_lists {
            record.schema.record_bytes()
        } else {
            record.mapping.tile_bytes(record.columns[first].start)
        };
        Some(Declaration { name, comment, fields, bytes })
    });
    groups.collect()
}

fn capitalised(name: &str) -> String {
    name[..1].to_uppercase() + &name[1..]
}

fn declared_name(member: &Member) -> String {
    identifier(&member.name).expect("the file's names have been checked")
}

pub fn rust(subject: &Struct, layout: Layout) -> String {
    let mut code = String::new();
    for declaration in declare(subject, layout) {
        let Declaration { name, comment, fields, bytes } = &declaration;
        let representation = if declaration.holds_lists() { "" } else { "#[repr(C)]\n" };
        _ = writeln!(code, "/// {comment}\n{representation}pub struct {name} {{");
        for (member, levels) in fields {
            let wrap = |inner, level: &Level| match level {
                Level::Array(len) => format!("[{inner}; {len}]"),
                Level::List => format!("Vec<{inner}>"),
            };
            _ = writeln!(
                code,
                "    pub {}: {},",
                declared_name(member),
                levels.iter().rfold(member.scalar.to_string(), wrap)
            );
        }
        _ = match declaration.holds_lists() {
            true => writeln!(code, "}}\n// {bytes} bytes a record\n"),
            false => writeln!(code, "}}\nconst _: () = assert!(size_of::<{name}>() == {bytes});\n"),
        };
    }
    code
}

pub fn c(subject: &Struct, layout: Layout) -> String {
    let mut code = "#include <assert.h>\n#include <stdbool.h>\n#include <stdint.h>\n\n".to_owned();
    for declaration in declare(subject, layout) {
        let Declaration { name, comment, fields, bytes } = &declaration;
        _ = writeln!(code, "// {comment}\nstruct {name} {{");
        for (member, levels) in fields {
            let wrap = |inner: String, level: &Level| match level {
                Level::Array(len) if inner.starts_with('*') => format!("({inner})[{len}]"),
                Level::Array(len) => format!("{inner}[{len}]"),
                Level::List => format!("*{inner}"),
            };
            _ = writeln!(code, "    {} {};", c_type(member.scalar), levels.iter().fold(declared_name(member), wrap));
        }
        _ = match declaration.holds_lists() {
            true => writeln!(code, "}};\n// {bytes} bytes a record\n"),
            false => writeln!(
                code,
                "}};\nstatic_assert(sizeof(struct {name}) == {bytes}, \"the size that was measured\");\n"
            ),
        };
    }
    code
}

fn c_type(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "bool".into(),
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => format!("uint{}_t", 8 * scalar.bytes()),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => format!("int{}_t", 8 * scalar.bytes()),
    }
}
