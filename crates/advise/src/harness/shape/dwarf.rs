//! Reads a type out of a library's DWARF debug information.

use std::collections::HashMap;
use std::ops::Range;

use gimli::{AttributeValue, DwAt, EndianSlice, RunTimeEndian, UnitOffset, constants as dw};
use object::{Object, ObjectSection};

use super::Word;
use crate::harness::error::{HarnessError, Result};

/// The generated struct whose members are one byte and then the record.
pub const PROBE: &str = "StridelabProbe";

#[derive(Clone, Debug)]
pub struct Type {
    pub name: String,
    pub bytes: usize,
    pub align: usize,
    pub kind: Kind,
    /// It has a destructor of its own, or is one of Rust's heap types.
    pub cleans_up: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Scalar(Word),
    /// A number that no column type matches, such as a `long double`, and how many of its bytes hold the value.
    Wide(usize),
    Array(Box<Type>, usize),
    Struct(Vec<Member>),
    Union(Vec<Member>),
    /// A Rust enum with data.
    Enum(Option<Range<usize>>, Vec<Variant>),
    /// It cannot be taken apart, for this reason.
    Refused(&'static str),
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for a base class, and for an anonymous struct or union.
    pub name: String,
    pub offset: usize,
    /// Of a bit-field, counted from the start of the struct.
    pub bits: Option<Range<usize>>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Variant {
    /// `None` for the variant that every other value of the tag stands for.
    pub tag: Option<u64>,
    pub member: Member,
}

type Slice<'a> = EndianSlice<'a, RunTimeEndian>;
type Entry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

/// Where an entry is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    unit: usize,
    offset: UnitOffset,
}

struct Reader<'a> {
    dwarf: gimli::Dwarf<Slice<'a>>,
    units: Vec<gimli::Unit<Slice<'a>>>,
    /// The outermost namespace of each type that has one.
    namespaces: HashMap<Place, String>,
}

/// The type of the probe's record, with the alignment that the compiler gave it.
pub fn read_record(library: &[u8]) -> Result<Type> {
    let file = object::File::parse(library)?;
    let endian = if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let dwarf = gimli::Dwarf::load(|id| {
        let data = file.section_by_name(id.name()).map(|section| section.data()).transpose()?;
        Ok::<_, object::Error>(EndianSlice::new(data.unwrap_or_default(), endian))
    })?;
    let units = dwarf.units().map(|header| dwarf.unit(header?)).collect::<gimli::Result<_>>()?;
    let mut reader = Reader { dwarf, units, namespaces: HashMap::new() };
    let missing = || HarnessError::NoDwarf;
    let probe = reader.find_probe()?.ok_or_else(missing)?;
    let Kind::Struct(members) = reader.read_type(probe)?.kind else { return Err(missing()) };
    let record = members.into_iter().find(|member| member.name == "record").ok_or_else(missing)?;
    Ok(Type { align: record.offset, ..record.ty })
}

fn number(entry: &Entry, name: DwAt) -> Option<usize> {
    Some(entry.attr_value(name)?.udata_value()? as usize)
}

impl<'a> Reader<'a> {
    /// Notes the namespaces on the way.
    fn find_probe(&mut self) -> Result<Option<Place>> {
        let mut probe = None;
        for unit in 0..self.units.len() {
            let (mut entries, mut namespace) = (self.units[unit].entries(), String::new());
            while let Some(entry) = entries.next_dfs()? {
                let place = Place { unit, offset: entry.offset() };
                if entry.depth() == 1 {
                    let is_namespace = entry.tag() == dw::DW_TAG_namespace;
                    namespace = if is_namespace { self.name(place, entry)? } else { String::new() };
                }
                if matches!(entry.tag(), dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_typedef) {
                    if self.name(place, entry)? == PROBE && entry.attr(dw::DW_AT_byte_size).is_some() {
                        probe = Some(place);
                    }
                    if entry.depth() > 1 && !namespace.is_empty() {
                        self.namespaces.insert(place, namespace.clone());
                    }
                }
            }
        }
        Ok(probe)
    }

    fn name(&self, place: Place, entry: &Entry<'a>) -> Result<String> {
        let Some(value) = entry.attr_value(dw::DW_AT_name) else { return Ok(String::new()) };
        Ok(self.dwarf.attr_string(&self.units[place.unit], value)?.to_string_lossy().into_owned())
    }

    fn follow(&self, place: Place, entry: &Entry<'a>, name: DwAt) -> Option<Place> {
        match entry.attr_value(name)? {
            AttributeValue::UnitRef(offset) => Some(Place { offset, ..place }),
            AttributeValue::DebugInfoRef(offset) => (self.units.iter().enumerate())
                .find_map(|(unit, found)| Some(Place { unit, offset: offset.to_unit_offset(&found.header)? })),
            _ => None,
        }
    }

