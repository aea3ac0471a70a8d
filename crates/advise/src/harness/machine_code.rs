//! What the compiler made of a pass: whether it computes with vectors, which calls are left in it, and which bytes of
//! a global it touches. Only x86-64 is decoded.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use object::{Architecture, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SymbolKind};
use serde::Serialize;

use super::error::Result;

/// Parts of the names of functions that only run on the way to a crash.
const FAILING: [&str; 8] = ["panic", "_fail", "abort", "throw", "terminate", "_Unwind_", "__cxa_", "__gxx_"];
/// Compilers call these for plain copies.
const COPYING: [&str; 4] = ["memcpy", "memmove", "memset", "memcmp"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", content = "name", rename_all = "snake_case")]
pub enum Call {
    /// Of the user's own.
    Function(String),
    /// In a shared library, such as `sinf`.
    Library(String),
    /// Through a pointer, as to a virtual function.
    Indirect,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct MachineCode {
    /// The widest vectors that it computes with, or 0 if it is scalar. `None` if the code could not be read.
    pub vector_bits: Option<usize>,
    pub calls: BTreeSet<Call>,
}

/// Bytes of a global that an instruction uses.
pub enum Touch {
    Load(Range<usize>),
    Store(Range<usize>),
    /// Through a register, so perhaps with an index added.
    Near(Range<usize>),
}

struct Function<'a> {
    name: &'a str,
    code: &'a [u8],
}

pub struct Library<'a> {
    is_x86: bool,
    /// By address. Equal functions may have been merged, and then have several names.
    functions: BTreeMap<u64, Function<'a>>,
    addresses: HashMap<&'a str, u64>,
    globals: Vec<(&'a str, Range<u64>)>,
    /// What the loader writes into each slot of the global offset table.
    slots: HashMap<u64, Slot<'a>>,
}

enum Slot<'a> {
    Address(u64),
    Import(&'a str),
}

impl<'a> Library<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let file = object::File::parse(bytes)?;
        let functions = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(|symbol| {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let code = section.data_range(symbol.address(), symbol.size()).ok()??;
            Some((symbol.address(), Function { name: symbol.name().ok()?, code }))
        });
        let slots = file.dynamic_relocations().into_iter().flatten().filter_map(|(address, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                return Some((address, Slot::Address(relocation.addend() as u64)));
            };
            let symbol = file.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
            let slot =
                if symbol.is_undefined() { Slot::Import(symbol.name().ok()?) } else { Slot::Address(symbol.address()) };
            (symbol.kind() == SymbolKind::Text).then_some((address, slot))
        });
        let is_x86 = file.architecture() == Architecture::X86_64;
        let functions = Vec::from_iter(functions);
        let addresses = functions.iter().map(|(address, function)| (function.name, *address)).collect();
        let globals = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Data);
        let globals =
            globals.filter_map(|it| Some((it.name().ok()?, it.address()..it.address() + it.size()))).collect();
        Ok(Self { is_x86, addresses, globals, functions: BTreeMap::from_iter(functions), slots: slots.collect() })
    }

    /// How a function uses the global whose symbol contains `global`. `None` if it may hand that to another function.
    pub fn touches(&self, function: &str, global: &str) -> Option<Vec<Touch>> {
        let (_, record) = self.globals.iter().find(|(name, _)| name.contains(global))?;
        let address = *self.addresses.get(function).filter(|_| self.is_x86)?;
        let (mut touches, mut bases, mut displaced, mut calls) = (Vec::new(), Vec::new(), Vec::new(), false);
        for instruction in Decoder::with_ip(64, self.functions[&address].code, address, DecoderOptions::NONE) {
            let (mnemonic, size) = (instruction.mnemonic(), instruction.memory_size().size());
            calls |= match self.function_named_by(&instruction) {
                Some((_, name)) if FAILING.iter().any(|part| name.contains(part)) => false,
                // The compiler may have built the global's address into a copy of that function.
                Some((Some(_), _)) => return None,
                Some((None, _)) => true,
                None => mnemonic == Mnemonic::Call,
            };
            if !instruction.is_ip_rel_memory_operand() {
                let has_memory =
                    (0..instruction.op_count()).any(|operand| instruction.op_kind(operand) == OpKind::Memory);
                let is_stack = instruction.memory_base() == Register::RSP;
                let is_nop = mnemonic == Mnemonic::Nop;
                displaced.extend(
                    (has_memory && !is_stack && !is_nop).then_some((instruction.memory_displacement64(), size)),
                );
                continue;
            }
            let target = instruction.ip_rel_memory_address();
            let offset = target.wrapping_sub(record.start);
            let bytes = offset as usize..(offset as usize).wrapping_add(size);
            match mnemonic {
                // A loop may count up to the address just past the end.
                Mnemonic::Lea => bases.extend((record.start..=record.end).contains(&target).then_some(offset)),
                _ if !record.contains(&target) => {}
                Mnemonic::Cmp | Mnemonic::Test => touches.push(Touch::Load(bytes)),
                _ if instruction.op0_kind() == OpKind::Memory => touches.push(Touch::Store(bytes)),
                _ => touches.push(Touch::Load(bytes)),
            }
        }
        // Registers are not followed: any operand may be relative to any address that was taken.
        let near = bases.iter().flat_map(|base| {
            displaced.iter().chain(&[(0, 0)]).map(|(displacement, size)| {
                let start = base.wrapping_add(*displacement) as usize;
                Touch::Near(start..start.saturating_add(*size))
            })
        });
        touches.extend(near);
        (bases.is_empty() || !calls).then_some(touches)
    }

    /// The function that an instruction calls, jumps to or takes the address of: its address, unless it is in another
    /// library, and its name.
    fn function_named_by(&self, instruction: &Instruction) -> Option<(Option<u64>, String)> {
        let target = match instruction.is_ip_rel_memory_operand() {
            true => instruction.ip_rel_memory_address(),
            false => instruction.near_branch_target(),
        };
        let address = match self.slots.get(&target) {
            Some(Slot::Import(name)) => return Some((None, demangled(name))),
            Some(Slot::Address(address)) => *address,
            None => target,
        };
        Some((Some(address), demangled(self.functions.get(&address)?.name)))
    }

    /// Reads an exported function, and the generated functions that it calls.
    pub fn inspect(&self, name: &str) -> MachineCode {
        let Some(&start) = self.addresses.get(name).filter(|_| self.is_x86) else { return MachineCode::default() };
        let (mut waiting, mut seen) = (vec![start], BTreeSet::from([start]));
        let (mut bits, mut calls, mut calls_a_pointer, mut loads_a_function) = (0, BTreeSet::new(), false, false);
        while let Some(address) = waiting.pop() {
            for instruction in Decoder::with_ip(64, self.functions[&address].code, address, DecoderOptions::NONE) {
                bits = bits.max(vector_bits(&instruction));
                let is_call = instruction.mnemonic() == Mnemonic::Call;
                let Some((target, name)) = self.function_named_by(&instruction) else {
                    calls_a_pointer |= is_call && instruction.op0_kind() != OpKind::NearBranch64;
                    continue;
                };
                // LLVM keeps the address of a function that a loop calls in a register.
                loads_a_function |= instruction.mnemonic() == Mnemonic::Mov;
                if name.contains("Stridelab") || name.starts_with("stridelab_") {
                    waiting.extend(target.filter(|&target| seen.insert(target)));
                } else if !FAILING.iter().any(|part| name.contains(part)) && !COPYING.contains(&&*name) {
                    calls.insert(if target.is_some() { Call::Function(name) } else { Call::Library(name) });
                }
            }
        }
        calls.extend((calls_a_pointer && !loads_a_function).then_some(Call::Indirect));
        MachineCode { vector_bits: Some(bits), calls }
    }
}

