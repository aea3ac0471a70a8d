//! What each function of a program does with records, and whom it calls.

use std::collections::{BTreeMap, HashMap, HashSet};

use clang::{Entity, EntityKind as Kind, Type, Usr};

use crate::backend::SourceLine;
use crate::native::syntax::{
    Holding, Parsed, bare, full_name, is_dependent, is_function, referent, span_of, trailing_word,
};

/// All the functions of one name.
#[derive(Default)]
pub struct Routine {
    pub name: String,
    pub line: SourceLine,
    pub calls: Vec<Call>,
    /// The most loops around a use of a field.
    pub field_depth: Option<usize>,
    /// Whether it reads a field that is no pointer.
    pub reads_numbers: bool,
    arrays: Vec<Array>,
    /// The variables that it mentions and that hold records, with the bound of a loop that subscripts them.
    mentions: HashMap<Usr, Option<String>>,
}

pub struct Call {
    callee: String,
    /// Whether any class's function of that name may be meant.
    is_dynamic: bool,
    /// How many loops are around it. A function that is handed on as a callback is taken to be called in one more.
    pub depth: usize,
    /// Whether it is in a loop over the records, or is given a single one.
    pub is_for_one_record: bool,
    pub passes_counter: bool,
}

/// An expression at the top of a function that may be its array.
pub struct Array {
    pub expression: String,
    pub length: Option<String>,
    /// It is the first of a vector of pointers.
    pub is_through_pointers: bool,
    variable: Usr,
    holding: Holding,
}

#[derive(Default)]
pub struct Routines {
    /// By the last word of their names, and then by the whole. The initialisers of globals have no name.
    by_name: BTreeMap<String, BTreeMap<String, Routine>>,
    /// The pointers that some code treats as an array, unlike the head of a list.
    indexed: HashSet<Usr>,
}

#[derive(Clone, Copy, Default)]
struct Place<'u> {
    depth: usize,
    /// The variable of the innermost loop, and its bound.
    counter: Option<(Entity<'u>, Option<Entity<'u>>)>,
    is_in_sweep: bool,
    is_assigned: bool,
}

fn has_below(entity: Entity, test: &dyn Fn(Entity) -> bool) -> bool {
    test(entity) || entity.get_children().into_iter().any(|it| has_below(it, test))
}

/// The variable or field that an expression names.
fn variable_of(expression: Entity) -> Option<Entity> {
    Some(bare(expression))
        .filter(|it| matches!(it.get_kind(), Kind::DeclRefExpr | Kind::MemberRefExpr))?
        .get_reference()
}

impl Routines {
    pub fn all(&self) -> impl Iterator<Item = &Routine> {
        self.by_name.values().flat_map(BTreeMap::values).filter(|it| !it.name.is_empty())
    }

    /// `main`, and the initialisers of globals, which may hold callbacks.
    pub fn roots(&self) -> impl Iterator<Item = &Routine> {
        ["main", ""].into_iter().filter_map(|name| self.by_name.get(name)?.get(name))
    }

    pub fn called_by<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Routine> {
        let named = self.by_name.get(trailing_word(&call.callee)).into_iter().flat_map(BTreeMap::values);
        named.filter(|it| !it.name.is_empty() && (call.is_dynamic || it.name == call.callee))
    }

    pub fn array_of<'a>(&self, routine: &'a Routine) -> Option<&'a Array> {
        let arrays =
            routine.arrays.iter().filter(|it| it.holding != Holding::Pointer || self.indexed.contains(&it.variable));
        arrays.min_by_key(|it| {
            (it.is_through_pointers, !routine.mentions.contains_key(&it.variable), it.length.is_none())
        })
    }

    pub fn add(&mut self, file: &Parsed) {
        self.add_below(file, file.root);
    }

    fn add_below(&mut self, file: &Parsed, scope: Entity) {
        for (entity, span) in scope.get_children().into_iter().filter_map(|it| Some((it, span_of(it)?))) {
            let name = match entity.get_kind() {
                Kind::VarDecl => String::new(),
                _ if is_function(entity) && entity.is_definition() => full_name(entity),
                _ => {
                    self.add_below(file, entity);
                    continue;
                }
            };
            let routine = self.by_name.entry(trailing_word(&name).into()).or_default().entry(name.clone()).or_default();
            Walk { file, routine, indexed: &mut self.indexed }.visit(entity, Place::default());
            if routine.arrays.is_empty() && !name.is_empty() {
                (routine.name, routine.line) = (name, file.flat.line_at(span.start));
                routine.arrays = arrays_in_reach(file, entity, &routine.mentions);
            }
        }
    }
}