    fn children(&self, place: Place) -> Result<Vec<(Place, Entry<'a>)>> {
        let mut tree = self.units[place.unit].entries_tree(Some(place.offset))?;
        let (mut nodes, mut children) = (tree.root()?.children(), Vec::new());
        while let Some(node) = nodes.next()? {
            children.push((Place { offset: node.entry().offset(), ..place }, node.entry().clone()));
        }
        Ok(children)
    }

    fn type_of(&self, place: Place, entry: &Entry<'a>) -> Result<Type> {
        let missing = || HarnessError::Unreadable("a member has no type".into());
        self.read_type(self.follow(place, entry, dw::DW_AT_type).ok_or_else(missing)?)
    }

    fn read_type(&self, place: Place) -> Result<Type> {
        let entry = &self.units[place.unit].entry(place.offset)?;
        let namespace = self.namespaces.get(&place).map_or("", |namespace| namespace);
        let name = if namespace == "std" { "std::" } else { "" }.to_owned() + &self.name(place, entry)?;
        let stated_bytes = number(entry, dw::DW_AT_byte_size);
        let plain =
            |bytes: usize, kind| Type { name: name.clone(), bytes, align: bytes.max(1), kind, cleans_up: false };
        let mut found = match entry.tag() {
            dw::DW_TAG_base_type => {
                let bytes = stated_bytes.unwrap_or(0);
                let ty = plain(bytes, number_kind(entry, &name, bytes));
                Type { align: if name.contains("complex") { bytes / 2 } else { ty.align }, ..ty }
            }
            dw::DW_TAG_enumeration_type => {
                let bytes = stated_bytes.unwrap_or(size_of::<std::ffi::c_int>());
                plain(bytes, Word::unsigned(bytes).map_or(Kind::Wide(bytes), Kind::Scalar))
            }
            dw::DW_TAG_pointer_type
            | dw::DW_TAG_reference_type
            | dw::DW_TAG_rvalue_reference_type
            | dw::DW_TAG_unspecified_type => {
                let cleans_up = name.starts_with("alloc::");
                let name = if name.is_empty() { self.pointer_name(place, entry)? } else { name.clone() };
                Type { name, cleans_up, ..plain(size_of::<usize>(), Kind::Scalar(Word::Pointer)) }
            }
            dw::DW_TAG_ptr_to_member_type => {
                let target = self.follow(place, entry, dw::DW_AT_type).map(|it| self.units[it.unit].entry(it.offset));
                let is_method = target.transpose()?.is_some_and(|target| target.tag() == dw::DW_TAG_subroutine_type);
                let bytes = size_of::<usize>() << usize::from(is_method);
                Type { name: "member pointer".into(), align: size_of::<usize>(), ..plain(bytes, Kind::Wide(bytes)) }
            }
            dw::DW_TAG_array_type => self.read_array(place, entry)?,
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => {
                let ty = self.read_struct(place, entry, name.clone())?;
                Type { cleans_up: ty.cleans_up || matches!(namespace, "alloc" | "hashbrown"), ..ty }
            }
            dw::DW_TAG_typedef => Type { name: name.clone(), ..self.type_of(place, entry)? },
            // `const`, `volatile` and the like.
            _ => self.type_of(place, entry)?,
        };
        found.align = found.align.max(number(entry, dw::DW_AT_alignment).unwrap_or(1));
        Ok(found)
    }

    /// The target is only named and not read, since it may be the record itself.
    fn pointer_name(&self, mut place: Place, entry: &Entry<'a>) -> Result<String> {
        let mut entry = entry.clone();
        while let Some(target) = self.follow(place, &entry, dw::DW_AT_type) {
            (place, entry) = (target, self.units[target.unit].entry(target.offset)?);
            match self.name(place, &entry)? {
                name if !name.is_empty() => return Ok(name + "*"),
                _ if matches!(entry.tag(), dw::DW_TAG_const_type | dw::DW_TAG_volatile_type) => {}
                _ => break,
            }
        }
        Ok("pointer".into())
    }

    fn read_array(&self, place: Place, entry: &Entry<'a>) -> Result<Type> {
        let mut ty = self.type_of(place, entry)?;
        let (element, mut dimensions) = (ty.name.clone(), String::new());
        for (_, range) in self.children(place)?.iter().rev() {
            let past_the_last = || Some(number(range, dw::DW_AT_upper_bound)?.wrapping_add(1));
            let len = number(range, dw::DW_AT_count).or_else(past_the_last).unwrap_or(0);
            dimensions = format!("[{len}]{dimensions}");
            let (name, bytes, align) = (element.clone() + &dimensions, ty.bytes * len, ty.align);
            ty = Type { name, bytes, align, kind: Kind::Array(Box::new(ty), len), cleans_up: false };
        }
        // A vector of three takes the room of four.
        ty.bytes = number(entry, dw::DW_AT_byte_size).unwrap_or(ty.bytes);
        if entry.attr(dw::DW_AT_GNU_vector).is_some() {
            ty.align = ty.bytes;
        }
        Ok(ty)
    }

