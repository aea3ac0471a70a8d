//! Reads a struct's members from libclang.

use std::collections::HashMap;
use std::fmt::Write;

use clang::{Entity, EntityKind, EvaluationResult, Index, Type, TypeKind};

use super::flatten::Flat;
use super::parse::parse;
use super::syntax::{is_reference, span_of};
use super::unit::Unit;
use crate::error::{Advised, refusal};
use crate::shape::{MAX_PARTS, Member, NumberKind, Numbers, RecordShape, Shared};
use crate::subject::Language;

const MAX_RECORD_BYTES: usize = 64 << 10;
const MAX_MEMBERS: usize = 256;

#[derive(Clone)]
pub struct NativeRecord {
    pub shape: RecordShape,
    /// Whether a copy of its bytes is a copy of it, and each of them belongs to a member that moves or is padding.
    pub is_plain: bool,
    /// Whether it declares an assignment operator, or cannot have one.
    pub has_own_assignment: bool,
    pub is_packed: bool,
    /// Why a container of its fields would not behave as an array of it does.
    pub obstacle: Option<&'static str>,
    /// Whether a pointer to any of its base classes is also its own address.
    starts_at_its_bases: bool,
}

impl NativeRecord {
    /// Whether a field's place follows from the address of whatever it is named in.
    pub fn has_direct_fields(&self) -> bool {
        self.starts_at_its_bases && !self.is_packed
    }
}

fn fields(record: Type) -> Vec<Entity> {
    record.get_canonical_type().get_fields().unwrap_or_default()
}

/// The record, then its base classes and theirs.
pub fn classes(record: Type) -> Vec<Type> {
    let children =
        record.get_declaration().and_then(|it| it.get_definition()).map(|it| it.get_children()).unwrap_or_default();
    let bases = children.into_iter().filter(|it| it.get_kind() == EntityKind::BaseSpecifier && !it.is_virtual_base());
    [record]
        .into_iter()
        .chain(bases.filter_map(|base| base.get_type()).flat_map(|base| classes(base.get_canonical_type())))
        .collect()
}

/// A field, or if it is an anonymous struct or union, the fields inside.
pub fn named_fields(field: Entity) -> Vec<Entity> {
    match field.get_name().filter(|name| !name.contains(' ')) {
        Some(_) => vec![field],
        None => field.get_type().map(fields).unwrap_or_default().into_iter().flat_map(named_fields).collect(),
    }
}

/// A number inside a member.
struct Leaf {
    /// What follows the member's name to reach it.
    suffix: String,
    kind: NumberKind,
    offset: usize,
    bytes: usize,
}

/// Of a union, only the first alternative counts.
fn leaves(it: Type, suffix: String, offset: usize, found: &mut Vec<Leaf>) {
    let (it, bytes) = (it.get_canonical_type(), it.get_sizeof().unwrap_or(0));
    let kind = match it.get_kind() {
        TypeKind::Float => NumberKind::Floats,
        TypeKind::Double => NumberKind::Doubles,
        TypeKind::LongDouble => NumberKind::LongDoubles,
        TypeKind::Pointer => NumberKind::Pointers,
        kind if it.is_integer() || kind == TypeKind::Enum => NumberKind::Integers,
        TypeKind::ConstantArray | TypeKind::Vector | TypeKind::ExtVector | TypeKind::Complex => {
            let Some((element, count)) = it.get_element_type().zip(it.get_size().or(Some(2))) else { return };
            return (0..count)
                .for_each(|at| leaves(element, format!("{suffix}[{at}]"), offset + at * bytes / count, found));
        }
        TypeKind::Record => {
            let is_union = it.get_declaration().is_some_and(|it| it.get_kind() == EntityKind::UnionDecl);
            let own = classes(it).into_iter().map(fields).find(|own| !own.is_empty()).unwrap_or_default();
            for field in
                own.into_iter().filter(|field| !field.is_bit_field()).take(if is_union { 1 } else { usize::MAX })
            {
                let Some((inner, bits)) = field.get_type().zip(field.get_offset_of_field().ok()) else { continue };
                let name = field.get_name().filter(|name| !name.contains(' ')).map(|name| format!(".{name}"));
                leaves(inner, suffix.clone() + &name.unwrap_or_default(), offset + bits / 8, found);
            }
            return;
        }
        _ => return,
    };
    found.push(Leaf { suffix, kind, offset, bytes });
}

