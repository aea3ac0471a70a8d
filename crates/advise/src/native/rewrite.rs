//! Writes a flat file again, with its sites wrapped in the calls of `harness/access.h` and `access.hpp`.

use super::constants::Constants;
use super::flatten::Flat;
use super::modes::Mode;
use super::sites::{Detour, Findings, Form, Site, SourceRange};
use crate::subject::{Language, TimedFunction};

/// Changes of a text. Wrappers that start or end together nest in the order in which they were added.
#[derive(Default)]
struct Edits(Vec<(usize, isize, usize, String)>);

impl Edits {
    fn replace(&mut self, span: SourceRange, text: impl Into<String>) {
        let order = if span.is_empty() { self.0.len() as isize } else { isize::MAX };
        self.0.push((span.start, order, span.end, text.into()));
    }

    fn open(&mut self, at: usize, text: impl Into<String>) {
        self.replace(at..at, text);
    }

    fn close(&mut self, at: usize, text: impl Into<String>) {
        self.0.push((at, -1 - self.0.len() as isize, at, text.into()));
    }

    fn wrap(&mut self, span: &SourceRange, before: impl Into<String>, after: impl Into<String>) {
        self.open(span.start, before);
        self.close(span.end, after);
    }

    fn apply(mut self, text: &str, mut changed: String) -> String {
        self.0.sort_by_key(|&(start, order, ..)| (start, order));
        let mut done = 0;
        for (start, _, end, new) in self.0 {
            changed += text.get(done..start).unwrap_or_default();
            changed += &new;
            done = done.max(end);
        }
        changed + &text[done..]
    }
}

/// What starts the clock at the top of a stage's function.
pub fn entrance(stage: usize, function: &TimedFunction, language: Language) -> String {
    let (array, length) = (format!("({})", function.array.text), function.length.as_ref());
    let length = length.map(|it| format!(", ({})", it.text));
    if language == Language::C {
        return format!("ADVISE_ENTER({stage}, {array}{})", length.unwrap_or(format!(", ADVISE_LENGTH_OF({array})")));
    }
    format!("::advise_::Timed advise_timed{{::advise_::enter({stage}, {array}{})}};", length.unwrap_or_default())
}

