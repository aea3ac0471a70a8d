//! The lines that must change for a program to keep its records in a container of ours.
//!
//! With these changes made, the program gives its old results or does not compile. A `Ref` cannot be copied and has no
//! address, so the compiler finds most misuses. The rest are here: above all, `auto` makes a `Ref` of what was a copy.

use clang::{Entity, EntityKind as Kind, Type};

use super::syntax::{Holding, Parsed, bare, is_dependent, is_reference, may_be_in_the_array, span_of};
use crate::backend::Remark;
use crate::subject::Language;

const BY_REFERENCE: &str = "declare this `auto&&`; for a parameter before C++20, take a template's `T&&`";

pub fn changes(file: &Parsed) -> Vec<Remark> {
    let mut found = Vec::new();
    visit(file, file.root, None, &mut found);
    found
}

/// `parent` is the nearest that the user wrote.
fn visit(file: &Parsed, entity: Entity, parent: Option<Kind>, found: &mut Vec<Remark>) {
    for (child, span) in entity.get_children().into_iter().filter_map(|it| Some((it, span_of(it)?))) {
        let change = match child.get_kind() {
            Kind::VariableRef => capture(file, child),
            _ if child.is_declaration() => declaration(file, child, parent),
            _ => expression(file, child, parent),
        };
        found.extend(change.map(|text| Remark { line: file.flat.line_at(span.start), text }));
        visit(file, child, Some(child.get_kind()).filter(|&it| it != Kind::UnexposedExpr).or(parent), found);
    }
}

/// The text of a declaration before its name, without spaces.
fn written_type(file: &Parsed, declaration: Entity) -> Option<String> {
    let name = declaration.get_location()?.get_expansion_location().offset as usize;
    Some(file.flat.text.get(span_of(declaration)?.start..name)?.split_whitespace().collect())
}

/// Whether this is a field that some layouts split into its scalars.
fn is_vector_field(file: &Parsed, access: Entity) -> bool {
    file.field_of(access).is_some_and(|member| !member.parts.is_empty())
}

fn declaration(file: &Parsed, entity: Entity, parent: Option<Kind>) -> Option<String> {
    let (kind, record) = (entity.get_kind(), &file.record.shape.name);
    let is_the_records = entity.get_semantic_parent().is_some_and(|it| it.is_declaration() && file.is_record(it));
    let declared: Type = match kind {
        Kind::Method if is_the_records && !entity.is_static_method() && entity.is_definition() => {
            return Some("if it is called on a stored record, make this method a function that takes `auto&&`".into());
        }
        Kind::FieldDecl
            if is_the_records && entity.get_accessibility().is_some_and(|it| it != clang::Accessibility::Public) =>
        {
            return Some("make the container a friend, since this field is private".into());
        }
        Kind::VarDecl | Kind::ParmDecl | Kind::FieldDecl | Kind::UnexposedDecl => entity.get_type()?,
        Kind::FunctionDecl | Kind::Method => entity.get_result_type()?,
        _ => return None,
    };
    match file.holding(declared) {
        Some(Holding::Pointer) => {
            return Some("use the container in place of the array, and an index in place of a pointer".into());
        }
        Some(Holding::Vector) => return Some("declare this as the container".into()),
        Some(_) => return Some("declare this as the container, and give it as many records".into()),
        None if file.language == Language::C => return None,
        None => {}
    }
    let written = written_type(file, entity)?;
    let (is_deduced, is_record) = (written.contains("auto"), file.is_record_type(declared));
    // A copy of a class is a call of its constructor.
    let value = entity.get_children().pop().filter(Entity::is_expression).map(bare);
    let value = value.map(|it| it.get_children().pop().filter(|_| it.get_kind() == Kind::CallExpr).map_or(it, bare));
    let is_vector = kind == Kind::VarDecl && value.is_some_and(|it| is_vector_field(file, it));
    let is_element = value.is_some_and(|it| matches!(it.get_kind(), Kind::ArraySubscriptExpr | Kind::UnaryOperator));
    let may_take_a_record = is_element || matches!(parent, Some(Kind::ForRangeStmt | Kind::LambdaExpr));
    Some(match kind {
        _ if is_deduced && (written.ends_with("&&") || written.ends_with('&') && written.contains("const")) => {
            return None;
        }
        Kind::FieldDecl if is_record && is_reference(declared) => "keep an index in place of this reference".into(),
        Kind::FunctionDecl | Kind::Method if is_record && is_reference(declared) => {
            "return a `Ref` or `ConstRef` by value".into()
        }
        _ if (is_record || is_vector) && is_reference(declared) => BY_REFERENCE.into(),
        _ if !is_deduced || written.ends_with(['&', '*']) => return None,
        _ if is_record => format!("write `{record}` in place of `auto`, which would make this copy a reference"),
        _ if is_vector && declared.get_pointee_type().is_none() => "write the field's type in place of `auto`".into(),
        _ if is_dependent(entity) && may_take_a_record => if_it_copies(file, entity),
        _ => return None,
    })
}

