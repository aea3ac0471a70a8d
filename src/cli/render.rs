//! `stridelab render`: one picture, a numbered sequence, or an animated GIF.

use std::io::{self, Write};

use stridelab_input::toml_file::has_extension;
use stridelab_lab::recording::Summary;
use stridelab_lab::run::{Run, RunError, RunPlan, Shots};
use stridelab_lab::screen::Screen;
use stridelab_lab::{GIF_BYTES_PER_PIXEL, GIF_EVERY, GifWriter, write_png};
use stridelab_measure::Progress;
use stridelab_memory::Lease;
use stridelab_raster::Image;
use stridelab_report::output::{Claims, Ending, Spared, WriteError, scratch_file};
use stridelab_scene::STEPS_PER_SECOND;
use stridelab_sim::{SimError, Size};

use super::Failure;
use super::args::RenderArgs;
use super::output::{ending, note, save_after};
use super::process::is_interrupted;
use super::progress::TerminalBar;
use super::run::print_summary;
use super::sequence::Pattern;
use crate::pictures::open_screen;

const MAX_PICTURES: u64 = 100_000;
/// A GIF shows a picture for at most 655 seconds.
const MAX_GIF_EVERY: u64 = 39_000;

struct Job<'a> {
    args: &'a RenderArgs,
    plan: RunPlan,
    every: u64,
    /// What the encoder needs beside the picture.
    encoder_bytes_per_pixel: u64,
}

pub fn render(args: &RenderArgs) -> Result<(), Failure> {
    let (is_gif, pattern) = (has_extension(&args.out, "gif"), Pattern::of(&args.out));
    let every = args.every.unwrap_or(if is_gif { GIF_EVERY } else { 1 });
    let refusal = match (is_gif, &pattern) {
        (false, None) => args.every.map(|_| "--every needs a sequence such as f%04d.png, or a .gif".to_owned()),
        (true, Some(_)) => Some("a .gif holds all its frames; a sequence needs a name that ends in .png".into()),
        (true, None) if every > MAX_GIF_EVERY => Some(format!("a .gif takes an --every of at most {MAX_GIF_EVERY}")),
        _ if args.frames.div_ceil(every) > MAX_PICTURES => {
            Some(format!("a sequence or a loop may have at most {MAX_PICTURES} pictures; raise --every"))
        }
        _ => None,
    };
    refusal.map_or(Ok(()), |refusal| Err(Failure::Input(refusal)))?;
    let plan = args.scene.plan(&args.switches, Some(args.frames))?;
    let job = Job { args, plan, every, encoder_bytes_per_pixel: if is_gif { GIF_BYTES_PER_PIXEL } else { 0 } };
    let summary = match pattern {
        Some(pattern) => job.sequence(&pattern),
        None if is_gif => job.animation(),
        None => job.last_frame(),
    }?;
    if args.format.json { print_summary(&summary, true) } else { Ok(()) }
}

