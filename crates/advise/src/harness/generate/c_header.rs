//! A container for C and C++, as one header. The same text is timed and handed to the user.

use std::fmt::Write;

use super::{Container, fill, identifiers, used};
use crate::harness::program::Program;
use crate::harness::shape::{Column, Shape, Word};
use crate::harness::storage::{Array, Layout, PAGE_BYTES, STAGGER_BYTES};
use crate::harness::uses::Access;

pub fn word_type(word: Word) -> String {
    match word {
        Word::F32 => "float".into(),
        Word::F64 => "double".into(),
        Word::Signed(bytes) => format!("int{}_t", 8 * bytes),
        Word::Unsigned(bytes) => format!("uint{}_t", 8 * bytes),
        Word::Pointer => "void*".into(),
    }
}

/// Whether a column may be written into a record through a `float*` or a `double*`.
pub fn is_aligned_float(shape: &Shape, column: &Column) -> bool {
    let bytes = column.word.bytes();
    column.word.is_float() && column.offset.is_multiple_of(bytes) && shape.align >= bytes
}

/// The names of the lists of the columns that a pass uses.
pub struct ColumnLists {
    /// Of its own record.
    pub own: String,
    /// Through `set`.
    pub others: String,
}

pub struct Header<'a> {
    pub container: &'a Container<'a>,
    pub program: &'a Program,
    /// Of the container's type, and the start of every other name.
    pub name: String,
}

