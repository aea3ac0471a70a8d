//! Copies of whole records, and calls that make them.

use clang::{Entity, EntityKind as Kind, TypeKind};

use super::{Context, Finder};
use crate::native::sites::{Detour, Form, SourceRange};
use crate::native::syntax::{Holding, bare, may_be_in_the_array, span_of, trailing_word, type_of};
use crate::subject::Language;

const LIBRARY: [&str; 9] = ["memcpy", "memmove", "memset", "memcmp", "qsort", "fwrite", "fread", "realloc", "free"];
const ADD_ONE: [&str; 2] = ["push_back", "emplace_back"];
const REALLOCATE: [&str; 7] = ["insert", "emplace", "resize", "reserve", "assign", "shrink_to_fit", "operator="];

impl<'u> Finder<'_, 'u> {
    pub(super) fn load(&mut self, source: Entity, context: Context) {
        if let Some(span) = span_of(source).filter(|_| {
            self.file.record.is_plain
                && self.file.is_record(bare(source))
                && may_be_in_the_array(source, self.file.language)
        }) && bare(source).get_kind() != Kind::ConditionalOperator
            && self.visited.insert((span.clone(), Kind::NotImplemented))
        {
            self.add(Form::Load, span, Some(source), context);
        }
    }

    fn store(&mut self, target: Entity, end: usize, context: Context) -> Option<()> {
        let span = span_of(target)?;
        let equals = self.equals_sign_after(&span)?;
        (self.file.record.is_plain && self.file.is_record(target) && may_be_in_the_array(target, self.file.language))
            .then(|| self.add(Form::Store { equals, end }, span, Some(target), context))
    }

    pub(super) fn binary(&mut self, span: SourceRange, children: &[Entity], context: Context) {
        let Some((&left, left_span)) = children.first().and_then(|left| Some((left, span_of(*left)?))) else { return };
        if self.file.language == Language::C {
            self.store(left, span.end, context);
        } else if (self.file.is_record(left) || self.file.holds(left).is_some())
            && self.is_left_of_member_pointer(&left_span)
        {
            self.found.suspects.push(self.remark(span.start, "it uses a pointer to a member; name the field instead"));
        }
    }

    pub(super) fn call(&mut self, call: Entity<'u>, span: SourceRange, children: &[Entity<'u>], context: Context) {
        let (callee, arguments) = (call.get_reference(), call.get_arguments().unwrap_or_default());
        let name = callee
            .and_then(|it| it.get_name())
            .unwrap_or_else(|| children.first().map_or("", |&it| trailing_word(self.file.text(it))).into());
        let is_copy = callee.is_some_and(|it| it.is_copy_constructor() || it.is_move_constructor());
        if !is_copy && !self.visited.insert((span.clone(), Kind::CallExpr)) {
            return;
        }
        let is_records = |&argument: &Entity| {
            let uncast = Some(bare(argument))
                .filter(|it| it.get_kind() == Kind::CStyleCastExpr)
                .and_then(|it| it.get_children().pop());
            matches!(self.file.holds(bare(uncast.unwrap_or(argument))), Some(Holding::Pointer | Holding::Array))
        };
        match (&*name, &arguments[..]) {
            (_, &[source]) if is_copy && self.file.is_record(call) => self.load(source, context),
            ("operator[]", &[array, index]) if self.file.is_record(call) => {
                _ = self.subscript(call, span, &[array, index], context)
            }
            ("operator=", &[target, source]) if self.file.is_record(target) => {
                self.store(target, span.end, context);
                self.load(source, context);
            }
            ("operator=", &[target, _]) if self.file.holds(target) == Some(Holding::Vector) => self.room(target, false),
            (name, _) if ADD_ONE.contains(&name) || REALLOCATE.contains(&name) => {
                let object =
                    children.first().and_then(|method| method.get_children().into_iter().find(Entity::is_expression));
                object.into_iter().for_each(|object| self.room(object, ADD_ONE.contains(&name)));
            }
            (name, _)
                if callee.is_some_and(|it| it.is_in_system_header() || it.get_definition().is_none())
                    && arguments.iter().any(is_records) =>
            {
                let Some((&name, span)) =
                    LIBRARY.iter().find(|&&known| known == name).zip(children.first().and_then(|&it| span_of(it)))
                else {
                    return;
                };
                if !name.starts_with("mem") && name != "free" {
                    self.found.caveats.push(self.remark(span.start, "this call runs on your array in every layout"));
                }
                self.found
                    .detours
                    .push(Detour::Library { span, name: if name == "memcpy" { "memmove" } else { name } });
            }
            _ => {}
        }
    }

    fn room(&mut self, object: Entity, adds_one: bool) {
        let Some((span, own_type)) = span_of(object).zip(type_of(object)) else {
            return;
        };
        let pointee = own_type.get_pointee_type().filter(|_| own_type.get_kind() == TypeKind::Pointer);
        if self.file.holding(pointee.unwrap_or(own_type)) == Some(Holding::Vector)
            && self.last_token(span.end, "->").is_none()
        {
            self.found.detours.push(Detour::Room { span, is_pointer: pointee.is_some(), adds_one });
        }
    }
}
