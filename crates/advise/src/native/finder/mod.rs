//! Walks a flat file's syntax tree, and lists its sites.
//!
//! A template is rewritten once, as text. Where a type depends on its arguments, a member that has a field's name counts
//! as a site, and the probe run tells whether it ever is one.

mod copies;
mod loops;
mod text;

use std::collections::HashSet;

use clang::{Entity, EntityKind as Kind};

use super::sites::{Findings, Form, Function, Site, SourceRange};
use super::syntax::{
    Holding, Parsed, bare, full_name, is_dependent, is_function, may_be_in_the_array, span_of, trailing_word, type_of,
};
use crate::backend::Remark;
use crate::subject::Language;

struct Finder<'a, 'u> {
    file: &'a Parsed<'a, 'u>,
    visited: HashSet<(SourceRange, Kind)>,
    /// Where each expression starts whose address is taken.
    addressed: HashSet<usize>,
    /// The variable of each stepped loop that we are in, and its site.
    stepped: Vec<(Entity<'u>, usize)>,
    found: Findings,
}

/// Where in the code the walk is.
#[derive(Clone, Copy, Default)]
struct Context {
    function: Option<usize>,
    is_in_initialiser: bool,
}

pub fn find(file: &Parsed) -> Findings {
    let declaration = file.record_type.and_then(|it| it.get_declaration());
    let definition = declaration.and_then(|it| it.get_template().unwrap_or(it).get_definition());
    let record_end = definition
        .and_then(|it| Some((file.flat.text[..span_of(it)?.end].rfind('}')?, it.get_name().unwrap_or_default())));
    let found = Findings { record_end, ..Findings::default() };
    let mut finder = Finder { file, visited: HashSet::new(), addressed: HashSet::new(), stepped: Vec::new(), found };
    finder.visit_all(file.root.get_children(), Context::default());
    finder.found
}

impl<'u> Finder<'_, 'u> {
    /// A call of `operator->` spans the arrow too, which is left out here.
    fn span_of_record(&self, record: Entity) -> Option<SourceRange> {
        span_of(record).map(|span| span.start..span.start + self.file.text(record).trim_end_matches("->").len())
    }

    fn remark(&self, offset: usize, text: &str) -> Remark {
        Remark { line: self.file.flat.line_at(offset), text: text.into() }
    }

    fn add(&mut self, form: Form, span: SourceRange, record: Option<Entity>, context: Context) {
        let (line, function) = (self.file.flat.line_at(span.start), context.function.unwrap_or(0));
        let record_span = record.and_then(|it| self.span_of_record(it));
        let record_text = record.map_or("", |it| self.file.text(it)).to_owned();
        self.found.sites.push(Site { number: 0, form, span, line, function, record: record_span, record_text });
    }

    fn visit_all(&mut self, entities: impl IntoIterator<Item = Entity<'u>>, context: Context) {
        entities.into_iter().for_each(|entity| self.visit(entity, context));
    }

    fn visit(&mut self, entity: Entity<'u>, context: Context) {
        let Some(span) = span_of(entity).filter(|span| self.file.flat.text.get(span.clone()).is_some()) else { return };
        let (kind, mut children) = (entity.get_kind(), entity.get_children());
        let is_implicit = matches!(kind, Kind::UnexposedExpr | Kind::CallExpr);
        if !is_implicit && !self.visited.insert((span.clone(), kind)) || kind == Kind::UnaryExpr {
            return;
        }
        match kind {
            _ if is_function(entity) => return self.visit_function(entity, children, context),
            Kind::LambdaExpr if context.function.is_none() => return self.visit_function(entity, children, context),
            Kind::LambdaExpr => {
                children.retain(|child| !child.is_expression());
                let outer = std::mem::take(&mut self.stepped);
                self.visit_all(children, context);
                return self.stepped = outer;
            }
            _ if context.function.is_none() || self.file.record_type.is_none() => {}
            Kind::MemberRefExpr | Kind::ArraySubscriptExpr if self.is_operand_of_decltype(&span) => return,
            Kind::MemberRefExpr => children = self.field_use(entity, span, context).unwrap_or(children),
            Kind::ArraySubscriptExpr => children = self.subscript(entity, span, &children, context).unwrap_or(children),
            Kind::CallExpr => self.call(entity, span, &children, context),
            Kind::UnexposedExpr if self.file.language == Language::C && self.file.is_record(entity) => {
                children.iter().for_each(|&it| self.load(it, context))
            }
            Kind::UnaryOperator if self.next_token(span.start, "&").is_some() => {
                self.addressed.extend(children.iter().filter_map(|&it| span_of(bare(it))).map(|it| it.start))
            }
            Kind::BinaryOperator => self.binary(span, &children, context),
            Kind::ForRangeStmt => return self.range_for(&children, context),
            Kind::ForStmt => return self.plain_for(span, children, context),
            Kind::DeclRefExpr => self.variable(entity, span),
            Kind::UnexposedDecl => self.note_binding(entity, span.start),
            Kind::CStyleCastExpr | Kind::ReinterpretCastExpr => {
                let from_records = children
                    .last()
                    .is_some_and(|&it| matches!(self.file.holds(bare(it)), Some(Holding::Pointer | Holding::Array)));
                if from_records && self.file.holds(entity).is_none() {
                    self.found
                        .suspects
                        .push(self.remark(span.start, "it casts a pointer to a record into another type"));
                }
            }
            _ => {}
        }
        self.visit_all(children, context);
    }

