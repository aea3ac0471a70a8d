//! The declarations that must change for a program to keep its records in a container of ours.

use clang::{Entity, EntityKind, Type};

use super::parse::{Holding, holding, is_reference, is_same_record, referent};
use crate::subject::Language;

pub fn change_for(declaration: Entity, record: Type, language: Language) -> Option<&'static str> {
    let kind = declaration.get_kind();
    let is_the_records =
        || declaration.get_semantic_parent().and_then(|it| it.get_type()).is_some_and(|it| is_same_record(it, record));
    if kind == EntityKind::Method && !declaration.is_static_method() && declaration.is_definition() && is_the_records()
    {
        return Some("if it is called on a stored record, make this method a function that takes a `Ref`");
    }
    if kind == EntityKind::FieldDecl
        && is_the_records()
        && declaration.get_accessibility().is_some_and(|it| it != clang::Accessibility::Public)
    {
        return Some("make the container a friend, since this field is private");
    }
    let declared = match kind {
        EntityKind::VarDecl | EntityKind::ParmDecl | EntityKind::FieldDecl => declaration.get_type()?,
        EntityKind::FunctionDecl | EntityKind::Method => declaration.get_result_type()?,
        _ => return None,
    };
    match holding(declared, record) {
        Some(Holding::Pointer) if language == Language::C => {
            Some("use the store in place of the array, and an index in place of a pointer")
        }
        Some(Holding::Pointer) => Some("use the container in place of the array, and an index in place of a pointer"),
        Some(_) => Some("declare this as the container"),
        None if is_reference(declared) && is_same_record(referent(declared), record) => {
            Some("take a `Ref` or `ConstRef` by value")
        }
        None => None,
    }
}
