//! A PLY file's header: how its body is encoded, and the properties of each element.

/// As the format's own types, and the 64-bit integers and booleans that some tools add.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NumberType {
    Signed { bytes: usize },
    Unsigned { bytes: usize },
    F32,
    F64,
}

impl NumberType {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::Signed { bytes: 1 },
            "short" | "int16" => Self::Signed { bytes: 2 },
            "int" | "int32" => Self::Signed { bytes: 4 },
            "int64" => Self::Signed { bytes: 8 },
            "uchar" | "uint8" | "bool" => Self::Unsigned { bytes: 1 },
            "ushort" | "uint16" => Self::Unsigned { bytes: 2 },
            "uint" | "uint32" => Self::Unsigned { bytes: 4 },
            "uint64" => Self::Unsigned { bytes: 8 },
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::Signed { bytes } | Self::Unsigned { bytes } => bytes,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

/// Names are in lower case.
pub struct Property {
    pub name: String,
    pub scalar: NumberType,
    /// The type of the length that comes first, if this is a list.
    pub list_length: Option<NumberType>,
}

pub struct Element {
    pub name: String,
    pub count: u64,
    pub properties: Vec<Property>,
}

pub struct PlyHeader {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// Where the body starts.
    pub bytes: usize,
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

impl PlyHeader {
    /// From the first bytes of a file of `file_bytes`. Each line may end in LF, CR LF or CR, and comments may be in any encoding.
    pub fn parse(start: &[u8], file_bytes: u64) -> Result<Self, String> {
        let (mut encoding, mut elements, mut bytes) = (None, Vec::new(), 0);
        for line in start.split_inclusive(is_line_end) {
            let text = String::from_utf8_lossy(line).to_lowercase();
            let words: Vec<&str> = text.trim_start_matches('\u{feff}').split_ascii_whitespace().collect();
            if bytes == 0 && words != ["ply"] {
                return Err("no PLY header: the first line is not `ply`".into());
            }
            bytes += line.len();
            let broken = |problem: &str| format!("the header's line `{:.60}` {problem}", text.trim());
            match words[..] {
                ["format", "ascii", ..] => encoding = Some(Encoding::Ascii),
                ["format", "binary_little_endian", ..] => encoding = Some(Encoding::LittleEndian),
                ["format", "binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
                ["element", name, count, ..] => {
                    let count = count.parse().map_err(|_| broken("has no whole number for its count"))?;
                    elements.push(Element { name: name.to_owned(), count, properties: Vec::new() });
                }
                ["property", "list", length, scalar, name, ..] => {
                    add_property(&mut elements, name, scalar, Some(length)).map_err(broken)?;
                }
                ["property", scalar, name, ..] => add_property(&mut elements, name, scalar, None).map_err(broken)?,
                ["format" | "element" | "property", ..] => return Err(broken("is not as PLY has it")),
                ["end_header", ..] => {
                    let mut header =
                        Self { encoding: encoding.ok_or("the header has no `format` line")?, elements, bytes };
                    header.bytes += usize::from(header.ends_in_cr_lf(start, file_bytes));
                    return Ok(header);
                }
                _ => {}
            }
        }
        Err("no PLY header: there is no `end_header` in the first MiB".into())
    }

    /// An LF after the last line's CR may instead be a binary body's first byte, if other lines end in a lone CR.
    /// The file's length then decides, and where lists leave that open, the line before does.
    fn ends_in_cr_lf(&self, start: &[u8], file_bytes: u64) -> bool {
        let earlier = &start[..self.bytes - 1];
        let has_lone_cr = earlier.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n');
        let surplus =
            self.binary_bytes().and_then(|body| u128::from(file_bytes).checked_sub(self.bytes as u128 + body));
        let follows_lf = earlier.iter().rfind(|byte| is_line_end(byte)) == Some(&b'\n');
        start[self.bytes - 1..].starts_with(b"\r\n")
            && (!has_lone_cr || surplus.is_some_and(|bytes| bytes == 1) || surplus != Some(0) && follows_lf)
    }

    /// The length of the body in binary, unless it has lists.
    pub fn binary_bytes(&self) -> Option<u128> {
        let properties = self.elements.iter().filter(|it| it.count > 0).flat_map(|element| {
            let bytes = |it: &Property| u128::from(element.count) * it.scalar.bytes() as u128;
            element.properties.iter().map(move |it| it.list_length.is_none().then(|| bytes(it)))
        });
        properties.sum()
    }

    /// Refuses a header that promises more, up to and with the element `last`, than the body can hold.
    pub fn check_length(&self, last: usize, body_bytes: u64) -> Result<(), String> {
        let mut least_bytes = 0u128;
        for Element { name, count, properties } in &self.elements[..=last] {
            let widths = properties.iter().map(|property| match self.encoding {
                Encoding::Ascii => 1,
                _ => property.list_length.unwrap_or(property.scalar).bytes(),
            });
            least_bytes += u128::from(*count) * widths.sum::<usize>().max(1) as u128;
            if least_bytes > body_bytes.into() {
                return Err(format!(
                    "the header claims {count} of `{name}`, but only {body_bytes} bytes follow; is the file cut short?"
                ));
            }
        }
        Ok(())
    }
}

fn add_property(elements: &mut [Element], name: &str, scalar: &str, length: Option<&str>) -> Result<(), &'static str> {
    let known = |name| NumberType::named(name).ok_or("names an unknown type");
    let property =
        Property { name: name.to_owned(), scalar: known(scalar)?, list_length: length.map(known).transpose()? };
    elements.last_mut().ok_or("comes before any element")?.properties.push(property);
    Ok(())
}
