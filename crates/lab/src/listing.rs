//! The particle's declaration and a pass's loop, as one would write them in C for a layout.

use stridelab_sim::cost::Stage;
use stridelab_store::{Grouping, Mapping};

use super::cache_lines::{field_names, schema};

/// One line of code, and the field that it declares.
pub struct CodeLine {
    pub text: String,
    pub field: Option<usize>,
}

/// How a field of particle `i` is declared and reached.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Records,
    HotAndCold,
    Tiles(usize),
    Columns,
    Fields,
}

struct Field {
    name: &'static str,
    is_vector: bool,
    is_cold: bool,
}

fn form_of(mapping: &Mapping) -> Form {
    match mapping.layout().grouping() {
        Grouping::ByColumn => Form::Columns,
        Grouping::ByField => Form::Fields,
        Grouping::ByTemperature => Form::HotAndCold,
        _ if mapping.layout().has_rows() => Form::Records,
        _ => Form::Tiles(mapping.tile_slots()),
    }
}

fn fields() -> Vec<Field> {
    let schema = schema();
    let all = schema.columns().chunk_by(|a, b| a.field == b.field).zip(field_names());
    all.map(|(columns, name)| Field { name, is_vector: columns.len() > 1, is_cold: columns[0].hot_cold_group > 0 })
        .collect()
}

fn plain(text: impl ToString) -> CodeLine {
    CodeLine { text: text.to_string(), field: None }
}

pub fn declaration(mapping: &Mapping) -> Vec<CodeLine> {
    let (form, fields, mut lines) = (form_of(mapping), fields(), vec![plain("struct {")]);
    for (index, &Field { name, is_vector, is_cold }) in fields.iter().enumerate() {
        if form == Form::HotAndCold && is_cold && !fields[index - 1].is_cold {
            lines.push(plain("} hot[N]; struct {"));
        }
        let (kind, axes) =
            (if matches!(name, "death" | "emitter") { "int  " } else { "float" }, if is_vector { "[3]" } else { "" });
        let shape = match form {
            Form::Records | Form::HotAndCold => axes.into(),
            Form::Tiles(slots) => format!("{axes}[{slots}]"),
            Form::Columns => format!("{axes}[N]"),
            Form::Fields => format!("[N]{axes}"),
        };
        lines.push(CodeLine { text: format!("  {kind} {name}{shape};"), field: Some(index) });
    }
    lines.push(plain(match form {
        Form::Records => "} p[N];".into(),
        Form::HotAndCold => "} cold[N];".into(),
        Form::Tiles(slots) => format!("}} p[N / {slots}];"),
        Form::Columns | Form::Fields => "} p;".into(),
    }));
    lines
}

/// The heart of the pass. `k` runs over the three axes.
pub fn pass(mapping: &Mapping, stage: Stage) -> Vec<CodeLine> {
    let statements: &[&str] = match stage {
        Stage::Expire => &["if ({death} == now) kill();"],
        Stage::Age => &["{age} += dt;"],
        Stage::Move => &["{velocity} += a[k] * dt;", "{position} +=", "  {velocity} * dt;"],
        _ => &["draw({position},", "  {color}, {emitter});"],
    };
    let form = form_of(mapping);
    let mut heads = match form {
        Form::Tiles(slots) => {
            vec![format!("for (t = 0; t < N / {slots}; t++)"), format!("for (i = 0; i < {slots}; i++)")]
        }
        _ => vec!["for (i = 0; i < N; i++)".to_owned()],
    };
    if !matches!(stage, Stage::Expire | Stage::Age) {
        heads.push("for (k = 0; k < 3; k++) {".into());
    }
    let body = statements.iter().map(|&statement| {
        fields().iter().fold(format!("{}{statement}", " ".repeat(heads.len())), |text, field| {
            text.replace(&format!("{{{}}}", field.name), &access(form, field))
        })
    });
    let end = heads.last().filter(|head| head.ends_with('{')).map(|_| format!("{}}}", " ".repeat(heads.len() - 1)));
    let heads = heads.iter().enumerate().map(|(depth, head)| " ".repeat(depth) + head);
    heads.chain(body).chain(end).map(plain).collect()
}

/// Reading one particle whole.
pub fn lookup(mapping: &Mapping) -> Vec<CodeLine> {
    let (form, fields) = (form_of(mapping), fields());
    let place = match form {
        Form::Tiles(slots) => format!("s = slot(handle); t = s / {slots}; i = s % {slots};"),
        _ => "i = slot(handle);".into(),
    };
    let [first, .., last] = &fields[..] else { unreachable!("a particle has several fields") };
    [place, format!("use({}, ...,", access(form, first)), format!("    {});", access(form, last))].map(plain).into()
}

fn access(form: Form, &Field { name, is_vector, is_cold }: &Field) -> String {
    let axis = if is_vector { "[k]" } else { "" };
    match form {
        Form::Records => format!("p[i].{name}{axis}"),
        Form::HotAndCold => format!("{}[i].{name}{axis}", if is_cold { "cold" } else { "hot" }),
        Form::Tiles(_) => format!("p[t].{name}{axis}[i]"),
        Form::Columns => format!("p.{name}{axis}[i]"),
        Form::Fields => format!("p.{name}[i]{axis}"),
    }
}
