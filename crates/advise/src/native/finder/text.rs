//! What the finder must read from the source text, since libclang's tree does not show it. Macros are expanded and
//! comments are gone, so only white space lies between tokens.

use super::Finder;
use crate::native::sites::SourceRange;

impl Finder<'_, '_> {
    fn before(&self, offset: usize) -> &str {
        self.file.flat.text[..offset].trim_end()
    }

    fn after(&self, offset: usize) -> &str {
        self.file.flat.text[offset..].trim_start()
    }

    /// Where `token` starts, if it is the next after `offset`.
    pub(super) fn next_token(&self, offset: usize, token: &str) -> Option<usize> {
        self.after(offset).starts_with(token).then(|| self.file.flat.text.len() - self.after(offset).len())
    }

    /// Where `token` ends, if it is the last before `offset`.
    pub(super) fn last_token(&self, offset: usize, token: &str) -> Option<usize> {
        self.before(offset).ends_with(token).then(|| self.before(offset).len())
    }

    /// There, a wrapped access would have another type.
    pub(super) fn is_operand_of_decltype(&self, span: &SourceRange) -> bool {
        self.last_token(span.start, "(").is_some_and(|end| self.last_token(end - 1, "decltype").is_some())
    }

    /// Whether a name in a template is called or given template arguments, and so is no field. `a.x < b` compares.
    pub(super) fn is_called(&self, span: &SourceRange) -> bool {
        let after = self.after(span.end);
        after.starts_with(['(', '<']) && !after.starts_with("< ") && !after.starts_with("<=")
    }

    /// Whether a subscript in a template may yield a record: a field is named in it, or it is passed on whole.
    pub(super) fn is_used_as_a_record(&self, span: &SourceRange) -> bool {
        let (after, members) = (self.after(span.end), &self.file.record.shape.members);
        after.starts_with([',', ')', ';'])
            || members.iter().any(|it| after.trim_start_matches('.').starts_with(&it.name))
    }

    /// Where the `=` is, if this is the left side of an assignment.
    pub(super) fn equals_sign_after(&self, span: &SourceRange) -> Option<usize> {
        self.next_token(span.end, "=").filter(|_| self.next_token(span.end, "==").is_none())
    }

    pub(super) fn is_left_of_member_pointer(&self, span: &SourceRange) -> bool {
        self.next_token(span.end, ".*").or(self.next_token(span.end, "->*")).is_some()
    }

    /// Whether a pointer is followed here, by `p->` or by a `*p` that applies to nothing more.
    pub(super) fn is_dereferenced(&self, span: &SourceRange) -> bool {
        let after = self.after(span.end);
        after.starts_with("->") || self.before(span.start).ends_with('*') && !after.starts_with(['+', '-', '[', '.'])
    }

    pub(super) fn is_whole_argument(&self, span: &SourceRange) -> bool {
        self.before(span.start).ends_with(['(', ',']) && self.after(span.end).starts_with([')', ','])
    }

    /// libclang is not told of OpenMP, so its pragmas are not in the tree.
    pub(super) fn is_under_pragma(&self, span: &SourceRange) -> bool {
        let last_line = self.before(span.start).lines().rev().find(|it| !it.starts_with("#line"));
        last_line.is_some_and(|it| it.trim_start().starts_with('#'))
    }

    /// libclang leaves the `;` out of most statements.
    pub(super) fn end_of_statement(&self, span: &SourceRange, is_expression: bool) -> Option<usize> {
        let is_closed = self.before(span.end).ends_with(['}', ';']) && !is_expression;
        if is_closed { Some(span.end) } else { Some(self.next_token(span.end, ";")? + 1) }
    }
}
