//! Spells out a loop by hand for one layout: structs for its arrays, and the address of each column that it names.
//!
//! It shares only the memory with the generated container. No record is copied, and the arrays are `restrict` or slices.

use stridelab_advise::harness::{Language, Shape, Storage, Word};

pub struct ByHand<'a> {
    pub language: Language,
    pub shape: &'a Shape,
    pub storage: &'a Storage,
}

impl ByHand<'_> {
    fn is_rust(&self) -> bool {
        self.language == Language::Rust
    }

    /// The count must be a multiple of the lanes.
    pub fn export(&self, pass: usize, body: &str) -> String {
        let (layout, lanes) = (self.storage.layout, self.storage.layout.lanes());
        let (symbol, body) = (layout.pass_symbol(pass), self.expand(body));
        let arrays = (0..self.storage.arrays.len()).filter(|array| body.contains(&format!("array{array}[")));
        let each = |item: &dyn Fn(usize) -> String| arrays.clone().map(item).collect::<String>();
        let (elements, record_bytes) = (each(&|array| self.element(array)), self.shape.bytes);
        if self.is_rust() {
            let parameters = each(&|array| format!(", array{array}: &mut [Element{array}]"));
            let lengths = each(&|array| format!("let array{array} = &mut array{array}[..rows];"));
            let arguments =
                each(&|array| format!(", std::slice::from_raw_parts_mut(arrays.{array}.cast(), n / {lanes})"));
            return format!(
                "mod {symbol} {{ const RECORD_BYTES: usize = {record_bytes}; {elements}
                #[inline(never)] fn sweep(n: usize, origin: usize{parameters}) {{
                    let rows = n / {lanes}; {lengths}
                    for row in 0..rows {{ for lane in 0..{lanes} {{ let i = row * {lanes} + lane; {body} }} }}
                }}
                #[unsafe(no_mangle)] unsafe extern \"C\" fn {symbol}(memory: *mut u8, n: usize, origin: usize) {{
                    let arrays = super::stridelab_main::Stridelab{layout:?}::Arrays::new(memory, n);
                    sweep(n, origin{arguments})
                }} }}\n"
            );
        }
        let parameters = each(&|array| format!(", Element{array}* __restrict array{array}"));
        let starts = self.storage.arrays.iter().enumerate().map(|(index, array)| {
            let bytes = array.element_bytes;
            format!("char* start{index} = memory + Stridelab{layout:?}_place(&end, {index}, n / {lanes} * {bytes});")
        });
        let (starts, arguments) =
            (String::from_iter(starts), each(&|array| format!(", (Element{array}*)start{array}")));
        format!(
            "namespace by_hand_{symbol} {{ {elements}
            Stridelab{layout:?}_NOINLINE void sweep(size_t n, const char* origin{parameters}) {{
                size_t rows = n / {lanes};
                for (size_t row = 0; row < rows; row++) for (size_t lane = 0; lane < {lanes}; lane++) {{
                    size_t i = row * {lanes} + lane; {body}
                }}
                Stridelab{layout:?}_HAS_EFFECTS;
            }}
            STRIDELAB_EXPORT void {symbol}(char* memory, size_t n, const char* origin) {{
                size_t end = 0; {starts}
                sweep(n, origin{arguments});
            }} }}\n"
        )
    }

    fn element(&self, index: usize) -> String {
        let (array, lanes) = (&self.storage.arrays[index], self.storage.layout.lanes());
        let member = |name: String, [rust, cpp]: [String; 2], lengths: &[usize]| match self.is_rust() {
            true => format!("{name}: {},", lengths.iter().rfold(rust, |inner, len| format!("[{inner}; {len}]"))),
            false => format!("{cpp} {name}{};", lengths.iter().map(|len| format!("[{len}]")).collect::<String>()),
        };
        let gap = |from: usize, to: usize| match to - from {
            0 => String::new(),
            bytes => member(format!("gap{from}"), ["u8".into(), "char".into()], &[bytes]),
        };
        let (mut members, mut end) = (String::new(), 0);
        for placed in &array.columns {
            let column = &self.shape.columns[placed.column];
            let word = match column.word {
                Word::F32 => ["f32".into(), "float".into()],
                Word::F64 => ["f64".into(), "double".into()],
                Word::Pointer => ["usize".into(), "void*".into()],
                Word::Signed(bytes) | Word::Unsigned(bytes) => {
                    [format!("u{}", 8 * bytes), format!("uint{}_t", 8 * bytes)]
                }
            };
            let lengths = Vec::from_iter([lanes, column.words].into_iter().filter(|&len| len > 1));
            members += &(gap(end, placed.offset) + &member(format!("column{}", placed.column), word, &lengths));
            end = placed.offset + lanes * column.bytes();
        }
        members += &gap(end, array.element_bytes);
        match self.is_rust() {
            true => format!("#[repr(C)] struct Element{index} {{ {members} }}\n"),
            false => format!("struct Element{index} {{ {members} }};\n"),
        }
    }

    fn expand(&self, body: &str) -> String {
        let mut parts = body.split('<');
        let first = parts.next().unwrap_or_default().to_owned();
        let rest = parts.map(|part| match part.split_once('>').filter(|_| part.starts_with(char::is_alphabetic)) {
            Some((inside, after)) => self.spell(inside) + after,
            None => format!("<{part}"),
        });
        first + &String::from_iter(rest)
    }

    fn spell(&self, placeholder: &str) -> String {
        let lanes = self.storage.layout.lanes();
        let (name, row, lane) = match placeholder.split_once(' ').unwrap_or((placeholder, "")) {
            ("each", _) if self.is_rust() => return format!("for row_j in 0..rows {{ for lane_j in 0..{lanes} {{"),
            ("each", _) => {
                return format!(
                    "for (size_t row_j = 0; row_j < rows; row_j++) {{ for (size_t lane_j = 0; lane_j < {lanes}; lane_j++) {{"
                );
            }
            ("end", _) => return "} }".into(),
            (name, "") => (name, "row".into(), "lane".into()),
            (name, "each") => (name, "row_j".into(), "lane_j".into()),
            (name, index) => (name, format!("{index} / {lanes}"), format!("{index} % {lanes}")),
        };
        let column = self.shape.columns.iter().position(|column| column.name == name).expect(name);
        let lane = if lanes > 1 { format!("[{lane}]") } else { String::new() };
        format!("array{}[{row}].column{column}{lane}", self.storage.array_of(column))
    }
}
