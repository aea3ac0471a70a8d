//! The rows of a PLY file. A value that is not wanted is passed over unread, so it can never stop a file.

use std::io::{self, BufRead, Read};

use super::header::{Encoding, NumberType, Property};

/// Longer than any number, so that a file with no spaces in it is not read into memory.
const MAX_WORD_BYTES: usize = 512;
const ENDS_EARLY: &str = "the file ends";

pub struct BodyReader<R> {
    file: R,
    encoding: Encoding,
    word: Vec<u8>,
}

impl<R: BufRead> BodyReader<R> {
    pub fn new(file: R, encoding: Encoding) -> Self {
        Self { file, encoding, word: Vec::new() }
    }

    /// Reads one row. `places` has, for each property, where in `values` it goes, if it is wanted.
    pub fn row(&mut self, properties: &[Property], places: &[Option<usize>], values: &mut [f64]) -> Result<(), String> {
        for (property, &place) in properties.iter().zip(places) {
            match (property.list_length, place) {
                (Some(length), _) => {
                    let length = self.value(length)? as u64;
                    self.skip(property.scalar, length)?;
                }
                (None, Some(place)) => values[place] = self.value(property.scalar)?,
                (None, None) => self.skip(property.scalar, 1)?,
            }
        }
        if self.encoding == Encoding::Ascii && !properties.is_empty() {
            // Rows that slid against their lines would be read as other points, without a sign.
            let next = self.skip_while(|byte| matches!(byte, b' ' | b'\t'))?;
            if next.is_some_and(|byte| !matches!(byte, b'\r' | b'\n')) {
                return Err(format!(
                    "its line does not have the values of the header's {} properties",
                    properties.len()
                ));
            }
        }
        Ok(())
    }

    pub fn is_at_end(&mut self) -> Result<bool, String> {
        Ok(self.file.fill_buf().map_err(describe)?.is_empty())
    }

    /// Whether there is more than the header has declared: in binary anything but white space, in ASCII a number.
    pub fn has_surplus(&mut self) -> Result<bool, String> {
        let is_blank = self.skip_while(|byte| byte.is_ascii_whitespace())?.is_none();
        Ok(!is_blank && (self.encoding != Encoding::Ascii || self.value(NumberType::F64).is_ok()))
    }

    fn value(&mut self, scalar: NumberType) -> Result<f64, String> {
        if self.encoding == Encoding::Ascii {
            self.next_word()?;
            let word = String::from_utf8_lossy(&self.word);
            let value = if scalar == NumberType::F32 { word.parse::<f32>().map(f64::from) } else { word.parse() };
            return value.or_else(|_| unusual_number(&word));
        }
        let mut bytes = [0; 8];
        let stored = &mut bytes[..scalar.bytes()];
        self.file.read_exact(stored).map_err(describe)?;
        if self.encoding == Encoding::BigEndian {
            stored.reverse();
        }
        let bits = u64::from_le_bytes(bytes);
        Ok(match scalar {
            NumberType::Signed { bytes } => ((bits << (64 - 8 * bytes)) as i64 >> (64 - 8 * bytes)) as f64,
            NumberType::Unsigned { .. } => bits as f64,
            NumberType::F32 => f32::from_bits(bits as u32).into(),
            NumberType::F64 => f64::from_bits(bits),
        })
    }

    fn skip(&mut self, scalar: NumberType, count: u64) -> Result<(), String> {
        match (self.encoding, count) {
            (Encoding::Ascii, _) => (0..count).try_for_each(|_| self.next_word()),
            (_, 1) => self.file.read_exact(&mut [0; 8][..scalar.bytes()]).map_err(describe),
            _ => {
                let bytes = count.saturating_mul(scalar.bytes() as u64);
                let skipped = io::copy(&mut self.file.by_ref().take(bytes), &mut io::sink()).map_err(describe)?;
                if skipped == bytes { Ok(()) } else { Err(ENDS_EARLY.into()) }
            }
        }
    }

    fn next_word(&mut self) -> Result<(), String> {
        self.skip_while(|byte| byte.is_ascii_whitespace())?.ok_or(ENDS_EARLY)?;
        let mut word = std::mem::take(&mut self.word);
        word.clear();
        self.skip_while(|byte| {
            let is_in_word = !byte.is_ascii_whitespace();
            if is_in_word && word.len() < MAX_WORD_BYTES {
                word.push(byte);
            }
            is_in_word
        })?;
        self.word = word;
        Ok(())
    }

    /// Returns the first byte that is not skipped, or `None` at the end of the file.
    fn skip_while(&mut self, mut skips: impl FnMut(u8) -> bool) -> Result<Option<u8>, String> {
        loop {
            let buffered = self.file.fill_buf().map_err(describe)?;
            let skipped = buffered.iter().position(|&byte| !skips(byte)).unwrap_or(buffered.len());
            let (next, is_at_end) = (buffered.get(skipped).copied(), buffered.is_empty());
            self.file.consume(skipped);
            if next.is_some() || is_at_end {
                return Ok(next);
            }
        }
    }
}

/// C libraries write what is not finite as `-nan(ind)`, `1.#QNAN` or `-1.#INF`. Anything else is an error.
fn unusual_number(word: &str) -> Result<f64, String> {
    let unsigned = word.trim_start_matches(['+', '-']).to_lowercase();
    if ["nan(", "1.#inf", "1.#ind", "1.#qnan", "1.#snan"].iter().any(|start| unsigned.starts_with(start)) {
        Ok(f64::NAN)
    } else if word.contains('\u{feff}') {
        Err("it has a byte-order mark, U+FEFF, as when two files are joined; delete that".into())
    } else if word.contains(['\u{a0}', '\u{202f}']) {
        Err("it has a non-breaking space; put plain spaces between values".into())
    } else if word.contains(',') {
        Err(format!("`{word:.40}` has a comma; save the file with decimal points, and spaces between values"))
    } else {
        Err(format!("`{word:.40}` is not a number"))
    }
}

fn describe(error: io::Error) -> String {
    if error.kind() == io::ErrorKind::UnexpectedEof { ENDS_EARLY.into() } else { error.to_string() }
}
