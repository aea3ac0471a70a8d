//! Walks a flat file's syntax tree, and lists its sites.
//!
//! A template is rewritten once, as text. Where a type depends on its arguments, a member that has a field's name counts
//! as a site, and the probe run tells whether it ever is one.

mod copies;
mod loops;

use std::collections::HashSet;

use clang::{Entity, EntityKind as Kind, Type, TypeKind};

use super::adoption::change_for;
use super::discovery::arrays_in_reach;
use super::flatten::Flat;
use super::parse::{Holding, bare, full_name, holding, is_reference, is_same_record, referent, span_of, type_of};
use super::record::{NativeRecord, classes, named_fields};
use super::sites::{Findings, Form, Function, Site, SourceRange};
use crate::backend::Remark;
use crate::subject::Language;

struct Finder<'a, 'u> {
    flat: &'a Flat,
    language: Language,
    record: &'a NativeRecord,
    /// `None` in a file that does not define it.
    record_type: Option<Type<'u>>,
    /// Where the record's fields are declared.
    declared: HashSet<usize>,
    lists_arrays: bool,
    visited: HashSet<(SourceRange, Kind)>,
    /// The variable of each stepped loop that we are in, and its site.
    stepped: Vec<(Entity<'u>, usize)>,
    found: Findings,
}

/// Where in the code the walk is.
#[derive(Clone, Copy, Default)]
struct Context {
    function: Option<usize>,
    is_in_loop: bool,
    is_in_initialiser: bool,
}

/// With `lists_arrays` it also fills in [`Function::arrays`], which takes a while.
pub fn find<'u>(
    root: Entity<'u>,
    flat: &Flat,
    language: Language,
    record: &NativeRecord,
    record_type: Option<Type<'u>>,
    lists_arrays: bool,
) -> Findings {
    let fields = record_type
        .into_iter()
        .flat_map(classes)
        .flat_map(|class| class.get_fields().unwrap_or_default())
        .flat_map(named_fields);
    let declared = fields.filter_map(declared_at).collect();
    let mut finder = Finder {
        flat,
        language,
        record,
        record_type,
        declared,
        lists_arrays,
        visited: HashSet::new(),
        stepped: Vec::new(),
        found: Findings::default(),
    };
    let definition = record_type
        .and_then(|it| it.get_declaration())
        .map(|it| it.get_template().unwrap_or(it))
        .and_then(|it| it.get_definition());
    finder.found.record_end =
        definition.and_then(|it| Some((flat.text[..span_of(it)?.end].rfind('}')?, it.get_name().unwrap_or_default())));
    finder.visit_all(root.get_children(), Context::default());
    finder.found
}

fn declared_at(field: Entity) -> Option<usize> {
    span_of(field).and(field.get_location()).map(|it| it.get_expansion_location().offset as usize)
}

fn is_dependent(entity: Entity) -> bool {
    type_of(entity)
        .is_none_or(|it| matches!(referent(it).get_kind(), TypeKind::Dependent | TypeKind::Unexposed | TypeKind::Auto))
}

fn trailing_word(text: &str) -> &str {
    text.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default()
}