    fn read_struct(&self, place: Place, entry: &Entry<'a>, name: String) -> Result<Type> {
        let refused = |name, reason| Type { name, bytes: 0, align: 1, kind: Kind::Refused(reason), cleans_up: false };
        let Some(bytes) = number(entry, dw::DW_AT_byte_size) else {
            return Ok(refused(name, "is not described in the debug information"));
        };
        let (mut members, mut variants, mut cleans_up) = (Vec::new(), None, false);
        for (place, child) in &self.children(place)? {
            let is_static = child.attr(dw::DW_AT_declaration).is_some() || child.attr(dw::DW_AT_external).is_some();
            match child.tag() {
                dw::DW_TAG_inheritance if child.attr(dw::DW_AT_virtuality).is_some() => {
                    return Ok(refused(name, "has a virtual base class, whose place is known only at run time"));
                }
                dw::DW_TAG_member | dw::DW_TAG_inheritance if !is_static => {
                    members.push(self.read_member(*place, child)?)
                }
                dw::DW_TAG_variant_part => variants = Some(self.read_variants(*place, child)?),
                dw::DW_TAG_subprogram => {
                    let is_implicit = [dw::DW_AT_artificial, dw::DW_AT_defaulted].map(|it| child.attr(it).is_some());
                    cleans_up |= self.name(*place, child)?.starts_with('~') && is_implicit == [false; 2];
                }
                _ => {}
            }
        }
        members.sort_by_key(|member| (member.offset, member.bits.as_ref().map(|bits| bits.start)));
        let align = members.iter().map(|member| member.ty.align).max().unwrap_or(1);
        let is_union = entry.tag() == dw::DW_TAG_union_type;
        let kind = variants.unwrap_or(if is_union { Kind::Union(members) } else { Kind::Struct(members) });
        Ok(Type { name, bytes, align, kind, cleans_up })
    }

    fn read_member(&self, place: Place, entry: &Entry<'a>) -> Result<Member> {
        let mut ty = self.type_of(place, entry)?;
        ty.align = ty.align.max(number(entry, dw::DW_AT_alignment).unwrap_or(1));
        let offset = number(entry, dw::DW_AT_data_member_location).unwrap_or(0);
        let bits = number(entry, dw::DW_AT_bit_size).map(|width| {
            // Before DWARF 5, bits were counted down from the top of the word that holds them.
            let from_top = entry.attr_value(dw::DW_AT_bit_offset).and_then(|value| match value {
                AttributeValue::Sdata(negative) => Some(negative as isize),
                _ => Some(value.udata_value()? as isize),
            });
            let top = 8 * (offset + number(entry, dw::DW_AT_byte_size).unwrap_or(ty.bytes));
            let old_style = from_top.map(|from_top| top.wrapping_sub_signed(from_top).wrapping_sub(width));
            let first = number(entry, dw::DW_AT_data_bit_offset).or(old_style).unwrap_or(8 * offset);
            first..first + width
        });
        let offset = bits.as_ref().map_or(offset, |bits| bits.start / 8);
        let name = self.name(place, entry)?;
        Ok(Member { name: if name.starts_with("_vptr") { "vptr".into() } else { name }, offset, bits, ty })
    }

    fn read_variants(&self, place: Place, entry: &Entry<'a>) -> Result<Kind> {
        let tag = self.follow(place, entry, dw::DW_AT_discr);
        let tag = tag.map(|tag| self.read_member(tag, &self.units[tag.unit].entry(tag.offset)?)).transpose()?;
        let mut variants = Vec::new();
        for (place, variant) in self.children(place)?.iter().filter(|(_, child)| child.tag() == dw::DW_TAG_variant) {
            let value = variant.attr_value(dw::DW_AT_discr_value);
            let tag = value.and_then(|value| value.udata_value().or(value.sdata_value().map(|tag| tag as u64)));
            for (place, member) in &self.children(*place)? {
                variants.push(Variant { tag, member: self.read_member(*place, member)? });
            }
        }
        Ok(Kind::Enum(tag.map(|tag| tag.offset..tag.offset + tag.ty.bytes), variants))
    }
}

fn number_kind(entry: &Entry, name: &str, bytes: usize) -> Kind {
    let encoding = entry.attr_value(dw::DW_AT_encoding);
    let is = |wanted| encoding == Some(AttributeValue::Encoding(wanted));
    match Word::unsigned(bytes) {
        _ if is(dw::DW_ATE_float) && bytes == 4 => Kind::Scalar(Word::F32),
        _ if is(dw::DW_ATE_float) && bytes == 8 => Kind::Scalar(Word::F64),
        Some(_) if is(dw::DW_ATE_signed) => Kind::Scalar(Word::Signed(bytes)),
        Some(word) => Kind::Scalar(word),
        None if name == "long double" && cfg!(target_arch = "x86_64") => Kind::Wide(10),
        None => Kind::Wide(bytes),
    }
}
