//! Loops that go through records without an index.

use clang::{Entity, EntityKind as Kind};

use super::{Context, Finder, is_dependent};
use crate::native::parse::{Holding, bare, holding, span_of, type_of};
use crate::native::sites::{Form, SourceRange, SteppedLoop};

impl<'u> Finder<'_, 'u> {
    pub(super) fn range_for(&mut self, children: &[Entity<'u>], context: Context) {
        let variable = children.iter().find(|it| it.is_declaration());
        let range = children.iter().find(|it| it.is_expression()).and_then(|&it| Some((it, span_of(it)?)));
        if let Some((&variable, (range, span))) =
            variable.zip(range).filter(|(_, (range, _))| !self.text(*range).starts_with('{'))
        {
            let is_copy = !self.before(span.start).rsplit('(').next().unwrap_or_default().contains('&');
            if self.is_record(variable) || is_dependent(range) {
                let copies = is_copy && self.record.is_plain && self.is_record(variable);
                self.add(Form::Range { copies }, span.clone(), None, context);
                copies.then(|| self.add(Form::LoopCopy, span.clone(), None, context));
            }
            self.note_binding(variable, span.start);
            if self.is_record(variable) && !is_copy && !self.text(variable).contains("auto&&") {
                self.found.changes.push(self.remark(span.start, "declare the loop's variable `auto&&`"));
            }
        }
        self.visit_all(
            children.iter().copied().filter(|it| !it.is_declaration()),
            Context { is_in_loop: true, ..context },
        );
    }

    /// libclang shows a structured binding only as a declaration of no known kind.
    pub(super) fn note_binding(&mut self, variable: Entity, offset: usize) {
        if variable.get_kind() == Kind::UnexposedDecl && self.is_record(variable) {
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
        let context = Context { is_in_loop: true, ..context };
        self.visit_all(children.iter().copied().filter(|&it| Some(it) != body), context);
        self.stepped.extend(stepped);
        self.visit_all(body, context);
        self.stepped.truncate(depth);
    }

    /// A loop whose last clause is `++p` or `p++`, where `p` points to records. OpenMP would not take it changed.
    fn stepped_loop(
        &self,
        span: SourceRange,
        children: &[Entity<'u>],
    ) -> Option<(Entity<'u>, SteppedLoop, SourceRange)> {
        let &[.., condition, step, body] = children else { return None };
        let name = self.text(step).strip_prefix("++").or(self.text(step).strip_suffix("++"))?.trim();
        let used = bare(step)
            .get_children()
            .into_iter()
            .map(bare)
            .find(|&it| it.get_kind() == Kind::DeclRefExpr && self.text(it) == name)?;
        let iterated = type_of(used)?.get_template_argument_types().and_then(|it| *it.first()?);
        let is_iterator =
            iterated.is_some_and(|it| holding(it, self.record_type.expect("it is known")) == Some(Holding::Pointer));
        let (condition, step, body_end) = (span_of(condition)?, span_of(step)?, span_of(body)?.end);
        let marks =
            [span.start + self.flat.text[span.clone()].find('(')? + 1, self.before(condition.start).len(), step.end];
        let end = match self.before(body_end).ends_with(['}', ';']) && !body.is_expression() {
            true => body_end,
            false => self.flat.text.len() - self.after(body_end).strip_prefix(';')?.len(),
        };
        let is_under_pragma = self
            .before(span.start)
            .lines()
            .rev()
            .find(|it| !it.starts_with("#line"))
            .is_some_and(|it| it.trim_start().starts_with('#'));
        let is_whole = self.before(condition.start).ends_with(';') && self.after(condition.end).starts_with(';');
        ((is_iterator || self.holds(used) == Some(Holding::Pointer)) && is_whole && !is_under_pragma).then_some((
            used.get_reference()?,
            SteppedLoop { variable: name.into(), marks, uses: Vec::new() },
            span.start..end,
        ))
    }

    pub(super) fn variable(&mut self, used: Entity<'u>, span: SourceRange) {
        let Some(&(_, site)) = self.stepped.iter().find(|(variable, _)| Some(*variable) == used.get_reference()) else {
            return;
        };
        let (before, after) = (self.before(span.start), self.after(span.end));
        let is_argument = self.holds(used).is_some() && before.ends_with(['(', ',']) && after.starts_with([')', ',']);
        if let Form::Stepped(stepped) = &mut self.found.sites[site].form
            && (after.starts_with("->")
                || is_argument
                || before.ends_with('*') && !after.starts_with(['+', '-', '[', '.']))
        {
            stepped.uses.push(span);
        }
    }
}
