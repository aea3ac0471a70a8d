//! Guesses what to time: the functions under `main` that work on the records, and their arrays.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use clang::{Entity, EntityKind, Type};
use serde::Serialize;

use super::parse::{Holding, holding, is_same_record, referent, span_of};
use super::sites::{ArrayInReach, Findings, Function, SourceRange};

/// A function with one of these in its name sets up or puts out, and is no part of a frame.
const WORDS_OF_FILES: [&str; 14] = [
    "print", "write", "dump", "save", "draw", "render", "output", "report", "init", "load", "read", "parse", "free",
    "delete",
];

/// A function that could be timed.
#[derive(Clone, Serialize)]
pub struct Fit {
    pub function: String,
    pub array: String,
    pub length: Option<String>,
    /// Whether the struct file names it.
    #[serde(skip)]
    pub is_chosen: bool,
}

/// A variable that is in scope at the top of a function.
struct InScope<'u> {
    expression: String,
    own_type: Type<'u>,
}

fn in_scope<'u>(function: Entity<'u>, record: Type, body: &SourceRange) -> Vec<InScope<'u>> {
    let named = |it: Entity<'u>| Some(InScope { expression: it.get_name()?, own_type: it.get_type()? });
    let mut variables = Vec::from_iter(
        function.get_children().into_iter().filter(|it| it.get_kind() == EntityKind::ParmDecl).filter_map(named),
    );
    for scope in std::iter::successors(function.get_semantic_parent(), Entity::get_semantic_parent) {
        let is_visible = |it: &Entity| match it.get_kind() {
            EntityKind::FieldDecl => {
                !function.is_static_method() && !scope.get_type().is_some_and(|it| is_same_record(it, record))
            }
            EntityKind::VarDecl => span_of(*it).is_some_and(|it| it.start < body.start),
            _ => false,
        };
        variables.extend(scope.get_children().into_iter().filter(is_visible).filter_map(named));
    }
    let inner = variables.iter().flat_map(|outer| {
        let own = referent(outer.own_type);
        let (class, dot) = own.get_pointee_type().map_or((own, "."), |class| (class.get_canonical_type(), "->"));
        let is_users = !is_same_record(class, record) && class.get_declaration().and_then(span_of).is_some();
        let fields = class.get_fields().filter(|_| is_users).unwrap_or_default().into_iter();
        let fields = fields
            .filter(|it| it.get_accessibility().is_none_or(|it| it == clang::Accessibility::Public))
            .filter_map(named);
        fields
            .map(move |field| InScope { expression: format!("{}{dot}{}", outer.expression, field.expression), ..field })
    });
    let inner = Vec::from_iter(inner);
    variables.into_iter().chain(inner).collect()
}

/// The `n` of a loop with `i < n;`, in code that has `array[i]`.
fn loop_bound<'a>(code: &'a str, array: &str) -> impl Iterator<Item = &'a str> {
    let loops = code.split("for").skip(1).filter(|rest| rest.trim_start().starts_with('('));
    let conditions = loops.filter_map(|rest| rest.split(';').nth(1)?.split_once('<'));
    conditions.filter(move |(index, _)| code.contains(&format!("{array}[{}]", index.trim()))).map(|it| it.1.trim())
}

/// The arrays that a function can see, likeliest first. A pointer gets a length if a loop plainly gives one.
pub fn arrays_in_reach(function: Entity, record: Type, text: &str, body: &SourceRange) -> Vec<ArrayInReach> {
    let (code, variables) = (&text[body.clone()], in_scope(function, record, body));
    let is_known = |bound: &&str| {
        let is_constant = bound.len() > 1 && !bound.contains(|it: char| it.is_alphabetic() || "=<".contains(it));
        is_constant || variables.iter().any(|it| it.expression == *bound && referent(it.own_type).is_integer())
    };
    let arrays = variables.iter().filter_map(|it| {
        let may_be_a_pointer = matches!(holding(it.own_type, record)?, Holding::Pointer | Holding::Array);
        let length = loop_bound(code, &it.expression).find(is_known).filter(|_| may_be_a_pointer);
        Some(ArrayInReach { expression: it.expression.clone(), length: length.map(String::from) })
    });
    let mut arrays = Vec::from_iter(arrays);
    arrays.sort_by_key(|it| (!code.contains(&it.expression), it.length.is_none()));
    arrays
}

