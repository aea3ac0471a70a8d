//! The last line of generated code, by which `--emit` knows a file that it may replace.

use std::io::Read;
use std::path::Path;

/// No generated file is longer.
const MAX_BYTES: u64 = 16 << 20;

/// White space takes no part in the checksum, since a formatter or version control may change it.
fn seal_of(code: &str) -> String {
    let bytes = code.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let checksum =
        bytes.fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("// `stridelab advise --emit` may replace this file until it is edited: {checksum:016x}")
}

pub fn sealed(code: &str) -> String {
    format!("{code}\n{}\n", seal_of(code))
}

/// Whether the file is generated code, and has not been edited since.
pub fn is_sealed(path: &Path) -> bool {
    let mut text = String::new();
    std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_string(&mut text)).is_ok()
        && text.trim_end().rsplit_once('\n').is_some_and(|(code, last_line)| last_line == seal_of(code))
}