/// Without parameters, and without the suffix of a specialised copy.
fn demangled(symbol: &str) -> String {
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return format!("{name:#}").replace("stridelab_measured::", "");
    }
    let symbol = symbol.split('.').next().unwrap_or(symbol);
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let name = cpp_demangle::Symbol::new(symbol).ok().filter(|_| symbol.starts_with("_Z"));
    name.and_then(|name| name.demangle_with_options(&options).ok()).unwrap_or_else(|| symbol.to_owned())
}

/// The width of an instruction that does arithmetic on vectors, and otherwise 0. Moves and bit operations do not count,
/// since scalar code uses them too.
fn vector_bits(instruction: &Instruction) -> usize {
    const FLOAT: [&str; 13] =
        ["add", "sub", "mul", "div", "sqrt", "rsqrt", "rcp", "min", "max", "cmp", "fm", "fnm", "cvt"];
    const INTEGER: [&str; 10] = ["padd", "psub", "pmul", "pmadd", "pmin", "pmax", "pcmpgt", "psll", "psr", "pabs"];
    let name = format!("{:?}", instruction.mnemonic()).to_lowercase();
    let name = name.strip_prefix('v').unwrap_or(&name);
    let is_packed = name.ends_with("ps") || name.ends_with("pd");
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    let bits = |register: Register| {
        let is_in = |first: Register, last: Register| (first..=last).contains(&register);
        let widths = [
            (Register::XMM0, Register::XMM31, 128),
            (Register::YMM0, Register::YMM31, 256),
            (Register::ZMM0, Register::ZMM31, 512),
        ];
        widths.into_iter().find(|&(first, last, _)| is_in(first, last)).map_or(0, |(.., bits)| bits)
    };
    match is_packed && starts(&FLOAT) || starts(&INTEGER) {
        true => bits(instruction.op0_register()).max(bits(instruction.op1_register())),
        false => 0,
    }
}