impl Header<'_> {
    pub fn column_lists(&self) -> Vec<ColumnLists> {
        let passes = identifiers(self.program.passes.iter().map(|pass| &*pass.name));
        let lists = |pass| ColumnLists {
            own: format!("{}_used_by_{pass}", self.name),
            others: format!("{}_set_by_{pass}", self.name),
        };
        passes.iter().map(lists).collect()
    }

    pub fn text(&self) -> String {
        let (Container { shape, storage, array_names, .. }, name) = (self.container, &self.name);
        let each_array = |line: &dyn Fn(usize, &str, &str) -> String| {
            let arrays = array_names.iter().enumerate();
            arrays.map(|(index, array)| line(index, array, &self.element_type(index))).collect::<String>()
        };
        let place = |index, element: &str| format!("{name}_place(&end, {index}, rows * sizeof({element}))");
        let visit = match storage.layout {
            Layout::Aos => format!("    {name}_Record* p = &store.records[row]; \\\n    call;"),
            _ => format!(
                "    {name}_Slot slot; \\\n    {name}_Record* p = &slot.record; \\\n    \
                {name}_WITH_COPY(call, columns) \\\n    {name}_write_at(&store, row, lane, p, columns);"
            ),
        };
        let extents = shape.columns.iter().map(|column| format!("{{{}, {}}}", column.offset, column.bytes()));
        let columns = 0..shape.columns.len();
        let values = [
            ("Store", name.clone()),
            ("layout", storage.layout.to_string()),
            ("about", storage.layout.about().to_owned()),
            ("type", self.program.record_type.text.trim().to_owned()),
            ("record_bytes", shape.bytes.to_string()),
            ("page", PAGE_BYTES.to_string()),
            ("stagger", STAGGER_BYTES.to_string()),
            ("lanes", storage.layout.lanes().to_string()),
            ("column_lists", self.list_definitions()),
            ("elements", each_array(&|index, _, _| self.element_definition(index))),
            ("members", each_array(&|_, array, element| format!("    {element}* {array};\n"))),
            ("sizes", each_array(&|index, _, element| format!("    {};\n", place(index, element)))),
            (
                "places",
                each_array(&|index, array, element| {
                    format!("    store.{array} = ({element}*)(void*)((char*)memory + {});\n", place(index, element))
                }),
            ),
            ("loads", columns.clone().map(|column| self.load(column)).collect()),
            ("stores", columns.map(|column| self.store(column)).collect()),
            ("visit", visit),
            ("extents", extents.collect::<Vec<_>>().join(", ")),
            ("parameters", each_array(&|_, array, element| format!(", \\\n    {element}* __restrict all_{array}"))),
            ("arguments", each_array(&|_, array, _| format!(", \\\n    (store).{array}"))),
            ("parameter_names", each_array(&|_, array, _| format!(", \\\n        all_{array}"))),
        ];
        fill(include_str!("container.h"), &values.each_ref().map(|(key, value)| (*key, &**value)))
    }

    fn list_definitions(&self) -> String {
        let Container { shape, uses, column_names, .. } = self.container;
        let define = |name: &str, accesses: &[Access]| {
            let letter = |access: &Access| match access {
                Access::None => '-',
                Access::Read => 'r',
                Access::Written => 'w',
            };
            let letters = String::from_iter(accesses.iter().map(letter));
            let names = Vec::from_iter(used(accesses).map(|column| &*column_names[column]));
            let comment =
                if (1..=12).contains(&names.len()) { format!(" // {}", names.join(" ")) } else { String::new() };
            format!("static const char {name}[] = \"{letters}\";{comment}\n")
        };
        let mut text = define(&format!("{}_all", self.name), &vec![Access::Written; shape.columns.len()]);
        for (lists, pass) in self.column_lists().iter().zip(*uses) {
            text += &define(&lists.own, &pass.own);
            if pass.others.contains(&Access::Written) {
                text += &define(&lists.others, &pass.others);
            }
        }
        text
    }

    /// The type of an array whose elements are plain numbers.
    fn plain_word(&self, array: &Array) -> Option<Word> {
        let column = &self.container.shape.columns[array.columns[0].column];
        (array.element_bytes == column.word.bytes()).then_some(column.word)
    }

    fn element_type(&self, index: usize) -> String {
        let Container { storage, array_names, .. } = self.container;
        match self.plain_word(&storage.arrays[index]) {
            _ if storage.layout == Layout::Aos => format!("{}_Record", self.name),
            Some(word) => word_type(word),
            None => format!("{}_{}_Element", self.name, array_names[index]),
        }
    }

    fn element_definition(&self, index: usize) -> String {
        let Container { shape, storage, column_names, .. } = self.container;
        let array = &storage.arrays[index];
        if storage.layout == Layout::Aos || self.plain_word(array).is_some() {
            return String::new();
        }
        let dimension = |len| if len > 1 { format!("[{len}]") } else { String::new() };
        let gap =
            |end, bytes| if bytes > 0 { format!("    char padding_up_to_{end}[{bytes}];\n") } else { String::new() };
        let mut text = "typedef struct {\n".to_owned();
        for placed in &array.columns {
            let (column, name) = (&shape.columns[placed.column], &column_names[placed.column]);
            let (lanes, words) = (dimension(storage.layout.lanes()), dimension(column.words));
            text += &gap(placed.offset, placed.gap_bytes);
            _ = writeln!(text, "    {} {name}{lanes}{words};", word_type(column.word));
        }
        text + &gap(array.element_bytes, array.tail_bytes) + &format!("}} {};\n\n", self.element_type(index))
    }

    /// A column of the record at `row` and `lane`.
    fn place(&self, column: usize) -> String {
        let Container { shape, storage, column_names, array_names, .. } = self.container;
        let array = storage.array_of(column);
        let element = format!("store->{}[row]", array_names[array]);
        match (storage.layout, storage.layout.lanes()) {
            (Layout::Aos, _) => format!("((char*)(void*)&{element})[{}]", shape.columns[column].offset),
            _ if self.plain_word(&storage.arrays[array]).is_some() => element,
            (_, 1) => format!("{element}.{}", column_names[column]),
            _ => format!("{element}.{}[lane]", column_names[column]),
        }
    }

    fn moves_as_bytes(&self, column: &Column) -> bool {
        column.words > 1 || self.container.storage.layout == Layout::Aos
    }

    fn load(&self, index: usize) -> String {
        let (shape, place) = (self.container.shape, self.place(index));
        let column @ Column { offset, word, .. } = &shape.columns[index];
        if self.moves_as_bytes(column) {
            return format!(
                "    if (columns[{index}] != '-') memcpy(bytes + {offset}, &{place}, {});\n",
                column.bytes()
            );
        }
        let kind = if is_aligned_float(shape, column) { "LOAD_FLOAT" } else { "LOAD" };
        format!("    if (columns[{index}] != '-') {}_{kind}({}, {offset}, {place});\n", self.name, word_type(*word))
    }

    fn store(&self, index: usize) -> String {
        let (column @ Column { offset, word, .. }, place) = (&self.container.shape.columns[index], self.place(index));
        let statement = match self.moves_as_bytes(column) {
            true => format!("memcpy(&{place}, bytes + {offset}, {})", column.bytes()),
            false => format!("{}_STORE({}, {offset}, {place})", self.name, word_type(*word)),
        };
        format!("    if (columns[{index}] == 'w') {statement};\n")
    }
}