impl Constants<'_> {
    /// `entrances` are inserted at their offsets.
    pub fn rewritten(&self, flat: &Flat, is_c: bool, found: &Findings, entrances: &[(usize, String)]) -> String {
        let mut edits = Edits::default();
        entrances.iter().for_each(|(at, text)| edits.open(*at, text.clone() + &flat.directive_at(*at)));
        for detour in &found.detours {
            match detour {
                Detour::Library { span, name } => edits.replace(span.clone(), format!("advise_{name}")),
                Detour::Room { span, is_pointer: false, adds_one } => {
                    edits.wrap(span, format!("::advise_::room({adds_one}, "), ").get()")
                }
                Detour::Room { span, adds_one, .. } => {
                    edits.wrap(span, format!("(&::advise_::room({adds_one}, *("), ")).get())")
                }
            }
        }
        for (index, site) in found.sites.iter().enumerate() {
            let copy = found.sites.get(index + 1).filter(|_| matches!(site.form, Form::Range { copies: true }));
            if self.modes[site.number] != Mode::Plain || copy.is_some_and(|copy| self.modes[copy.number] != Mode::Plain)
            {
                self.direct(site, &flat.text, &mut edits).or_else(|| self.site(site, copy, is_c, &mut edits));
            }
        }
        // These come last, since they lie inside every other site's text.
        for site in found.sites.iter().filter(|site| self.modes[site.number] != Mode::Plain) {
            let Form::Stepped(stepped) = &site.form else { continue };
            let (name, mode) =
                (if is_c { "ADVISE_COUNTED" } else { "::advise_::counted" }, self.modes[site.number] as u8);
            let start = format!("{name}({mode}, {0}, advise_step{0}, ", site.number);
            stepped.uses.iter().for_each(|used| edits.wrap(used, &start, ")"));
        }
        let (site, mode) = (self.modes.len() - 1, self.follower_mode());
        if let Some((brace, name)) = found.record_end.as_ref().filter(|_| mode != Mode::Plain && !is_c) {
            let follower = format!("::advise_::Follower<{}, {site}>", mode as u8);
            edits.open(*brace, format!(" public: [[no_unique_address]] {follower} advise_follower; "));
            if mode != Mode::Probe && self.record.is_plain && !self.record.has_own_assignment && !name.is_empty() {
                edits.open(*brace, format!("ADVISE_ASSIGNMENT({name}) "));
            }
        }
        edits.apply(&flat.text, if is_c { "" } else { include_str!("harness/access.hpp") }.into())
    }

    /// The arguments `offset, first, tile_bytes, bytes`, in the piece that holds the bytes `held` of the record.
    fn arguments(&self, offset: usize, held: SourceRange) -> Option<String> {
        let piece = self.arrangement.holding(held.start, held.len()).map(|it| self.place(it, offset));
        Some(format!("{offset}, {}", piece.or(self.capacity.is_none().then(|| "0, 0, 0".into()))?))
    }

    fn field(
        &self,
        key: &str,
        span: &SourceRange,
        offset: usize,
        bytes: usize,
        is_c: bool,
        edits: &mut Edits,
    ) -> Option<()> {
        let place = self.arguments(offset, offset..offset + bytes)?;
        // gcc binds no reference to a field of a packed struct.
        match is_c || self.record.is_packed {
            true => edits.wrap(span, format!("ADVISE_MEMBER({key}, {place}, ("), "))"),
            false => edits.wrap(span, format!("::advise_::member<{bytes}>({key}, {place}, "), ")"),
        }
        Some(())
    }

    /// A field that always lies in the array is found from its record's address, which compilers see through best.
    fn direct(&self, site: &Site, text: &str, edits: &mut Edits) -> Option<()> {
        let (mode, shape, arrangement) = (self.modes[site.number], &self.record.shape, self.arrangement);
        let (number, part, bracket) = match site.form {
            Form::Field { member, part, .. } => (member, part, None),
            Form::Element { member, bracket } => (member, None, Some(bracket)),
            _ => return None,
        };
        let (member, record) =
            (&shape.members[number], site.record.clone().unwrap_or(site.span.start..site.span.start));
        let path = record.end..bracket.unwrap_or(site.span.end);
        let is_simple = self.record.has_direct_fields() && !text[path.clone()].contains([':', '#', ')']);
        if !matches!(mode, Mode::Inside | Mode::WhileActive) || !is_simple {
            return None;
        }
        let offset = member.offset + part.unwrap_or(0) * member.part_bytes();
        let (array, piece) = arrangement.holding(offset, 1)?;
        let is_split = bracket.is_some() && piece.part.is_some();
        let start = match is_split {
            true => format!(
                "ADVISE_PART({}, advise_parts{number}, {}, {}",
                mode as u8, arrangement.arrays[array].tile_bytes, piece.bytes
            ),
            false => format!("ADVISE_FIELD({}, {}", mode as u8, self.place((array, piece), offset)),
        };
        let (opening, closing) = match text[path.clone()].trim_start().starts_with("->") {
            _ if record.is_empty() => ("*this", ""),
            true => ("*(", ")"),
            false => ("", ""),
        };
        edits.open(site.span.start, format!("{start}, ({opening}"));
        let (suffix, line_breaks) =
            (part.map_or("", |part| &member.parts[part]), text[path.clone()].matches('\n').count());
        let named = format!("{closing}), {}.{}{suffix}", "\n".repeat(line_breaks), member.name);
        if is_split {
            edits.replace(path.start..path.end + 1, named + ", (");
            edits.replace(site.span.end - 1..site.span.end, "))");
        } else {
            edits.replace(path, named + ")");
        }
        Some(())
    }

    fn site(&self, site: &Site, copy: Option<&Site>, is_c: bool, edits: &mut Edits) -> Option<()> {
        let key_of = |site: &Site| format!("{}, {}", self.modes[site.number] as u8, site.number);
        let (key, span, members) = (key_of(site), &site.span, &self.record.shape.members);
        let call = |in_c: &str, in_cpp: &str| {
            if is_c { format!("ADVISE_{in_c}({key}, ") } else { format!("::advise_::{in_cpp}({key}, ") }
        };
        match &site.form {
            &Form::Field { member, part, .. } => {
                let member = &members[member];
                let (offset, bytes) = part.map_or((member.offset, member.bytes), |part| {
                    (member.offset + part * member.part_bytes(), member.part_bytes())
                });
                self.field(&key, span, offset, bytes, is_c, edits)?;
            }
            &Form::Element { member, bracket } => {
                self.field(&key, &(span.start..bracket), members[member].offset, members[member].bytes, is_c, edits)?
            }
            &Form::Shared { member, is_pointer, class_offset } => {
                let start =
                    format!("ADVISE_MEMBER({key}, {}, (", self.arguments(class_offset, members[member].span())?);
                match (span.is_empty(), is_pointer) {
                    (true, _) => edits.open(span.start, format!("{start}*this)).")),
                    (_, true) => edits.wrap(span, format!("(&{start}*("), "))))"),
                    _ => edits.wrap(span, start, "))"),
                }
            }
            Form::Load => edits.wrap(span, call("LOAD", "load") + "(", "))"),
            &Form::Store { equals, end } if is_c => {
                edits.wrap(&(span.start..end), call("STORE", "") + "(", "))");
                edits.replace(equals..equals + 1, "), (");
            }
            Form::Store { .. } => edits.wrap(span, call("", "into"), ")"),
            &Form::Subscript { bracket } => {
                edits.open(span.start, call("AT", "at") + "(");
                edits.replace(bracket..bracket + 1, "), (");
                edits.replace(span.end - 1..span.end, "))");
            }
            Form::Range { .. } => {
                edits.wrap(span, format!("::advise_::range<{key}, {}>(0, (", copy.map_or("0, 0".into(), key_of)), "))")
            }
            Form::LoopCopy => {}
            Form::Stepped(stepped) => {
                let ([open, started, close], counter) = (stepped.marks, format!("advise_step{}", site.number));
                let address =
                    if is_c { stepped.variable.clone() } else { format!("::advise_::address({})", stepped.variable) };
                edits.replace(span.start..open, "{ ");
                edits.close(started, format!(" advise_int {counter} = advise_index({address}); for (;"));
                edits.close(close, format!(", ++{counter}"));
                edits.close(span.end, " }");
            }
        }
        Some(())
    }
}
