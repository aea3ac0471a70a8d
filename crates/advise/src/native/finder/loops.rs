//! Loops that go through records without an index.

use clang::{Entity, EntityKind as Kind};

use super::{Context, Finder};
use crate::native::sites::{Form, SourceRange, SteppedLoop};
use crate::native::syntax::{Holding, bare, is_dependent, is_reference, span_of, type_of};

impl<'u> Finder<'_, 'u> {
    pub(super) fn range_for(&mut self, children: &[Entity<'u>], context: Context) {
        let variable = children.iter().find(|it| it.is_declaration());
        let range = children.iter().find(|it| it.is_expression()).and_then(|&it| Some((it, span_of(it)?)));
        if let Some((&variable, (range, span))) =
            variable.zip(range).filter(|(_, (_, span))| self.next_token(span.start, "{").is_none())
        {
            let is_copy = !type_of(variable).is_some_and(is_reference);
            if self.file.is_record(variable) || is_dependent(range) {
                let copies = is_copy && self.file.record.is_plain && self.file.is_record(variable);
                self.add(Form::Range { copies }, span.clone(), None, context);
                copies.then(|| self.add(Form::LoopCopy, span.clone(), None, context));
            }
            self.note_binding(variable, span.start);
        }
        self.visit_all(children.iter().copied().filter(|it| !it.is_declaration()), context);
    }

    /// libclang shows a structured binding only as a declaration of no known kind.
    pub(super) fn note_binding(&mut self, variable: Entity, offset: usize) {
        if variable.get_kind() == Kind::UnexposedDecl && self.file.is_record(variable) {
            self.found
                .suspects
                .push(self.remark(offset, "it unpacks a record in a structured binding; name the fields instead"));
        }
    }

    pub(super) fn plain_for(&mut self, span: SourceRange, children: Vec<Entity<'u>>, context: Context) {
        let (depth, body) = (self.stepped.len(), children.last().copied());
        let stepped = self.stepped_loop(span, &children).map(|(variable, form, span)| {
            self.add(Form::Stepped(form), span, None, context);
            (variable, self.found.sites.len() - 1)
        });
        self.visit_all(children.iter().copied().filter(|&it| Some(it) != body), context);
        self.stepped.extend(stepped);
        self.visit_all(body, context);
        self.stepped.truncate(depth);
    }

    /// A loop whose last clause is `++p` or `p++`, where `p` points to records. OpenMP's loops are skipped, since the
    /// rewrite breaks the form that they must have.
    fn stepped_loop(
        &self,
        span: SourceRange,
        children: &[Entity<'u>],
    ) -> Option<(Entity<'u>, SteppedLoop, SourceRange)> {
        let &[.., condition, step, body] = children else { return None };
        let name = self.file.text(step).strip_prefix("++").or(self.file.text(step).strip_suffix("++"))?.trim();
        let used = bare(step)
            .get_children()
            .into_iter()
            .map(bare)
            .find(|&it| it.get_kind() == Kind::DeclRefExpr && self.file.text(it) == name)?;
        let iterated = type_of(used)?.get_template_argument_types().and_then(|it| *it.first()?);
        let is_iterator = iterated.is_some_and(|it| self.file.holding(it) == Some(Holding::Pointer));
        let (condition, end) = (span_of(condition)?, self.end_of_statement(&span_of(body)?, body.is_expression())?);
        let opening = span.start + self.file.flat.text[span.clone()].find('(')? + 1;
        let marks = [opening, self.last_token(condition.start, ";")?, span_of(step)?.end];
        self.next_token(condition.end, ";")?;
        ((is_iterator || self.file.holds(used) == Some(Holding::Pointer)) && !self.is_under_pragma(&span)).then_some((
            used.get_reference()?,
            SteppedLoop { variable: name.into(), marks, uses: Vec::new() },
            span.start..end,
        ))
    }

    pub(super) fn variable(&mut self, used: Entity<'u>, span: SourceRange) {
        let Some(&(_, site)) = self.stepped.iter().find(|(variable, _)| Some(*variable) == used.get_reference()) else {
            return;
        };
        let is_followed =
            self.is_dereferenced(&span) || self.file.holds(used).is_some() && self.is_whole_argument(&span);
        if let (Form::Stepped(stepped), true) = (&mut self.found.sites[site].form, is_followed) {
            stepped.uses.push(span);
        }
    }
}
