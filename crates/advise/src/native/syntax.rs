//! Questions about a flat file's syntax tree.

use std::collections::HashSet;
use std::ops::Range;

use clang::{Entity, EntityKind, Type, TypeKind};

use super::flatten::Flat;
use super::record::{NativeRecord, classes, named_fields};
use crate::shape::Member;
use crate::subject::Language;

/// Under which libclang is given each flat file.
pub const FILE_NAME: &str = "/advise-flat-file";

/// A flat file with its tree.
pub struct Parsed<'a, 'u> {
    pub root: Entity<'u>,
    pub flat: &'a Flat,
    pub language: Language,
    pub record: &'a NativeRecord,
    /// `None` in a file that does not define it.
    pub record_type: Option<Type<'u>>,
    /// Where the record's fields are declared.
    declared: HashSet<usize>,
}

fn declared_at(field: Entity) -> Option<usize> {
    span_of(field).and(field.get_location()).map(|it| it.get_expansion_location().offset as usize)
}

impl<'a, 'u> Parsed<'a, 'u> {
    pub fn new(
        root: Entity<'u>,
        flat: &'a Flat,
        language: Language,
        record: &'a NativeRecord,
        record_type: Option<Type<'u>>,
    ) -> Self {
        let fields = record_type.into_iter().flat_map(classes).flat_map(|class| class.get_fields().unwrap_or_default());
        let declared = fields.flat_map(named_fields).filter_map(declared_at).collect();
        Self { root, flat, language, record, record_type, declared }
    }

    pub fn text(&self, entity: Entity) -> &'a str {
        span_of(entity).and_then(|span| self.flat.text.get(span)).unwrap_or_default()
    }

    pub fn is_record_type(&self, it: Type) -> bool {
        self.record_type.is_some_and(|record| is_same_record(referent(it), record))
    }

    pub fn is_record(&self, entity: Entity) -> bool {
        entity.get_type().is_some_and(|it| self.is_record_type(it))
    }

    pub fn holding(&self, it: Type) -> Option<Holding> {
        holding(it, self.record_type?)
    }

    pub fn holds(&self, entity: Entity) -> Option<Holding> {
        self.holding(entity.get_type()?)
    }

    /// The member of the record that this expression names. In a template, the name alone decides.
    pub fn field_of(&self, access: Entity) -> Option<&'a Member> {
        let is_ours = |field: Entity| declared_at(field).is_some_and(|it| self.declared.contains(&it));
        let name = (access.get_kind() == EntityKind::MemberRefExpr && access.get_reference().is_none_or(is_ours))
            .then(|| trailing_word(self.text(access)))?;
        self.record.shape.members.iter().find(|it| it.names().any(|own| own == name))
    }
}

pub fn trailing_word(text: &str) -> &str {
    text.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default()
}

pub fn is_function(entity: Entity) -> bool {
    use EntityKind::*;
    matches!(
        entity.get_kind(),
        FunctionDecl | Method | Constructor | Destructor | ConversionFunction | FunctionTemplate
    )
}

/// Whether its type depends on a template's arguments.
pub fn is_dependent(entity: Entity) -> bool {
    type_of(entity)
        .is_none_or(|it| matches!(referent(it).get_kind(), TypeKind::Dependent | TypeKind::Unexposed | TypeKind::Auto))
}

/// Whether this expression may stand for a record of the array, and not for a local or a temporary.
pub fn may_be_in_the_array(expression: Entity, language: Language) -> bool {
    use EntityKind::*;
    let expression = bare(expression);
    let declared_type = expression.get_reference().and_then(|it| it.get_result_type().or(it.get_type()));
    match expression.get_kind() {
        ArraySubscriptExpr | UnaryOperator => true,
        DeclRefExpr | MemberRefExpr | CallExpr => declared_type.map_or(is_dependent(expression), is_reference),
        ConditionalOperator | StaticCastExpr | ConstCastExpr => language == Language::Cpp,
        _ => false,
    }
}

/// Its bytes in the flat text. `None` for what lies in a system header.
pub fn span_of(entity: Entity) -> Option<Range<usize>> {
    let range = entity.get_range()?;
    let [start, end] = [range.get_start(), range.get_end()].map(|it| it.get_expansion_location());
    (start.file?.get_path().as_os_str() == FILE_NAME && start.offset <= end.offset)
        .then_some(start.offset as usize..end.offset as usize)
}

/// With its classes and namespaces.
pub fn full_name(entity: Entity) -> String {
    let scopes = std::iter::successors(Some(entity), Entity::get_semantic_parent)
        .take_while(|it| it.get_kind() != EntityKind::TranslationUnit);
    let mut names = Vec::from_iter(scopes.filter(|it| it.is_declaration()).filter_map(|it| it.get_name()));
    names.reverse();
    names.join("::")
}

/// Whether `name` is `full_name`, with or without some of its scopes.
pub fn ends_like(full_name: &str, name: &str) -> bool {
    full_name
        .strip_suffix(name.trim_start_matches("::"))
        .is_some_and(|scopes| scopes.is_empty() || scopes.ends_with("::"))
}

/// Without parentheses and implicit conversions.
pub fn bare(entity: Entity) -> Entity {
    match (entity.get_kind(), &entity.get_children()[..]) {
        (EntityKind::UnexposedExpr | EntityKind::ParenExpr, &[inner]) => bare(inner),
        _ => entity,
    }
}

pub fn type_of(entity: Entity) -> Option<Type> {
    entity.get_type().map(|it| it.get_canonical_type())
}

/// Whether these are one struct, const or not.
pub fn is_same_record(a: Type, b: Type) -> bool {
    let declaration =
        |it: Type<'_>| it.get_canonical_type().get_declaration().map(|it| it.get_canonical_entity().get_usr());
    a.get_canonical_type().get_kind() == TypeKind::Record && declaration(a) == declaration(b)
}

pub fn is_reference(it: Type) -> bool {
    matches!(it.get_canonical_type().get_kind(), TypeKind::LValueReference | TypeKind::RValueReference)
}

/// What a reference refers to, or else the type itself.
pub fn referent(it: Type) -> Type {
    let it = it.get_canonical_type();
    it.get_pointee_type().filter(|_| is_reference(it)).unwrap_or(it)
}

/// How a variable holds records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holding {
    Pointer,
    Array,
    /// `std::vector`, which may reallocate.
    Vector,
    /// Another class with the record as its first template argument.
    Container,
}

fn holding(it: Type, record: Type) -> Option<Holding> {
    let it = referent(it);
    let (kind, element) = match it.get_kind() {
        TypeKind::Pointer => (Holding::Pointer, it.get_pointee_type()?),
        TypeKind::IncompleteArray | TypeKind::VariableArray => (Holding::Pointer, it.get_element_type()?),
        TypeKind::ConstantArray => (Holding::Array, it.get_element_type()?),
        TypeKind::Record => {
            let element = (*it.get_template_argument_types()?.first()?)?;
            match it.get_declaration()?.get_name()?.as_str() {
                "vector" => (Holding::Vector, element),
                "unique_ptr" => (Holding::Pointer, element.get_element_type()?),
                "array" | "span" => (Holding::Container, element),
                _ => return None,
            }
        }
        _ => return None,
    };
    is_same_record(element, record).then_some(kind)
}