/// A lambda's `[name = value]`. libclang does not show the value.
fn capture(file: &Parsed, name: Entity) -> Option<String> {
    let variable = name.get_reference().filter(|it| it.get_location() == name.get_location())?;
    (file.is_record(variable) && !is_reference(variable.get_type()?)).then(|| explicit_copy(file))
}

fn explicit_copy(file: &Parsed) -> String {
    format!("write this copy as `{}(…)`, so that it stays a copy", file.record.shape.name)
}

fn if_it_copies(file: &Parsed, variable: Entity) -> String {
    let (name, record) = (variable.get_name().unwrap_or_default(), &file.record.shape.name);
    format!("if `{name}` takes a copy of a record, give it the type `{record}`, or it becomes a reference")
}

fn expression(file: &Parsed, entity: Entity, parent: Option<Kind>) -> Option<String> {
    let arguments = entity.get_arguments().unwrap_or_default();
    let operand = bare(entity.get_children().into_iter().find(Entity::is_expression)?);
    let is_stored = |it: Entity| file.is_record(bare(it)) && may_be_in_the_array(it, file.language);
    let is_array = operand.get_type().and_then(|it| file.holding(it)).is_some_and(|it| it != Holding::Pointer);
    let mut path = std::iter::successors(Some(operand), |it| it.get_children().first().copied().map(bare));
    let callee = entity.get_reference().filter(|_| entity.get_kind() == Kind::CallExpr);
    Some(match entity.get_kind() {
        Kind::UnaryExpr if is_array => "use the container's count in place of this size".into(),
        Kind::UnaryExpr
            if file.language == Language::Cpp && (file.is_record(operand) || is_vector_field(file, operand)) =>
        {
            "take the size of the type, since that of a `Ref` is another".into()
        }
        Kind::UnaryOperator if !file.text(entity).starts_with('&') => return None,
        Kind::UnaryOperator if is_array || is_stored(operand) => "use an index in place of this address".into(),
        Kind::UnaryOperator if path.any(|it| file.field_of(it).is_some()) => {
            "if this address leads on to other fields or records, name those instead".into()
        }
        Kind::CallExpr if !arguments.first().is_some_and(|&it| is_stored(it)) => return None,
        Kind::CallExpr if callee?.is_in_system_header() && callee?.get_name()? == "swap" => {
            "call `swap` without `std::`".into()
        }
        Kind::CallExpr if matches!(parent, Some(Kind::VarDecl | Kind::FunctionalCastExpr)) => return None,
        Kind::CallExpr if callee?.is_copy_constructor() || callee?.is_move_constructor() => explicit_copy(file),
        // A template's parameter, taken by value.
        Kind::MemberRefExpr
            if file.field_of(entity).is_some() && is_dependent(operand) && operand.get_kind() == Kind::DeclRefExpr =>
        {
            let variable = operand.get_reference().filter(|it| it.get_kind() == Kind::ParmDecl)?;
            let is_value = !written_type(file, variable)?.ends_with(['&', '*']) && !file.text(entity).contains("->");
            is_value.then(|| if_it_copies(file, variable))?
        }
        _ => return None,
    })
}
