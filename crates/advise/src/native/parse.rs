//! Has libclang parse each flat file, and keeps only what was found in it.

use std::collections::BTreeSet;

use clang::diagnostic::Severity;
use clang::{Clang, Entity, EntityKind, EntityVisitResult, Index, TranslationUnit, Type, TypeKind, Unsaved};

use super::flatten::Flat;
use super::syntax::{FILE_NAME, ends_like, full_name, span_of};
use super::unit::{PLATFORM, Unit};
use crate::backend::{Remark, SourceLine};
use crate::error::{AdviseError, Advised, refusal};
use crate::process::printable;
use crate::subject::Language;

/// Expressions may nest deeply, and both libclang and our walk recurse.
const STACK_BYTES: usize = 256 << 20;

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
        Some(Remark { line, text: format!("libclang cannot read this: {:.120}", printable(&error.get_text())) })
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

fn is_named(entity: Entity, name: &str) -> bool {
    entity.get_name().is_some_and(|own| name.ends_with(&own)) && ends_like(&full_name(entity), name)
}
