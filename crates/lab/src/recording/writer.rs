//! A recording's rows, as CSV.

use std::io::{self, Write};

use stridelab_measure::FORMAT;
use stridelab_report::units::as_text;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::Key;

use super::frames::{COUNTS, SCENE_KEYS, WARMING_UP};
use super::{Heading, Row};

pub struct RowWriter<W: Write>(csv::Writer<W>);

impl<W: Write> RowWriter<W> {
    /// Writes the header.
    pub fn start(out: W) -> io::Result<Self> {
        let counts = ["frame"].into_iter().chain(COUNTS).map(String::from);
        let times = Timer::all().map(|timer| format!("{}_ms", timer.name()));
        let rest = Key::all().map(Key::column).chain(["format", "scene", "warmup", "machine", WARMING_UP, SCENE_KEYS]);
        let mut writer = Self(csv::Writer::from_writer(out));
        writer.write(counts.chain(times).chain(rest.map(String::from)))?;
        writer.flush().map(|()| writer)
    }

    pub fn push(&mut self, heading: &Heading, row: &Row) -> io::Result<()> {
        let counts = [row.frame.to_string()].into_iter().chain(row.counts().map(|count| count.to_string()));
        let times = Timer::all().map(|timer| row.cost.times.ms(timer).map(|ms| format!("{ms:.6}")).unwrap_or_default());
        let settings = row.settings.iter().map(|setting| setting.to_string());
        let rest = [
            FORMAT.to_string(),
            as_text(heading.scene.as_deref()),
            heading.warmup.map(|frames| frames.to_string()).unwrap_or_default(),
            as_text(heading.machine.as_deref()),
            u8::from(row.is_warmup).to_string(),
            Vec::from_iter(heading.scene_keys.iter().map(|key| key.column())).join(" "),
        ];
        self.write(counts.chain(times).chain(settings).chain(rest))
    }

    /// Keeps the kind of an I/O error, which the library's own conversion would hide.
    fn write(&mut self, cells: impl Iterator<Item = String>) -> io::Result<()> {
        self.0.write_record(cells).map_err(|error| match error.kind() {
            csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
            _ => error.into(),
        })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    /// It lacks the rows that have not been flushed.
    pub fn written(&self) -> &W {
        self.0.get_ref()
    }

    pub fn into_inner(self) -> io::Result<W> {
        self.0.into_inner().map_err(|error| error.into_error())
    }
}