/// A function, by the name under which it is called. Overloads are one.
#[derive(Default)]
struct Node<'a> {
    /// The overload that has an array in reach.
    timeable: Option<&'a Function>,
    callees: BTreeSet<&'a str>,
    sites: usize,
    has_site_in_loop: bool,
}

struct CallGraph<'a>(BTreeMap<&'a str, Node<'a>>);

impl<'a> CallGraph<'a> {
    fn new(findings: &'a [Findings]) -> Self {
        let mut nodes = BTreeMap::<_, Node>::new();
        for found in findings {
            let name_of = |function: &'a Function| function.name.rsplit("::").next().unwrap_or_default();
            for function in &found.functions {
                let node = nodes.entry(name_of(function)).or_default();
                node.timeable = node.timeable.or((!function.arrays.is_empty()).then_some(function));
                node.callees.extend(function.calls.iter().map(String::as_str));
            }
            for site in &found.sites {
                let node = nodes.entry(name_of(&found.functions[site.function])).or_default();
                node.sites += 1;
                node.has_site_in_loop |= site.is_in_loop;
            }
        }
        Self(nodes)
    }

    /// What `name` calls, directly or through functions that `passes`.
    fn below(&self, name: &str, passes: impl Fn(&Node) -> bool) -> BTreeSet<&'a str> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(self.0.get(name)));
        while let Some(node) = waiting.pop() {
            let callees = node.callees.iter().filter_map(|&it| self.0.get_key_value(it));
            waiting.extend(callees.filter(|(name, node)| found.insert(**name) && passes(node)).map(|it| it.1));
        }
        found
    }

    fn weight(&self, name: &'a str) -> usize {
        self.below(name, |_| true).into_iter().chain([name]).map(|it| self.0[it].sites).sum()
    }

    /// The outermost functions under `name` that work on an array. One that only calls sweeps gives way to those.
    fn stages(&self, name: &str) -> Vec<&'a str> {
        let is_for_files = |name: &str| {
            let name = name.to_lowercase().replace("thread", "").replace("spread", "");
            WORDS_OF_FILES.iter().any(|it| name.contains(it))
        };
        let only_drives = |node: &Node| node.timeable.is_none() || node.sites == 0;
        let sweeps_below = |name: &str| {
            self.below(name, only_drives).into_iter().any(|it| self.0[it].has_site_in_loop && !is_for_files(it))
        };
        let (mut stages, mut seen, mut waiting) = (Vec::new(), BTreeSet::from([name]), vec![name]);
        while let Some(name) = waiting.pop() {
            for callee in self.below(name, |_| false).into_iter().filter(|it| seen.insert(it) && !is_for_files(it)) {
                let node = &self.0[callee];
                if node.timeable.is_none() || node.sites == 0 && sweeps_below(callee) {
                    waiting.push(callee);
                } else if self.weight(callee) > 0 {
                    stages.push(callee);
                }
            }
        }
        stages
    }
}

/// The likeliest first.
pub fn fits(findings: &[Findings]) -> Vec<Fit> {
    let graph = CallGraph::new(findings);
    let stages = graph.stages("main");
    let weighed = graph.below("main", |_| true).into_iter().filter(|&name| name != "main").filter_map(|name| {
        Some((stages.contains(&name), Some(graph.weight(name)).filter(|&it| it > 0)?, graph.0[name].timeable?))
    });
    let mut weighed = Vec::from_iter(weighed);
    weighed.sort_by_key(|&(is_stage, weight, _)| Reverse((is_stage, weight)));
    let fits = weighed.into_iter().enumerate().map(|(rank, (is_stage, _, function))| {
        let ArrayInReach { expression: array, length } = function.arrays[0].clone();
        Fit { function: function.name.clone(), array, length, is_chosen: is_stage || rank == 0 }
    });
    fits.collect()
}
