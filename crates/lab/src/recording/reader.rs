//! Reads a recording, also after a spreadsheet or a person has saved it again.

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use bytesize::ByteSize;
use csv::StringRecord;
use stridelab_measure::{FORMAT, default_budget};
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::Key;

use super::frames::{COUNTS, SCENE_KEYS, WARMING_UP};
use super::{Heading, Recording, RecordingError};
use crate::SettingTexts;

/// How far down the header may be, under titles and notes.
const MAX_TITLE_ROWS: usize = 50;

impl Recording {
    pub fn read(path: &Path) -> Result<Self, RecordingError> {
        let failure = |reason| RecordingError { path: path.to_owned(), reason };
        let mut file = stridelab_platform::open_file(path).map_err(|error| failure(error.to_string()))?;
        // The text, and about as much again for its columns.
        let (length, most) = (file.bytes, default_budget().limit_bytes() as u64 / 2);
        if length > most {
            let (length, most) = (ByteSize(length), ByteSize(most));
            return Err(failure(format!("the file has {length}, but memory holds a recording of about {most}")));
        }
        let mut bytes = Vec::with_capacity(length as usize);
        file.reader.read_to_end(&mut bytes).map_err(|error| failure(error.to_string()))?;
        Self::parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(failure)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let found = [b',', b';', b'\t', b'|'].into_iter().find_map(|separator| {
            let mut csv = csv::ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .from_reader(text.as_bytes());
            let is_header = |row: &StringRecord| {
                row.iter().any(|cell| name_of(cell) == "frame") && row.iter().any(|cell| name_of(cell).ends_with("_ms"))
            };
            let header = csv.records().take(MAX_TITLE_ROWS).flatten().find(is_header)?;
            Some((csv, header, separator))
        });
        let (mut csv, header, separator) = found.ok_or("no header with `frame` and a time such as `total_ms`")?;
        let mut columns = Columns::new(header, separator)?;

        let mut recording =
            Self { lacks_gpu_column: columns.times[Timer::GpuDraw.index()].is_none(), ..Self::default() };
        let (mut row, mut previous) = (StringRecord::new(), StringRecord::new());
        while csv.read_record(&mut row).map_err(|error| error.to_string())? {
            // A run that was killed may end in part of a row.
            let is_cut = row.len() < columns.header.len()
                && csv.position().byte() == text.len() as u64
                && !text.ends_with(['\n', '\r']);
            if is_cut || row.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            columns.append(&row, &previous, &mut recording)?;
            std::mem::swap(&mut row, &mut previous);
        }
        if !recording.frames.is_empty() {
            columns.finish(&previous, &mut recording);
        }
        Ok(recording)
    }
}

fn name_of(cell: &str) -> String {
    cell.trim().to_lowercase().replace([' ', '-'], "_")
}

/// A whole number as a spreadsheet may have formatted it, in plain digits. `None` if it is none, or is ambiguous.
///
/// `1.000` is a thousand where the times have decimal commas, and one where they have points.
fn plain_digits(cell: &str, decimal_mark: Option<char>) -> Option<String> {
    let (sign, cell) = cell.strip_prefix('-').map_or(("", cell), |rest| ("-", rest));
    let is_decimals = |(at, mark): &(usize, &str)| {
        let zeros = &cell[at + 1..];
        zeros.bytes().all(|digit| digit == b'0') && (zeros.len() != 3 || mark.chars().next() == decimal_mark)
    };
    let whole = cell.rmatch_indices(['.', ',']).next().filter(is_decimals).map_or(cell, |(at, _)| &cell[..at]);
    let is_separator = |letter: char| ".,'’".contains(letter) && Some(letter) != decimal_mark || letter.is_whitespace();
    let groups = Vec::from_iter(whole.split(is_separator));
    let is_grouped = match groups[..] {
        [_] => true,
        [_, _] if decimal_mark.is_none() && whole.contains('.') => false,
        [first, ref middle @ .., last] => {
            first.len() <= 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3)) && last.len() == 3
        }
        [] => false,
    };
    let are_digits = groups.iter().all(|group| !group.is_empty() && group.bytes().all(|digit| digit.is_ascii_digit()));
    (is_grouped && are_digits).then(|| format!("{sign}{}", groups.concat()))
}

/// Where each known column is.
struct Columns {
    header: StringRecord,
    separator: u8,
    frame: usize,
    format: Option<usize>,
    warming_up: Option<usize>,
    times: Vec<Option<usize>>,
    settings: Vec<(Key, usize)>,
    /// The decimal mark of the first time that had one.
    decimal_mark: Option<char>,
}

impl Columns {
    fn new(header: StringRecord, separator: u8) -> Result<Self, String> {
        let header: StringRecord = header.iter().map(name_of).collect();
        let mut seen = std::collections::HashSet::new();
        if let Some(name) = header.iter().find(|&name| !name.is_empty() && !seen.insert(name)) {
            return Err(format!("the column `{name}` appears twice"));
        }
        let find = |name: &str| header.iter().position(|other| other == name);
        let times: Vec<_> = Timer::all().map(|timer| find(&format!("{}_ms", timer.name()))).collect();
        if times.iter().all(Option::is_none) {
            return Err("no column is the time of a stage, such as `move_ms`, or `total_ms`".into());
        }
        let settings = Key::all().filter_map(|key| Some((key, find(key.column())?))).collect();
        let (frame, format) = (find("frame").expect("that made it the header"), find("format"));
        let warming_up = find(WARMING_UP);
        Ok(Self { header, separator, frame, format, warming_up, times, settings, decimal_mark: None })
    }