/// Has libclang work out constant expressions, at the end of the file.
fn evaluate(index: &Index, unit: &Unit, flat: &Flat, expressions: &[String]) -> Advised<HashMap<String, usize>> {
    let mut appended = String::new();
    for (number, expression) in expressions.iter().enumerate() {
        _ = writeln!(appended, "const long advise_answer_{number} = (long)({expression});");
    }
    let parsed = parse(index, unit, flat, &appended)?;
    let answers = parsed.get_entity().get_children().into_iter().filter_map(|it| {
        let number: usize = it.get_name()?.strip_prefix("advise_answer_")?.parse().ok()?;
        let EvaluationResult::SignedInteger(value) = it.evaluate()? else { return None };
        Some((expressions[number].clone(), value as usize))
    });
    Ok(answers.collect())
}

fn spelling(it: Type) -> String {
    it.get_display_name().replace("(anonymous namespace)::", "")
}

pub fn read(index: &Index, unit: &Unit, flat: &Flat, record: Type) -> Advised<NativeRecord> {
    let (name, classes) = (spelling(record), classes(record));
    let (bytes, align) = (record.get_sizeof().unwrap_or(0), record.get_alignof().unwrap_or(1));
    let declaration = record.get_declaration().filter(|it| span_of(it.get_template().unwrap_or(*it)).is_some());
    let Some(declaration) = declaration.filter(|it| it.get_kind() != EntityKind::UnionDecl) else {
        return refusal(format!("`{name}` is a union, or is defined in a system header; name a struct of your own"));
    };
    let base_offset = |class: Type| format!("(long)({}*)({name}*)4096 - 4096", spelling(class));
    let is_trivial =
        |field: Entity| format!("__has_trivial_destructor(decltype({name}::{}))", field.get_name().unwrap_or_default());
    let is_copyable = format!("__is_trivially_copyable({name})");
    let mut questions =
        Vec::from_iter(classes[1..].iter().map(|&class| base_offset(class)).chain([is_copyable.clone()]));
    questions.extend(classes.iter().flat_map(|&class| fields(class)).map(is_trivial));
    let answers = if unit.language == Language::C { HashMap::new() } else { evaluate(index, unit, flat, &questions)? };
    let says = |question: &String, otherwise: bool| answers.get(question).map_or(otherwise, |&answer| answer != 0);

    let (mut members, mut is_packed) = (Vec::new(), false);
    for (number, &class) in classes.iter().enumerate() {
        let Some(start) = answers.get(&base_offset(class)).copied().or((number == 0).then_some(0)) else { continue };
        let own = fields(class);
        for run in own.chunk_by(|a, b| a.is_bit_field() && b.is_bit_field()) {
            let Some(mut member) = member_of(run, start, flat) else { continue };
            let field_type = run[0].get_type().filter(|it| !is_reference(*it));
            member.can_move =
                field_type.is_some_and(|it| says(&is_trivial(run[0]), it.is_pod() || member.shared.is_some()));
            let actual = member.align.min(align).min(1 << (member.offset | 1 << 30).trailing_zeros());
            is_packed |= std::mem::replace(&mut member.align, actual) != actual && member.shared.is_none();
            member.numbers.retain(|_| member.can_move);
            members.push(member);
        }
    }
    members.sort_by_key(|member| member.offset);
    // A compiler may read and write the padding after bit-fields with them.
    let ends = Vec::from_iter(members.iter().skip(1).map(|next| next.offset).chain([bytes]));
    for (member, end) in
        members.iter_mut().zip(ends).filter(|(it, _)| it.shared.as_ref().is_some_and(|it| it.is_bit_fields))
    {
        member.bytes = member
            .bytes
            .next_multiple_of(member.align)
            .max(member.bytes.next_power_of_two().min(8))
            .min(end - member.offset);
    }
    if !(1..=MAX_MEMBERS).contains(&members.len()) || bytes > MAX_RECORD_BYTES {
        return refusal(format!(
            "`{name}` has {} fields and {bytes} bytes; a record may have 1 to {MAX_MEMBERS} and 64 KiB",
            members.len()
        ));
    }
    let shape = RecordShape { name: name.clone(), bytes, align, members };
    // An instantiation's base classes cannot be listed, so a long hole may be one.
    let is_known = shape.holes().iter().all(|hole| hole.len() < align && hole.start > 0)
        && shape.members.iter().all(|it| it.can_move);
    let is_plain = is_known && (unit.language == Language::C || says(&is_copyable, record.is_pod()));
    let declared = declaration.get_template().unwrap_or(declaration).get_children();
    let is_fixed = |field: &Entity| field.get_type().is_some_and(|it| it.is_const_qualified());
    let has_own_assignment =
        declared.iter().any(|it| it.get_name().as_deref() == Some("operator=") || it.is_move_constructor())
            || fields(record).iter().any(is_fixed);
    let starts_at_its_bases = classes[1..].iter().all(|&class| !says(&base_offset(class), true));
    let has_code = |it: &Entity| {
        it.get_definition().is_none_or(|it| {
            it.get_children().pop().is_some_and(|body| body.is_statement() && !body.get_children().is_empty())
                || it.get_kind() == EntityKind::Constructor
        })
    };
    let is_special = |it: &Entity| {
        it.get_kind() == EntityKind::Destructor
            || it.is_copy_constructor()
            || it.is_move_constructor()
            || it.get_name().as_deref() == Some("operator=")
    };
    let is_vtable = |hole: &std::ops::Range<usize>| hole.start == 0 && hole.len() <= align.max(size_of::<usize>());
    let obstacle = match () {
        _ if declared
            .iter()
            .any(|it| is_special(it) && !it.get_definition().unwrap_or(*it).is_defaulted() && has_code(it)) =>
        {
            Some("it stores fields, and so would not run the record's own destructor, copy constructor or assignment")
        }
        _ if shape.holes().iter().any(|hole| hole.len() >= align && !is_vtable(hole)) => {
            Some("the fields of a virtual base class, or of a template's base class, cannot be listed")
        }
        _ => None,
    };
    Ok(NativeRecord { obstacle, shape, is_plain, has_own_assignment, is_packed, starts_at_its_bases })
}

