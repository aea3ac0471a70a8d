//! `stridelab render`: one picture, a numbered sequence, or an animated GIF.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use stridelab_lab::measure::Summary;
use stridelab_lab::output::{Claims, WriteError};
use stridelab_lab::run::{Run, RunError, RunPlan, Shots};
use stridelab_raster::Image;
use stridelab_scene::STEPS_PER_SECOND;
use stridelab_scene::toml_file::has_extension;

use super::Failure;
use super::args::RenderArgs;
use super::output::{note, save};
use super::process::is_interrupted;
use super::progress::TerminalBar;
use super::run::print_summary;
use crate::pictures::{open_screen, write_png};

const MAX_PICTURES: u64 = 100_000;
/// 20 pictures a second, which a GIF's hundredths of a second can say exactly.
const GIF_EVERY: u64 = 3;
/// How coarsely the palette samples a picture, from 1 to 30.
const GIF_PALETTE_SPEED: i32 = 10;

/// A file name around `%d` or `%04d`.
struct Pattern<'a> {
    path: &'a Path,
    before: &'a str,
    digits: usize,
    after: &'a str,
}

impl<'a> Pattern<'a> {
    fn of(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let digits = if width.is_empty() { 0 } else { width.strip_prefix('0')?.parse::<u8>().ok()?.into() };
            Some(Self { path, before: &name[..at], digits, after })
        })
    }

    fn nth(&self, number: u64) -> PathBuf {
        self.path.with_file_name(format!("{}{number:0digits$}{}", self.before, self.after, digits = self.digits))
    }
}

struct Job<'a> {
    args: &'a RenderArgs,
    plan: RunPlan,
    every: u64,
}

pub fn render(args: &RenderArgs) -> Result<(), Failure> {
    let (is_gif, pattern) = (has_extension(&args.out, "gif"), Pattern::of(&args.out));
    let every = args.every.unwrap_or(if is_gif { GIF_EVERY } else { 1 });
    let refusal = match (is_gif, &pattern) {
        (false, None) => args.every.map(|_| "--every needs a sequence such as f%04d.png, or a .gif".to_owned()),
        (true, Some(_)) => Some("a .gif holds all its frames; a sequence needs a name that ends in .png".into()),
        _ if args.frames.div_ceil(every) > MAX_PICTURES => {
            Some(format!("a sequence or a loop may have at most {MAX_PICTURES} pictures; raise --every"))
        }
        _ => None,
    };
    refusal.map_or(Ok(()), |refusal| Err(Failure::Input(refusal)))?;
    let job = Job { args, plan: args.scene.plan(&args.switches, Some(args.frames))?, every };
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

    fn shoot(&self, first: u64, keep: &mut dyn FnMut(u64, &Image) -> Result<(), RunError>) -> Result<Summary, Failure> {
        let (plan, args) = (&self.plan, self.args);
        let screen = open_screen(&plan.all_settings(), args.adapter.name.as_deref(), &plan.budget)?;
        plan.check_drawn(&screen)?;
        let mut simulation = plan.start()?;
        simulation.color_by = args.color_by;
        let shots = Some(Shots { first, every: self.every, turn_degrees: args.turn, keep });
        let run = Run { plan, frames: args.frames, screen: Some(screen), shots, recorder: None, trace: None };
        Ok(run.finish(&mut simulation, &mut TerminalBar::new())?)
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

    fn sequence(&self, pattern: &Pattern) -> Result<Summary, Failure> {
        // Checked now and claimed again later, since a process cannot hold so many files open.
        let claim = |number| self.claims().output(&pattern.nth(number));
        (0..self.args.frames.div_ceil(self.every)).try_for_each(|number| claim(number).map(drop))?;
        let mut written = None;
        let summary = self.shoot(0, &mut |number, image| {
            written = Some(claim(number)?.save(|out| write_png(image, out))?);
            Ok(())
        });
        written.inspect(|last| note(format_args!("wrote {} to {}", pattern.nth(0).display(), last.display())));
        summary
    }

    fn animation(&self) -> Result<Summary, Failure> {
        let path = &self.args.out;
        let (out, failed) = (self.claims().output(path)?, |error| WriteError::new(path, io::Error::other(error)));
        let [width, height] = [self.plan.size.width, self.plan.size.height].map(|side| side as u16);
        let mut draft = tempfile::tempfile().map_err(|error| WriteError::new(path, error))?;
        let mut encoder = gif::Encoder::new(io::BufWriter::new(&draft), width, height, &[]).map_err(failed)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
        let hundredths_until = |number: u64| ((number * self.every) as f64 * 100.0 / STEPS_PER_SECOND).round();
        let summary = self.shoot(0, &mut |number, image| {
            let pixels = Vec::from_iter(image.rgb());
            let mut frame = gif::Frame::from_rgb_speed(width, height, pixels.as_flattened(), GIF_PALETTE_SPEED);
            // Browsers show a picture of less than two hundredths for ten.
            frame.delay = (hundredths_until(number + 1) - hundredths_until(number)).max(2.0) as u16;
            Ok(encoder.write_frame(&frame).map_err(failed)?)
        })?;
        if is_interrupted() && summary.frames == 0 {
            return Err(Failure::Interrupted);
        }
        encoder.into_inner().map_err(failed)?.flush().map_err(|error| WriteError::new(path, error))?;
        save(out, |out| io::Seek::rewind(&mut draft).and_then(|()| io::copy(&mut draft, out)).map(drop))?;
        Ok(summary)
    }
}