struct Walk<'a, 'u> {
    file: &'a Parsed<'a, 'u>,
    routine: &'a mut Routine,
    indexed: &'a mut HashSet<Usr>,
}

impl<'u> Walk<'_, 'u> {
    fn visit(&mut self, entity: Entity<'u>, mut place: Place<'u>) {
        let (file, kind, mut children) = (self.file, entity.get_kind(), entity.get_children());
        let is_assigned = std::mem::take(&mut place.is_assigned);
        if file.field_of(entity).is_some() {
            let is_pointer = entity.get_type().and_then(|it| it.get_canonical_type().get_pointee_type()).is_some();
            self.routine.field_depth = self.routine.field_depth.max(Some(place.depth));
            self.routine.reads_numbers |= !is_assigned && !is_pointer;
        }
        match kind {
            Kind::ForStmt | Kind::ForRangeStmt | Kind::WhileStmt | Kind::DoStmt | Kind::LambdaExpr => {
                place = self.in_loop(entity, &children, place)
            }
            Kind::CallExpr => self.call(entity, &mut children, place),
            Kind::DeclRefExpr | Kind::MemberRefExpr => match entity.get_reference() {
                Some(callback) if is_function(callback) && kind == Kind::DeclRefExpr => {
                    self.add_call(full_name(callback), false, &[], Place { depth: place.depth + 1, ..place })
                }
                Some(variable) if file.holds(variable).is_some() => {
                    _ = variable.get_usr().map(|it| self.routine.mentions.entry(it).or_default())
                }
                _ => {}
            },
            Kind::ArraySubscriptExpr | Kind::BinaryOperator | Kind::CompoundAssignOperator | Kind::UnaryOperator => {
                self.arithmetic(entity, &children, place)
            }
            _ => {}
        }
        // What is read stands inside a conversion, so a bare left operand is assigned to.
        let assigns = kind == Kind::BinaryOperator && !is_dependent(entity)
            || is_assigned && matches!(kind, Kind::MemberRefExpr | Kind::ParenExpr);
        for (number, child) in children.into_iter().enumerate() {
            self.visit(child, Place { is_assigned: assigns && number == 0, ..place });
        }
    }

    /// A lambda counts as a loop, since it is mostly handed to one.
    fn in_loop(&self, statement: Entity<'u>, children: &[Entity<'u>], outer: Place<'u>) -> Place<'u> {
        let (file, mut place) = (self.file, Place { depth: outer.depth + 1, counter: None, ..outer });
        if let (Kind::ForStmt, [.., condition, _, _]) = (statement.get_kind(), children)
            && let [left, right] = condition.get_children()[..]
            && let Some(counter) = variable_of(left)
        {
            let operator =
                span_of(left).zip(span_of(right)).and_then(|(left, right)| file.flat.text.get(left.end..right.start));
            let is_local = |it: Entity| {
                variable_of(it).is_some_and(|it| {
                    it.get_kind() == Kind::VarDecl && it.get_semantic_parent().is_some_and(is_function)
                })
            };
            place.counter = Some((
                counter,
                (operator.map(str::trim) == Some("<") && !has_below(right, &is_local)).then_some(right),
            ));
            let picks_a_record =
                |it: Entity| file.is_record(it) && it.get_children().pop().and_then(variable_of) == Some(counter);
            place.is_in_sweep |= has_below(statement, &|it| picks_a_record(it) && it.get_kind() != Kind::UnexposedExpr);
        }
        place.is_in_sweep |=
            statement.get_kind() == Kind::ForRangeStmt && children.first().is_some_and(|&it| file.is_record(it));
        place
    }

    fn arithmetic(&mut self, whole: Entity<'u>, operands: &[Entity<'u>], place: Place<'u>) {
        let Some(variable) =
            operands.first().copied().and_then(variable_of).filter(|&it| self.file.holds(it).is_some())
        else {
            return;
        };
        let is_offset =
            operands.get(1).is_none_or(|it| it.get_type().is_some_and(|it| it.get_canonical_type().is_integer()));
        let is_subscript = whole.get_kind() == Kind::ArraySubscriptExpr;
        self.indexed
            .extend(variable.get_usr().filter(|_| is_subscript || is_offset && self.file.holds(whole).is_some()));
        if let Some((counter, Some(bound))) = place.counter.filter(|_| is_subscript)
            && let Some(variable) = variable.get_usr().filter(|_| variable_of(operands[1]) == Some(counter))
        {
            self.routine.mentions.entry(variable).or_default().get_or_insert(self.file.text(bound).into());
        }
    }

    fn call(&mut self, call: Entity<'u>, children: &mut Vec<Entity<'u>>, place: Place<'u>) {
        let (callee, arguments) =
            (call.get_reference().filter(|&it| is_function(it)), call.get_arguments().unwrap_or_default());
        let name = callee
            .map_or_else(|| children.first().map_or("", |&it| trailing_word(self.file.text(it))).into(), full_name);
        // A parameter that is handed on is taken for an array.
        let parameters = arguments.iter().copied().filter_map(variable_of).filter(|it| it.get_kind() == Kind::ParmDecl);
        self.indexed.extend(parameters.filter_map(|it| it.get_usr()));
        children
            .retain(|&it| callee.is_none() || bare(it).get_kind() != Kind::DeclRefExpr || variable_of(it) != callee);
        self.add_call(name, callee.is_none_or(|it| it.is_virtual_method()), &arguments, place);
    }

    fn add_call(&mut self, callee: String, is_dynamic: bool, arguments: &[Entity<'u>], place: Place<'u>) {
        let is_for_one_record = place.is_in_sweep || arguments.iter().any(|&it| self.file.is_record(it));
        let passes_counter =
            place.counter.is_some_and(|(counter, _)| arguments.iter().any(|&it| variable_of(it) == Some(counter)));
        self.routine.calls.push(Call { callee, is_dynamic, depth: place.depth, is_for_one_record, passes_counter });
    }
}

