//! How many particles the window draws.

use std::fmt;
use std::str::FromStr;

use stridelab_input::parse_count;

use super::Gpu;

/// All are simulated, extracted and sorted whatever it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DrawLimit {
    #[default]
    Auto,
    All,
    Count(u64),
}

impl DrawLimit {
    /// `gpu` is the adapter that draws, unless the CPU does.
    pub fn on(self, gpu: Option<&Gpu>) -> usize {
        match (self, gpu.map(|gpu| gpu.adapter.get_info().device_type)) {
            (Self::Count(count), _) => count as usize,
            (Self::Auto, Some(wgpu::DeviceType::IntegratedGpu)) => 2_000_000,
            _ => usize::MAX,
        }
    }
}

impl fmt::Display for DrawLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => formatter.write_str("auto"),
            Self::All => formatter.write_str("all"),
            Self::Count(count) => formatter.write_str(&stridelab_input::short_count(*count)),
        }
    }
}

impl FromStr for DrawLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let word = [Self::Auto, Self::All].into_iter().find(|word| word.to_string().eq_ignore_ascii_case(text));
        word.or(parse_count(text).map(Self::Count)).ok_or("expected auto, all, or a count such as 100k")
    }
}
