//! A C program that does what a struct file's `fields` and passes describe.

use std::fmt::Write;

use crate::subject::{Access, Model, ModelPass};

const COMMON: &str = "
void *calloc(__SIZE_TYPE__, __SIZE_TYPE__);
static Record *advise_records;
/* Every index once, in a shuffled order. */
static unsigned *advise_order;
unsigned *advise_output, advise_sink;
static long advise_turn;
static unsigned long long advise_mix(unsigned long long bits) {
    bits = (bits + 1) * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 31) * 0xd6e8feb86659fd93 >> 20;
}
";

/// `statement` for each element of each field that `chosen` picks. In it, `@` stands for the element.
fn for_each_element(model: &Model, record: &str, statement: impl Fn(usize, bool) -> Option<String>) -> String {
    let statements = model.fields.iter().enumerate().filter_map(|(number, field)| {
        let (text, name) = (statement(number, field.scalar.is_float())?, format!("{record}.{}", field.identifier()));
        Some(match field.elements {
            1 => text.replace('@', &name),
            count @ ..=16 => (0..count).map(|k| text.replace('@', &format!("{name}[{k}]"))).collect(),
            count => format!("for (int k = 0; k < {count}; k++) {{ {} }}", text.replace('@', &format!("{name}[k]"))),
        })
    });
    statements.map(|line| line + "\n").collect()
}

fn stage(model: &Model, number: usize, pass: &ModelPass) -> String {
    let has = |wanted: &[Access], is_float: bool| {
        model
            .fields
            .iter()
            .zip(&pass.accesses)
            .any(|(field, it)| field.scalar.is_float() == is_float && it.is_some_and(|it| wanted.contains(&it)))
    };
    let [reads_floats, reads_integers] = [true, false].map(|is_float| has(&[Access::Read, Access::Update], is_float));
    let [writes_floats, writes_integers] =
        [true, false].map(|is_float| has(&[Access::Write, Access::Update], is_float));
    let is_double =
        model.fields.iter().zip(&pass.accesses).any(|(field, it)| it.is_some() && field.scalar.in_c == "double");
    let mut body = format!("{} sum = 0; unsigned bits = 1;\n", if is_double { "double" } else { "float" });
    body += &for_each_element(model, "records[i]", |field, is_float| {
        pass.accesses[field]
            .filter(|&it| it != Access::Write)
            .map(|_| if is_float { "sum += @;" } else { "bits += @;" }.into())
    });
    // Whatever is read must reach something that is written, or the compiler would drop it.
    let is_sunk = !writes_floats && !writes_integers && pass.output_bytes == 0;
    body.extend(
        (reads_integers && (writes_floats && !writes_integers || pass.work > 0))
            .then_some("sum += (int)(bits & 255);\n"),
    );
    body += &"sum = sum * 0.5f + 0.25f;\n".repeat(pass.work.div_ceil(2));
    body.extend(
        ((reads_floats || pass.work > 0) && (!writes_floats || pass.output_bytes > 0))
            .then_some("bits += sum > 0.5f;\n"),
    );
    body += &for_each_element(model, "records[i]", |field, is_float| match (pass.accesses[field]?, is_float) {
        (Access::Read, _) => None,
        (Access::Update, true) => Some("@ = @ * 0.5f + sum * 0.001f + 0.25f;".into()),
        (Access::Update, false) => Some("@ ^= bits;".into()),
        (Access::Write, _) => Some(if is_float { "@ = sum;" } else { "@ = bits;" }.into()),
    });
    let words = pass.output_bytes.div_ceil(4);
    _ = writeln!(body, "for (int k = 0; k < {words}; k++) output[visit * {words} + k] = bits + k;");
    body.extend(
        is_sunk.then_some("sunk += bits;\n").into_iter().chain((!pass.simd).then_some("__asm__ volatile(\"\");\n")),
    );
    let (visits, repeat) = ((model.count as f64 * pass.share).round() as usize, pass.repeat);
    let index = if pass.at_random { "advise_order[first + visit]" } else { "first + visit" };
    format!(
        "static __attribute__((noinline)) void advise_stage{number}(Record *records, long n) {{
            unsigned *restrict output = advise_output, sunk = 0;
            for (int sweep = 0; sweep < {repeat}; sweep++) {{
                long first = {visits} < n ? advise_mix(advise_turn++) % (n - {visits}) : 0;
                #pragma omp parallel for reduction(+: sunk)
                for (long visit = 0; visit < {visits}; visit++) {{ long i = {index}; {body} }}
                __asm__ volatile(\"\" ::: \"memory\");
            }}
            advise_sink += sunk;
        }}\n"
    )
}

pub fn text(model: &Model) -> String {
    // A field may be named as one of the compiler's macros is, such as `linux`.
    let mut text = String::from_iter(
        model.fields.iter().filter(|it| it.identifier() != "defined").map(|it| format!("#undef {}\n", it.identifier())),
    );
    let fields = model.fields.iter().map(|it| {
        format!(
            " {} {}{};",
            it.scalar.in_c,
            it.identifier(),
            if it.elements > 1 { format!("[{}]", it.elements) } else { String::new() }
        )
    });
    let words = model.passes.iter().map(|pass| pass.output_bytes.div_ceil(4)).max().unwrap_or(0);
    let values = for_each_element(model, "record", |_, is_float| {
        Some(if is_float { "@ = (number++ & 1023) / 1024.0f;" } else { "@ = number++;" }.into())
    });
    _ = write!(
        text,
        "typedef struct Record {{{} }} Record;{COMMON}
        static Record advise_make(unsigned number) {{ Record record = {{0}}; {values} return record; }}
        static void advise_set_up(long n) {{
            advise_records = calloc(n, sizeof(Record)), advise_order = calloc(n, sizeof(unsigned)), advise_output = calloc(n * {words} + 1, 4);
            for (long i = 0; i < n; i++) {{
                long other = advise_mix(i) % (i + 1);
                advise_order[i] = advise_order[other], advise_order[other] = i, advise_records[i] = advise_make(i);
            }}
            for (long word = 0; word < n * {words}; word++) advise_output[word] = 1;
        }}\n",
        String::from_iter(fields)
    );
    text.extend(model.passes.iter().enumerate().map(|(number, pass)| stage(model, number, pass)));
    let (number, churned) = (model.passes.len(), (model.count as f64 * model.churn).ceil() as usize);
    _ = write!(
        text,
        "static __attribute__((noinline)) void advise_stage{number}(Record *records, long n) {{
            for (long gone = 1; gone <= {churned}; gone++) records[advise_mix(advise_turn++) % (n - gone + 1)] = records[n - gone];
            for (long i = n - {churned}; i < n; i++) records[i] = advise_make(i);
        }}\n"
    );
    text
}