    fn cell(row: &StringRecord, column: Option<usize>) -> Option<&str> {
        Some(row.get(column?)?.trim()).filter(|cell| !cell.is_empty())
    }

    fn broken(&self, row: &StringRecord, column: usize, problem: &str) -> String {
        let (line, cell) = (row.position().map_or(0, csv::Position::line), row.get(column).unwrap_or_default());
        format!("row {line}, column `{}`: `{cell:.40}` {problem}", &self.header[column])
    }

    fn count<T: FromStr>(&self, row: &StringRecord, column: Option<usize>) -> Result<Option<T>, String> {
        let parse = |(column, cell): (usize, &str)| {
            let count = plain_digits(cell, self.decimal_mark).and_then(|digits| digits.parse().ok());
            count.ok_or_else(|| self.broken(row, column, "is not a whole number in plain digits"))
        };
        column.zip(Self::cell(row, column)).map(parse).transpose()
    }

    fn time(&mut self, row: &StringRecord, column: Option<usize>) -> Result<Option<f64>, String> {
        let Some((column, cell)) = column.zip(Self::cell(row, column)) else { return Ok(None) };
        let mark = cell.chars().find(|letter| matches!(letter, '.' | ','));
        self.decimal_mark = self.decimal_mark.or(mark);
        let could_be_thousands =
            self.separator == b',' && cell.split_once(',').is_some_and(|(_, after)| after.len() == 3);
        if could_be_thousands || mark.is_some() && mark != self.decimal_mark {
            return Err(self.broken(row, column, "may have a thousands separator; save the numbers without them"));
        }
        let time = if mark == Some(',') { cell.replace(',', ".").parse() } else { cell.parse::<f64>() };
        let time = time.ok().filter(|time| (0.0..1e12).contains(time));
        time.map(Some).ok_or_else(|| self.broken(row, column, "is not a time in milliseconds"))
    }

    fn append(&mut self, row: &StringRecord, previous: &StringRecord, recording: &mut Recording) -> Result<(), String> {
        if let Some(column) = self.format
            && self.count(row, self.format)?.is_some_and(|format: u64| format != u64::from(FORMAT))
        {
            return Err(self.broken(
                row,
                column,
                &format!("is not format {FORMAT}, the newest that this version reads"),
            ));
        }
        if row.iter().skip(self.header.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(self.broken(row, self.header.len() - 1, "is followed by more cells than the header names"));
        }
        let mut times = [None; Timer::COUNT];
        for (timer, time) in times.iter_mut().enumerate() {
            *time = self.time(row, self.times[timer])?;
        }
        let frame: i64 = self.count(row, Some(self.frame))?.ok_or_else(|| self.broken(row, self.frame, "is empty"))?;
        if recording.frames.last().is_some_and(|&last| frame <= last) {
            return Err(self.broken(row, self.frame, "is not after the frame above it; sort the rows by `frame`"));
        }
        let text = |row, column| Self::cell(row, Some(column));
        let unchanged = |&(_, column): &(Key, usize)| text(row, column) == text(previous, column);
        let switched_to = (recording.frames.is_empty() || !self.settings.iter().all(unchanged)).then(|| {
            // Known values get their usual spelling back.
            let tidy = |key: Key, text: &str| {
                let plain = plain_digits(text, self.decimal_mark).unwrap_or_else(|| text.replace(',', "."));
                key.parse(&plain).map_or(text.to_owned(), |value| value.to_string())
            };
            SettingTexts(
                self.settings.iter().filter_map(|&(key, column)| Some((key, tidy(key, text(row, column)?)))).collect(),
            )
        });
        let is_warmup = self.count(row, self.warming_up)?.map_or(frame < 0, |mark: u64| mark != 0);
        recording.append(frame, is_warmup, times, switched_to);
        Ok(())
    }

    /// Takes what only the last row is asked for. No report needs it, so what cannot be read is left out.
    fn finish(&self, last: &StringRecord, recording: &mut Recording) {
        let find = |name: &str| self.header.iter().position(|other| other == name);
        for (count, name) in recording.last_counts.iter_mut().zip(COUNTS) {
            *count = self.count(last, find(name)).unwrap_or_default();
        }
        let text = |name| Self::cell(last, find(name)).map(|text| text.strip_prefix('\'').unwrap_or(text).to_owned());
        let warmup = self.count(last, find("warmup")).unwrap_or_default();
        let scene_keys = text(SCENE_KEYS).unwrap_or_default().split_whitespace().flat_map(Key::named).collect();
        recording.heading = Heading { scene: text("scene"), warmup, machine: text("machine"), scene_keys };
    }
}
