//! Has libclang parse each flat file, and keeps only what was found in it.

use std::collections::BTreeSet;
use std::ops::Range;

use clang::diagnostic::Severity;
use clang::{Clang, Entity, EntityKind, EntityVisitResult, Index, TranslationUnit, Type, TypeKind, Unsaved};

use super::flatten::Flat;
use super::unit::{PLATFORM, Unit};
use crate::backend::{Remark, SourceLine};
use crate::error::{AdviseError, Advised, refusal};
use crate::process::printable;
use crate::subject::Language;

/// Expressions may nest deeply, and both libclang and our walk recurse.
const STACK_BYTES: usize = 256 << 20;
const FILE_NAME: &str = "/advise-flat-file";

/// Loads libclang for the time of `work`.
pub fn with_libclang<T: Send>(work: impl FnOnce(&Index) -> Advised<T> + Send) -> Advised<T> {
    let load_and_work = || {
        let library = Clang::new().map_err(|_| AdviseError::NoLibclang)?;
        work(&Index::new(&library, false, false))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, load_and_work)?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The value of `__cplusplus` or `__STDC_VERSION__` that each standard exceeds, and the name for it that every libclang
/// which has it knows. The newest comes first.
const CPP_STANDARDS: [(u32, &str); 5] =
    [(202302, "gnu++2c"), (202002, "gnu++2b"), (201703, "gnu++2a"), (201402, "gnu++17"), (0, "gnu++14")];
const C_STANDARDS: [(u32, &str); 2] = [(201710, "gnu2x"), (0, "gnu17")];
/// The user's flags that change what the code means. OpenMP is not among them, since libclang would hide its loops.
const MEANINGFUL: [&str; 9] =
    ["-D ", "-U ", "-stdlib", "-fpack", "-fshort", "-fms-", "-fsigned-char", "-funsigned-char", "-fno-char8_t"];

/// Errors are let pass, since the file was written for another compiler. What they hide is caught when it runs.
pub fn parse<'i>(index: &'i Index, unit: &Unit, flat: &Flat, appended: &str) -> Advised<TranslationUnit<'i>> {
    let ours = ["-x", unit.language_name(), "-w", "-ferror-limit=0", "-fno-access-control"].map(String::from);
    // Folders are absolute, since `-working-directory` would change that of our whole process.
    let named = ["-I", "-isystem", "-iquote"]
        .into_iter()
        .flat_map(|flag| unit.folders(flag).into_iter().map(move |it| (flag, it)));
    let folders = named.chain(flat.header_folders.iter().map(|it| ("-idirafter", it.clone())));
    let folders = folders.map(|(flag, folder)| format!("{flag}{}", folder.display())).collect();
    let flags = [ours.into(), unit.flags_like(&PLATFORM), unit.flags_like(&MEANINGFUL), folders].concat();
    let text = [Unsaved::new(FILE_NAME, (flat.text.clone() + appended).replace('\0', " "))];
    // libclang may be older than the compiler, and so lack its standard or its processor.
    let standards = if unit.language == Language::C { &C_STANDARDS[..] } else { &CPP_STANDARDS };
    let standards = standards.iter().filter(|(last_before, _)| flat.standard.max(1) > *last_before);
    let mut attempts = standards.flat_map(|(_, name)| {
        [unit.flags_like(&["-march", "-mcpu", "-mavx", "-msse", "-mfma"]), Vec::new()].map(|it| (name, it))
    });
    let parsed = attempts.find_map(|(standard, processor)| {
        let flags = [flags.clone(), processor, vec![format!("-std={standard}")]].concat();
        index.parser(FILE_NAME).arguments(&flags).unsaved(&text).keep_going(true).parse().ok()
    });
    parsed.map_or_else(
        || refusal(format!("libclang cannot read {} with the flags {}", unit.path.display(), flags.join(" "))),
        Ok,
    )
}

pub fn errors_in(parsed: &TranslationUnit, flat: &Flat) -> Vec<Remark> {
    let errors = parsed.get_diagnostics().into_iter().filter(|it| it.get_severity() >= Severity::Error);
    let remarks = errors.filter_map(|error| {
        let place = error.get_location().get_expansion_location();
        let line = match place.file?.get_path() {
            path if path.as_os_str() != FILE_NAME => {
                SourceLine { file: path.to_string_lossy().into(), number: place.line as usize }
            }
            _ if (place.offset as usize) < flat.text.len() => flat.line_at(place.offset as usize),
            _ => return None,
        };
        let cure = "Write it more plainly, or name a newer libclang in $LIBCLANG_PATH";
        Some(Remark { line, text: format!("libclang cannot read this: {:.200}. {cure}", printable(&error.get_text())) })
    });
    remarks.collect()
}

/// What to append so that [`find_record`] sees the type as the compiler does.
pub fn question_for(type_name: &str) -> String {
    format!("\ntypedef {type_name} advise_type;\nenum {{ advise_type_bytes = sizeof(advise_type) }};\n")
}

/// The type as it is named at the end of the file, or else the only one whose name ends like that.
pub fn find_record<'u>(unit: &'u TranslationUnit, type_name: &str, language: Language) -> Advised<Option<Type<'u>>> {
    let complete = |it: Type<'u>| {
        Some(it.get_canonical_type()).filter(|it| it.get_kind() == TypeKind::Record && it.get_sizeof().is_ok())
    };
    let top = unit.get_entity().get_children();
    let named = top.iter().rfind(|it| it.get_name().as_deref() == Some("advise_type"));
    if let Some(found) = named.and_then(|it| complete(it.get_typedef_underlying_type()?)) {
        return Ok(Some(found));
    }
    let (mut found, mut is_template) = (Vec::new(), false);
    unit.get_entity().visit_children(|entity, _| {
        if span_of(entity).is_none() || entity.is_expression() {
            return EntityVisitResult::Continue;
        }
        let is_type = matches!(
            entity.get_kind(),
            EntityKind::StructDecl | EntityKind::ClassDecl | EntityKind::TypedefDecl | EntityKind::TypeAliasDecl
        );
        if entity.is_declaration() && is_named(entity, type_name.trim().trim_start_matches("struct ")) {
            is_template |= entity.get_kind() == EntityKind::ClassTemplate;
            found.extend(entity.get_type().and_then(complete).filter(|it| is_type && !found.contains(it)));
        }
        EntityVisitResult::Recurse
    });
    match found[..] {
        [] if is_template && language == Language::Cpp => {
            refusal(format!("`{type_name}` is a template; give its arguments too, as in `{type_name}<float>`"))
        }
        [] | [_] => Ok(found.pop()),
        _ => refusal(format!(
            "`{type_name}` may be any of {}",
            Vec::from_iter(BTreeSet::from_iter(found.iter().map(Type::get_display_name))).join(", ")
        )),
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

fn is_named(entity: Entity, name: &str) -> bool {
    entity.get_name().is_some_and(|own| name.ends_with(&own)) && ends_like(&full_name(entity), name)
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

pub fn holding(it: Type, record: Type) -> Option<Holding> {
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
