//! The bits of a record that mean nothing, and so may differ between two equal records.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::dwarf::{Kind, Member, Type};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Padding {
    /// For each byte, the bits that can hold a value.
    mask: Vec<u8>,
    enums: Vec<EnumPadding>,
}

/// A Rust enum, whose padding depends on its variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct EnumPadding {
    bytes: Range<usize>,
    /// Within the enum.
    tag: Range<usize>,
    variants: Vec<(Option<u64>, Padding)>,
}

impl Padding {
    pub(super) fn of(ty: &Type) -> Self {
        let mut padding = Self { mask: vec![0; ty.bytes], enums: Vec::new() };
        padding.mark(ty, 0);
        padding
    }

    fn mark(&mut self, ty: &Type, offset: usize) {
        match &ty.kind {
            Kind::Wide(used) => self.mask[offset..][..*used].fill(!0),
            Kind::Array(element, len) => (0..*len).for_each(|index| self.mark(element, offset + index * element.bytes)),
            Kind::Struct(members) => members.iter().for_each(|member| self.mark_member(member, offset)),
            Kind::Union(members) => {
                // An enum in a union may not be there at all, so its tag cannot be trusted.
                let enums = self.enums.len();
                members.iter().for_each(|member| self.mark_member(member, offset));
                self.enums.truncate(enums);
            }
            Kind::Enum(tag, variants) => {
                let (bytes, tag) = (offset..offset + ty.bytes, tag.clone().unwrap_or_default());
                self.mask[bytes.clone()].fill(!0);
                let variants = variants.iter().map(|variant| {
                    let mut padding = Self { mask: vec![0; ty.bytes], enums: Vec::new() };
                    padding.mark_member(&variant.member, 0);
                    padding.mask[tag.clone()].fill(!0);
                    (variant.tag, padding)
                });
                self.enums.push(EnumPadding { variants: variants.collect(), bytes, tag });
            }
            Kind::Scalar(_) | Kind::Refused(_) => self.mask[offset..][..ty.bytes].fill(!0),
        }
    }

    fn mark_member(&mut self, member: &Member, start: usize) {
        match member.bits.clone() {
            Some(bits) => bits.for_each(|bit| self.mask[start + bit / 8] |= 1 << (bit % 8)),
            None => self.mark(&member.ty, start + member.offset),
        }
    }

    /// Sets the padding of one record to zero.
    pub fn clear(&self, record: &mut [u8]) {
        record.iter_mut().zip(&self.mask).for_each(|(byte, mask)| *byte &= mask);
        for EnumPadding { bytes, tag, variants } in &self.enums {
            let value = &mut record[bytes.clone()];
            let has_tag = |wanted: u64| value[tag.clone()].iter().zip(wanted.to_le_bytes()).all(|(&a, b)| a == b);
            let tagged = variants.iter().find(|(tag, _)| tag.is_some_and(has_tag));
            if let Some((_, padding)) = tagged.or_else(|| variants.iter().find(|(tag, _)| tag.is_none())) {
                padding.clear(value);
            }
        }
    }
}
