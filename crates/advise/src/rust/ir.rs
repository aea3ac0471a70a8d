//! Reads what rustc says in LLVM's text form: a type's fields, and what became of a function.

use std::collections::HashMap;

use crate::shape::{MAX_PARTS, Member, NumberKind, Numbers, RecordShape};

/// The debug information's nodes, by their numbers, such as `!12`.
struct Nodes<'a>(HashMap<&'a str, &'a str>);

impl<'a> Nodes<'a> {
    fn field(&self, node: &str, key: &str) -> Option<&'a str> {
        let text = self.0.get(node)?;
        let rest = text.split_once(&format!(" {key}: ")).or(text.split_once(&format!("({key}: ")))?.1;
        rest.strip_prefix('"').map_or(rest.split([',', ')']).next(), |quoted| quoted.split('"').next())
    }

    /// A size or an offset, which is left out if it is zero.
    fn bytes(&self, node: &str, key: &str) -> usize {
        self.field(node, key).and_then(|bits| bits.parse::<usize>().ok()).unwrap_or(0) / 8
    }

    /// None for an enum or a union.
    fn members(&self, node: &str) -> Vec<&'a str> {
        let list = self
            .field(node, "elements")
            .filter(|_| self.field(node, "tag") == Some("DW_TAG_structure_type"))
            .and_then(|it| self.0.get(it));
        let items = list.into_iter().flat_map(|list| list.trim_start_matches("!{").trim_end_matches('}').split(", "));
        items.filter(|item| self.field(item, "tag") == Some("DW_TAG_member")).collect()
    }

    fn type_name(&self, node: &str) -> String {
        match (self.field(node, "name"), self.field(node, "baseType")) {
            (None, Some(element)) => format!(
                "[{}; {}]",
                self.type_name(element),
                self.bytes(node, "size") / self.bytes(element, "size").max(1)
            ),
            (name, _) => name.unwrap_or_default().into(),
        }
    }

    fn numbers(&self, node: &str, offset: usize, found: &mut Vec<Numbers>) {
        let bytes = self.bytes(node, "size");
        match (self.field(node, "encoding"), self.field(node, "tag"), self.field(node, "baseType")) {
            (Some("DW_ATE_float"), ..) if bytes >= 4 => Numbers::push(
                found,
                if bytes == 4 { NumberKind::Floats } else { NumberKind::Doubles },
                offset..offset + bytes,
            ),
            (Some(_), ..) | (_, Some("DW_TAG_enumeration_type"), _) => {
                Numbers::push(found, NumberKind::Integers, offset..offset + bytes)
            }
            (_, Some("DW_TAG_array_type"), Some(element)) => {
                (offset..offset + bytes)
                    .step_by(self.bytes(element, "size").max(1))
                    .for_each(|offset| self.numbers(element, offset, found));
            }
            _ => {
                let inner = self
                    .members(node)
                    .into_iter()
                    .filter_map(|it| Some((self.field(it, "baseType")?, self.bytes(it, "offset"))));
                inner.for_each(|(inner, at)| self.numbers(inner, offset + at, found));
            }
        }
    }
}

/// Of the type that the field `advise_record` has.
pub fn shape(ir: &str, name: &str) -> Option<RecordShape> {
    let nodes =
        Nodes(ir.lines().filter(|line| line.starts_with('!')).filter_map(|line| line.split_once(" = ")).collect());
    let record =
        nodes.field(nodes.0.keys().find(|node| nodes.field(node, "name") == Some("advise_record"))?, "baseType")?;
    let members = nodes.members(record).into_iter().filter_map(|node| {
        let ([offset, bytes, align], inner) =
            (["offset", "size", "align"].map(|key| nodes.bytes(node, key)), nodes.field(node, "baseType")?);
        let mut numbers = Vec::new();
        nodes.numbers(inner, offset, &mut numbers);
        // The store's own rule.
        let parts = if [4, 8].contains(&align) && (2..=MAX_PARTS).contains(&(bytes / align)) {
            vec![String::new(); bytes / align]
        } else {
            Vec::new()
        };
        let (name, type_name) =
            (nodes.field(node, "name")?.trim_start_matches("__").to_owned(), nodes.type_name(inner));
        (bytes > 0).then_some(Member {
            name,
            type_name,
            offset,
            bytes,
            align: align.max(1),
            can_move: true,
            parts,
            numbers,
            shared: None,
        })
    });
    let mut members = Vec::from_iter(members);
    members.sort_by_key(|member| member.offset);
    let (bytes, align) = (nodes.bytes(record, "size"), nodes.bytes(record, "align").max(1));
    (!members.is_empty()).then(|| RecordShape { name: name.to_owned(), bytes, align, members })
}

/// Whether a `static` of type `bool` is true.
pub fn is_set(ir: &str, name: &str) -> bool {
    ir.lines().any(|line| line.starts_with(&format!("@{name} ")) && line.contains("\\01"))
}

/// LLVM keeps one of several equal functions, and makes the others aliases of it.
fn definition<'a>(ir: &'a str, function: &str) -> impl Iterator<Item = &'a str> {
    let alias =
        ir.lines().find(|line| line.starts_with(&format!("@{function} ="))).and_then(|line| line.rsplit('@').next());
    let start = format!("@{}(", alias.unwrap_or(function));
    ir.lines()
        .skip_while(move |line| !(line.starts_with("define") && line.contains(&start)))
        .take_while(|&line| line != "}")
}

/// The numbers of the parameters `array0`, `array1` and so on that a function reads or writes through.
pub fn used_parameters(ir: &str, function: &str) -> impl Iterator<Item = usize> {
    let parameters =
        definition(ir, function).next().unwrap_or_default().split(", ptr ").filter(|it| !it.contains("readnone"));
    parameters.filter_map(|it| it.split_once("%array")?.1.split_once(".0")?.0.parse().ok())
}

pub fn has_vector_loop(ir: &str, function: &str) -> bool {
    definition(ir, function).any(|line| line.starts_with("vector.body"))
}