/// The parameters, fields and globals that a function can see at its top, and the public fields of each of those.
fn arrays_in_reach(file: &Parsed, function: Entity, mentions: &HashMap<Usr, Option<String>>) -> Vec<Array> {
    let mut variables =
        Vec::from_iter(function.get_children().into_iter().filter(|it| it.get_kind() == Kind::ParmDecl));
    for scope in std::iter::successors(function.get_semantic_parent(), Entity::get_semantic_parent) {
        variables.extend(scope.get_children().into_iter().filter(|&it| match it.get_kind() {
            Kind::FieldDecl => !function.is_static_method() && !file.is_record(scope),
            Kind::VarDecl => span_of(it).zip(span_of(function)).is_some_and(|(it, function)| it.start < function.start),
            _ => false,
        }));
    }
    let inner = variables.iter().flat_map(|outer| {
        let own = referent(outer.get_type()?);
        let (class, dot) = own.get_pointee_type().map_or((own, "."), |class| (class.get_canonical_type(), "->"));
        let is_users = !file.is_record_type(class) && class.get_declaration().and_then(span_of).is_some();
        let (fields, path) = (class.get_fields().filter(|_| is_users)?.into_iter(), outer.get_name()? + dot);
        let is_public = |it: &Entity| it.get_accessibility().is_none_or(|it| it == clang::Accessibility::Public);
        Some(fields.filter(is_public).map(move |field| (path.clone(), field)))
    });
    let arrays = variables.iter().map(|&it| (String::new(), it)).chain(inner.flatten()).filter_map(|(path, it)| {
        let (name, variable, own) = (path + &it.get_name()?, it.get_usr()?, referent(it.get_type()?));
        let Some(holding) = file.holding(own) else {
            let element: Type = (*own.get_template_argument_types()?.first()?)?;
            let is_through_pointers =
                own.get_declaration()?.get_name()? == "vector" && file.holding(element)? == Holding::Pointer;
            let (expression, length) =
                (format!("{name}.empty() ? nullptr : {name}[0]"), Some(format!("{name}.size()")));
            return is_through_pointers.then_some(Array {
                expression,
                length,
                is_through_pointers,
                variable,
                holding: Holding::Vector,
            });
        };
        let length =
            mentions.get(&variable).cloned().flatten().filter(|_| matches!(holding, Holding::Pointer | Holding::Array));
        // A smart pointer's subscript is a call, which `indexed` does not hold.
        let holding = if own.get_declaration().is_some() { Holding::Container } else { holding };
        Some(Array { expression: name, length, is_through_pointers: false, variable, holding })
    });
    arrays.collect()
}