impl Job<'_> {
    fn claims(&self) -> Claims {
        Claims::new(self.plan.scene.files())
    }

    /// Charges the encoder's memory to the budget, or refuses a picture that would not fit beside it.
    fn lease_encoder(&self, screen: &Screen) -> Result<Lease, SimError> {
        let (size, budget, all_settings) = (self.plan.size, self.plan.budget.whole(), self.plan.all_settings());
        budget.admit(size.pixels(), "pixels", |pixels| {
            let rows = Size { height: pixels.div_ceil(size.width.into()).max(1) as u32, ..size };
            screen.bytes(&all_settings, 0, rows) + pixels * self.encoder_bytes_per_pixel
        })?;
        let mut lease = budget.lease();
        lease.resize((size.pixels() * self.encoder_bytes_per_pixel) as usize)?;
        Ok(lease)
    }

    fn shoot(&self, first: u64, keep: &mut dyn FnMut(u64, &Image) -> Result<(), RunError>) -> Result<Summary, Failure> {
        let (plan, args) = (&self.plan, self.args);
        let screen = open_screen(&plan.all_settings(), args.adapter.name.as_deref(), &plan.budget)?;
        let _encoder = self.lease_encoder(&screen)?;
        plan.check_drawn(&screen)?;
        let mut simulation = plan.start()?;
        simulation.color_by = args.color_by;
        simulation.set_split(args.split);
        let shots = Some(Shots { first, every: self.every, turn_degrees: args.turn, keep });
        let run = Run { plan, frames: args.frames, screen: Some(screen), shots, recorder: None, trace: None };
        let summary = run.finish(&mut simulation, &mut TerminalBar::new())?;
        simulation.counts().warnings().for_each(|warning| note(format_args!("warning: {warning}")));
        Ok(summary)
    }

    fn last_frame(&self) -> Result<Summary, Failure> {
        let (mut out, mut written) = (Some(self.claims().output(&self.args.out)?), None);
        let summary = self.shoot(self.args.frames - 1, &mut |_, image| {
            written = out.take().map(|out| out.save(|out| write_png(image, out))).transpose()?;
            Ok(())
        })?;
        note(format_args!("wrote {}", written.ok_or(Failure::Interrupted)?.display()));
        Ok(summary)
    }

    /// An older sequence is replaced only once the new one is complete, so that no way of ending mixes the two.
    fn sequence(&self, pattern: &Pattern) -> Result<Summary, Failure> {
        let (count, older) = (self.args.frames.div_ceil(self.every), pattern.existing_numbers());
        if let Some((first, last)) = older.range(count..).next().zip(older.last()) {
            return Err(Failure::Input(format!(
                "{} to {} are left from a longer sequence, and would pass for part of this one; \
                 delete them or choose another name",
                pattern.nth(*first).display(),
                pattern.nth(*last).display()
            )));
        }
        // Checked now and claimed again later, since a process cannot hold so many files open.
        let claim = |pattern: &Pattern, number| self.claims().output(&pattern.nth(number));
        // One new name stands for all: the last, which is the longest.
        let new = (0..count).rev().find(|number| !older.contains(number));
        let mut bar = TerminalBar::new();
        for (done, &number) in (0..).zip(older.iter().chain(&new)) {
            if !bar.report("checking", done, older.len() as u64 + 1) {
                return Err(Failure::Interrupted);
            }
            claim(pattern, number)?;
        }
        drop(bar);
        let (draft, mut last) = ((!older.is_empty()).then(|| pattern.partial()), None);
        let summary = self.shoot(0, &mut |number, image| {
            claim(draft.as_ref().unwrap_or(pattern), number)?.save(|out| write_png(image, out))?;
            last = Some(number);
            Ok(())
        });
        let Some(last) = last else { return summary };
        if let Some(draft) = draft {
            if !summary.as_ref().is_ok_and(|summary| ending(summary.frames, self.args.frames) == Ending::Complete) {
                note(Spared { older: pattern.path(), partial: draft.path() });
                return summary;
            }
            for number in 0..count {
                claim(pattern, number)?.adopt(&draft.nth(number))?;
            }
        }
        note(format_args!("wrote {} to {}", pattern.nth(0).display(), pattern.nth(last).display()));
        summary
    }

    fn animation(&self) -> Result<Summary, Failure> {
        let path = &self.args.out;
        let (out, failed) = (self.claims().output(path)?, |error| WriteError::new(path, error));
        let mut draft = scratch_file().map_err(|error| Failure::Other(error.to_string()))?;
        let mut encoder = GifWriter::start(io::BufWriter::new(&draft), self.plan.size).map_err(failed)?;
        // Browsers show a picture of less than two hundredths for ten. So with every frame, one in six is left out.
        let tick = if self.every == 1 { 2.0 } else { 1.0 };
        let hundredths_until = |number: u64| {
            let frame = (number * self.every).min(self.args.frames);
            (frame as f64 * 100.0 / STEPS_PER_SECOND / tick).round() * tick
        };
        let summary = self.shoot(0, &mut |number, image| {
            let delay = hundredths_until(number + 1) - hundredths_until(number);
            if delay == 0.0 {
                return Ok(());
            }
            Ok(encoder.push(image.rgb(), delay.max(2.0) as u16).map_err(failed)?)
        })?;
        if is_interrupted() && summary.frames == 0 {
            return Err(Failure::Interrupted);
        }
        encoder.finish().and_then(|mut out| out.flush()).map_err(failed)?;
        io::Seek::rewind(&mut draft).map_err(failed)?;
        save_after(ending(summary.frames, self.args.frames), out, |out| io::copy(&mut draft, out).map(drop))?;
        Ok(summary)
    }
}