/// One field, or a run of bit-fields, of a class that lies `start` bytes into the record.
fn member_of(run: &[Entity], start: usize, flat: &Flat) -> Option<Member> {
    let (first, last, field_type) = (run[0], run[run.len() - 1], run[0].get_type()?);
    let names = Vec::from_iter(run.iter().flat_map(|&field| named_fields(field)).filter_map(|field| field.get_name()));
    let offset = start + first.get_offset_of_field().ok()? / 8;
    let end = match last.get_bit_field_width() {
        Some(width) => start + (last.get_offset_of_field().ok()? + width).div_ceil(8),
        None => offset + field_type.get_sizeof().ok()?,
    };
    let bit_field = |field: &Entity| {
        let (name, width) = (field.get_name().unwrap_or_default(), field.get_bit_field_width().unwrap_or(0));
        field.get_type().map(|it| format!("{} {name} : {width};", spelling(it.get_canonical_type())))
    };
    let shared = match (first.is_bit_field(), named_fields(first) == [first]) {
        (true, _) => Some(Shared {
            declaration: Vec::from_iter(run.iter().filter_map(bit_field)).join(" "),
            is_bit_fields: true,
            class_offset: start,
        }),
        (false, true) => None,
        (false, false) => Some(Shared {
            declaration: flat.text[span_of(field_type.get_declaration()?)?].to_owned() + ";",
            is_bit_fields: false,
            class_offset: start,
        }),
    };
    let (mut found, mut numbers) = (Vec::new(), Vec::new());
    if first.is_bit_field() {
        Numbers::push(&mut numbers, NumberKind::Integers, offset..end);
    } else {
        leaves(field_type, String::new(), offset, &mut found);
    }
    found.iter().for_each(|leaf| Numbers::push(&mut numbers, leaf.kind, leaf.offset..leaf.offset + leaf.bytes));
    let is_one_step = |leaf: &Leaf| {
        leaf.suffix.matches(['.', '[']).count() == 1 && leaf.bytes * found.len() == end - offset && leaf.bytes >= 4
    };
    let is_simd = matches!(
        field_type.get_canonical_type().get_kind(),
        TypeKind::Vector | TypeKind::ExtVector | TypeKind::Complex
    );
    let is_vector =
        shared.is_none() && !is_simd && (2..=MAX_PARTS).contains(&found.len()) && found.iter().all(is_one_step);
    let parts = if is_vector { found.into_iter().map(|leaf| leaf.suffix).collect() } else { Vec::new() };
    let type_name = shared
        .as_ref()
        .map_or(spelling(field_type), |it| if it.is_bit_fields { "bit-fields" } else { "anonymous" }.into());
    let (name, align) = (names.join("+"), field_type.get_alignof().ok()?);
    (end > offset && !names.is_empty()).then_some(Member {
        name,
        type_name,
        offset,
        bytes: end - offset,
        align,
        can_move: true,
        parts,
        numbers,
        shared,
    })
}