    fn visit_function(&mut self, function: Entity<'u>, children: Vec<Entity<'u>>, outer: Context) {
        let body = children.iter().rfind(|it| it.get_kind() == Kind::CompoundStmt).and_then(|&it| span_of(it));
        let context = body.map_or(outer, |body| {
            let lines = self.file.flat.line_at(span_of(function).map_or(body.start, |it| it.start))
                ..self.file.flat.line_at(body.end - 1);
            self.found.functions.push(Function { name: full_name(function), body, lines });
            Context { function: Some(self.found.functions.len() - 1), ..Context::default() }
        });
        for child in children {
            // A default argument is compiled where the function is called.
            let function = context.function.filter(|_| child.get_kind() != Kind::ParmDecl);
            self.visit(child, Context { function, is_in_initialiser: child.is_expression() });
        }
    }

    /// The member that this expression names in a record, and what yields that record.
    fn member_named(&self, access: Entity<'u>, context: Context) -> Option<(usize, Option<Entity<'u>>)> {
        let (span, name) = (span_of(access)?, trailing_word(self.file.text(access)));
        let member =
            self.file.field_of(access).filter(|_| access.get_reference().is_some() || !self.is_called(&span))?;
        let base = access
            .get_children()
            .into_iter()
            .find(Entity::is_expression)
            .filter(|&it| self.span_of_record(it).is_some_and(|it| it.len() + name.len() < span.len()));
        let is_reachable = match base {
            Some(base) => {
                self.last_token(span.end - name.len(), "->").is_some() || may_be_in_the_array(base, self.file.language)
            }
            // An initialiser runs before the record has moved.
            None => !context.is_in_initialiser,
        };
        self.file
            .record
            .shape
            .members
            .iter()
            .position(|it| is_reachable && std::ptr::eq(it, member))
            .map(|member| (member, base))
    }

    /// Returns what is left to visit.
    fn field_use(&mut self, access: Entity<'u>, span: SourceRange, context: Context) -> Option<Vec<Entity<'u>>> {
        let is_pointed_at = self.addressed.contains(&span.start);
        let (members, suffix) =
            (&self.file.record.shape.members, format!(".{}", trailing_word(self.file.text(access))));
        let outer = access.get_children().first().and_then(|&inner| self.member_named(bare(inner), context));
        let part = outer.and_then(|(member, _)| members[member].parts.iter().position(|part| *part == suffix));
        let (member, base) = outer.filter(|_| part.is_some()).or_else(|| self.member_named(access, context))?;
        if let Some(shared) = &members[member].shared {
            let is_pointer = self.last_token(span.end + 1 - suffix.len(), "->").is_some();
            let span = base.and_then(|it| self.span_of_record(it)).unwrap_or(span.start..span.start);
            self.add(Form::Shared { member, is_pointer, class_offset: shared.class_offset }, span, base, context);
        } else {
            self.add(Form::Field { member, part, is_pointed_at }, span, base, context);
        }
        Some(Vec::from_iter(base))
    }

    fn subscript(
        &mut self,
        whole: Entity<'u>,
        span: SourceRange,
        children: &[Entity<'u>],
        context: Context,
    ) -> Option<Vec<Entity<'u>>> {
        let (&array, &index) = children.first().zip(children.last())?;
        let bracket = self.next_token(span_of(array)?.end, "[")?;
        if self.last_token(span.end, "]").is_none() || type_of(array)?.is_integer() {
            return None;
        }
        let is_short_array = |&(member, _): &(usize, _)| {
            self.file.record.shape.members[member].parts.first().is_some_and(|it| it == "[0]")
        };
        if let Some((member, base)) = self
            .member_named(bare(array), context)
            .filter(is_short_array)
            .filter(|_| !self.addressed.contains(&span.start))
        {
            self.add(Form::Element { member, bracket }, span, base, context);
            return Some(base.into_iter().chain([index]).collect());
        }
        if self.file.is_record(whole) || is_dependent(whole) && self.is_used_as_a_record(&span) {
            self.add(Form::Subscript { bracket }, span, None, context);
        }
        None
    }
}