impl<'a, 'u> Finder<'a, 'u> {
    fn text(&self, entity: Entity) -> &'a str {
        span_of(entity).and_then(|span| self.flat.text.get(span)).unwrap_or_default()
    }

    /// A call of `operator->` spans the arrow too, which is left out here.
    fn span_of_record(&self, record: Entity) -> Option<SourceRange> {
        span_of(record).map(|span| span.start..span.start + self.text(record).trim_end_matches("->").len())
    }

    fn before(&self, offset: usize) -> &'a str {
        self.flat.text[..offset].trim_end()
    }

    fn after(&self, offset: usize) -> &'a str {
        self.flat.text[offset..].trim_start()
    }

    fn is_record(&self, entity: Entity) -> bool {
        type_of(entity).zip(self.record_type).is_some_and(|(it, record)| is_same_record(referent(it), record))
    }

    fn holds(&self, entity: Entity) -> Option<Holding> {
        holding(entity.get_type()?, self.record_type?)
    }

    fn remark(&self, offset: usize, text: &str) -> Remark {
        Remark { line: self.flat.line_at(offset), text: text.into() }
    }

    fn add(&mut self, form: Form, span: SourceRange, record: Option<Entity>, context: Context) {
        let (line, function) = (self.flat.line_at(span.start), context.function.unwrap_or(0));
        let record_span = record.and_then(|it| self.span_of_record(it));
        let record_text = record.map_or("", |it| self.text(it)).to_owned();
        self.found.sites.push(Site {
            number: 0,
            form,
            span,
            line,
            function,
            is_in_loop: context.is_in_loop,
            record: record_span,
            record_text,
        });
    }

    fn visit_all(&mut self, entities: impl IntoIterator<Item = Entity<'u>>, context: Context) {
        entities.into_iter().for_each(|entity| self.visit(entity, context));
    }

    fn visit(&mut self, entity: Entity<'u>, mut context: Context) {
        let Some(span) = span_of(entity).filter(|span| self.flat.text.get(span.clone()).is_some()) else { return };
        let (kind, mut children) = (entity.get_kind(), entity.get_children());
        let is_implicit = matches!(kind, Kind::UnexposedExpr | Kind::CallExpr);
        if !is_implicit && !self.visited.insert((span.clone(), kind)) || kind == Kind::UnaryExpr {
            return;
        }
        if let Some(text) = self.record_type.and_then(|record| change_for(entity, record, self.language)) {
            self.found.changes.push(self.remark(span.start, text));
        }
        match kind {
            Kind::FunctionDecl
            | Kind::Method
            | Kind::Constructor
            | Kind::Destructor
            | Kind::ConversionFunction
            | Kind::FunctionTemplate => {
                return self.visit_function(entity, children, context);
            }
            Kind::LambdaExpr if context.function.is_none() => return self.visit_function(entity, children, context),
            Kind::LambdaExpr => {
                children.retain(|child| !child.is_expression());
                let outer = std::mem::take(&mut self.stepped);
                self.visit_all(children, context);
                return self.stepped = outer;
            }
            _ if context.function.is_none() || self.record_type.is_none() && kind != Kind::CallExpr => {}
            Kind::MemberRefExpr | Kind::ArraySubscriptExpr if self.before(span.start).ends_with("decltype(") => return,
            Kind::MemberRefExpr => children = self.field_use(entity, span, context).unwrap_or(children),
            Kind::ArraySubscriptExpr => children = self.subscript(entity, span, &children, context).unwrap_or(children),
            Kind::CallExpr => self.call(entity, span, &children, context),
            Kind::UnexposedExpr if self.language == Language::C && self.is_record(entity) => {
                children.iter().for_each(|&it| self.load(it, context))
            }
            Kind::BinaryOperator => self.binary(span, &children, context),
            Kind::ForRangeStmt => return self.range_for(&children, context),
            Kind::ForStmt => return self.plain_for(span, children, context),
            Kind::DeclRefExpr => self.variable(entity, span),
            Kind::UnexposedDecl => self.note_binding(entity, span.start),
            Kind::CStyleCastExpr | Kind::ReinterpretCastExpr => {
                let from_records = children
                    .last()
                    .is_some_and(|&it| matches!(self.holds(bare(it)), Some(Holding::Pointer | Holding::Array)));
                if from_records && self.holds(entity).is_none() {
                    self.found
                        .suspects
                        .push(self.remark(span.start, "it casts a pointer to a record into another type"));
                }
            }
            _ => {}
        }
        context.is_in_loop |= matches!(kind, Kind::WhileStmt | Kind::DoStmt | Kind::ForStmt | Kind::ForRangeStmt);
        self.visit_all(children, context);
    }

    fn visit_function(&mut self, function: Entity<'u>, children: Vec<Entity<'u>>, outer: Context) {
        let body = children.iter().rfind(|it| it.get_kind() == Kind::CompoundStmt).and_then(|&it| span_of(it));
        let context = body.map_or(outer, |body| {
            let lines =
                self.flat.line_at(span_of(function).map_or(body.start, |it| it.start))..self.flat.line_at(body.end - 1);
            let arrays = self
                .record_type
                .filter(|_| self.lists_arrays)
                .map(|record| arrays_in_reach(function, record, &self.flat.text, &body))
                .unwrap_or_default();
            self.found.functions.push(Function { name: full_name(function), body, lines, calls: Vec::new(), arrays });
            Context { function: Some(self.found.functions.len() - 1), ..Context::default() }
        });
        for child in children {
            // A default argument is compiled where the function is called.
            let function = context.function.filter(|_| child.get_kind() != Kind::ParmDecl);
            self.visit(child, Context { function, is_in_initialiser: child.is_expression(), ..context });
        }
    }

    /// Whether this expression may stand for a record of the array, and not for a local or a temporary.
    fn may_be_in_the_array(&self, expression: Entity) -> bool {
        let expression = bare(expression);
        let declared_type = expression.get_reference().and_then(|it| it.get_result_type().or(it.get_type()));
        match expression.get_kind() {
            Kind::ArraySubscriptExpr | Kind::UnaryOperator => true,
            Kind::DeclRefExpr | Kind::MemberRefExpr | Kind::CallExpr => {
                declared_type.map_or(is_dependent(expression), is_reference)
            }
            Kind::ConditionalOperator | Kind::StaticCastExpr | Kind::ConstCastExpr => self.language == Language::Cpp,
            _ => false,
        }
    }

    /// The member that this expression names in a record, and what yields that record.
    fn member_named(&self, access: Entity<'u>, context: Context) -> Option<(usize, Option<Entity<'u>>)> {
        let (span, name) = (span_of(access)?, trailing_word(self.text(access)));
        let is_field = match access.get_reference() {
            Some(field) => field.get_kind() == Kind::FieldDecl && self.declared.contains(&declared_at(field)?),
            None => {
                !self.after(span.end).starts_with(['(', '<'])
                    || self.after(span.end).starts_with("< ")
                    || self.after(span.end).starts_with("<=")
            }
        };
        let member = self.record.shape.members.iter().position(|it| it.names().any(|own| own == name));
        let base = access
            .get_children()
            .into_iter()
            .find(Entity::is_expression)
            .filter(|&it| self.span_of_record(it).is_some_and(|it| it.len() + name.len() < span.len()));
        let is_reachable = match base {
            Some(base) => self.before(span.end - name.len()).ends_with("->") || self.may_be_in_the_array(base),
            // An initialiser runs before the record has moved.
            None => !context.is_in_initialiser,
        };
        member
            .filter(|_| access.get_kind() == Kind::MemberRefExpr && is_field && is_reachable)
            .map(|member| (member, base))
    }

    /// Returns what is left to visit.
    fn field_use(&mut self, access: Entity<'u>, span: SourceRange, context: Context) -> Option<Vec<Entity<'u>>> {
        let before = self.before(span.start);
        let is_pointed_at = before.ends_with('&') && self.before(before.len() - 1).ends_with(['(', ',', '=', ')'])
            || before.ends_with("return &");
        let (members, suffix) = (&self.record.shape.members, format!(".{}", trailing_word(self.text(access))));
        let outer = access.get_children().first().and_then(|&inner| self.member_named(bare(inner), context));
        let part = outer.and_then(|(member, _)| members[member].parts.iter().position(|part| *part == suffix));
        let (member, base) = outer.filter(|_| part.is_some()).or_else(|| self.member_named(access, context))?;
        if let Some(shared) = &members[member].shared {
            let is_pointer = self.before(span.end + 1 - suffix.len()).ends_with("->");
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
        let bracket = self.flat.text.len() - self.after(span_of(array)?.end).len();
        if !self.flat.text[bracket..].starts_with('[')
            || !self.text(whole).ends_with(']')
            || type_of(array)?.is_integer()
        {
            return None;
        }
        let is_short_array =
            |&(member, _): &(usize, _)| self.record.shape.members[member].parts.first().is_some_and(|it| it == "[0]");
        if let Some((member, base)) = self
            .member_named(bare(array), context)
            .filter(is_short_array)
            .filter(|_| !self.before(span.start).ends_with('&'))
        {
            self.add(Form::Element { member, bracket }, span, base, context);
            return Some(base.into_iter().chain([index]).collect());
        }
        let names_a_field = || {
            self.record
                .shape
                .members
                .iter()
                .any(|it| self.after(span.end).trim_start_matches('.').starts_with(&it.name))
        };
        if self.is_record(whole)
            || is_dependent(whole)
                && (names_a_field() || self.after(span.end).starts_with([',', ')', ';']))
                && self.text(array).len() < 40
        {
            self.add(Form::Subscript { bracket }, span, None, context);
        }
        None
    }
}
