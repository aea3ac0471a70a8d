//! Which graphics adapter to use: the best that works.

use std::io::Write;

use wgpu::{DeviceType, PowerPreference};

#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    #[error(
        "no graphics adapter was found; install a Vulkan driver (mesa-vulkan-drivers needs no GPU), \
        or use `--renderer cpu`, which needs none"
    )]
    NoAdapter,
    #[error("no graphics adapter has `{wanted}` in its name; there are {}", names.join("; "))]
    NoSuchAdapter { wanted: String, names: Vec<String> },
    #[error(
        "no graphics adapter works; `--renderer cpu` needs none{}",
        String::from_iter(.0.iter().map(|it| format!("\n  {it}")))
    )]
    NoneWorks(Vec<PassedOver>),
    #[error("`renderer=gpu` is unavailable here: {0}.")]
    Unavailable(String),
}

impl GpuError {
    /// For a caller that goes on without an adapter.
    pub fn note_passed_over(&self) {
        if let Self::NoneWorks(all) = self {
            note(all);
        }
    }
}

pub(super) fn note(passed_over: &[PassedOver]) {
    passed_over.iter().for_each(|it| _ = writeln!(std::io::stderr(), "{it}"));
}

/// An adapter that is yet to be opened.
pub(super) struct Candidate<A> {
    /// With its backend, as [`super::Gpu::name`] gives it.
    pub name: String,
    pub device_type: DeviceType,
    pub adapter: A,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct PassedOver {
    pub adapter: String,
    pub reason: String,
}

impl std::fmt::Display for PassedOver {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} was passed over: {}", self.adapter, self.reason)
    }
}

/// Opens each in turn, of those whose name contains `wanted`, until one works.
pub(super) fn choose<A, G>(
    mut candidates: Vec<Candidate<A>>,
    wanted: Option<&str>,
    power: PowerPreference,
    mut open: impl FnMut(A) -> Result<G, String>,
) -> Result<(G, Vec<PassedOver>), GpuError> {
    if let Some(wanted) = wanted {
        let names = Vec::from_iter(candidates.iter().map(|it| it.name.clone()));
        candidates.retain(|it| it.name.to_lowercase().contains(&wanted.trim().to_lowercase()));
        if candidates.is_empty() && !names.is_empty() {
            return Err(GpuError::NoSuchAdapter { wanted: wanted.to_owned(), names });
        }
    }
    // Among equals, wgpu's order stays, in which OpenGL is last.
    candidates.sort_by_key(|it| match it.device_type {
        DeviceType::IntegratedGpu if power == PowerPreference::LowPower => 0,
        DeviceType::DiscreteGpu => 1,
        DeviceType::IntegratedGpu => 2,
        DeviceType::Other | DeviceType::VirtualGpu => 3,
        DeviceType::Cpu => 4,
    });
    let mut passed_over = Vec::new();
    for Candidate { name, adapter, .. } in candidates {
        match open(adapter) {
            Ok(gpu) => return Ok((gpu, passed_over)),
            Err(reason) => passed_over.push(PassedOver { adapter: name, reason }),
        }
    }
    Err(if passed_over.is_empty() { GpuError::NoAdapter } else { GpuError::NoneWorks(passed_over) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_a_laptop(wanted: Option<&str>, power: PowerPreference) -> Result<(&'static str, Vec<PassedOver>), GpuError> {
        let adapters = [
            ("llvmpipe (Vulkan, software)", DeviceType::Cpu),
            ("Iris (Vulkan)", DeviceType::IntegratedGpu),
            ("Radeon (Dx12)", DeviceType::DiscreteGpu),
            ("Radeon (Vulkan)", DeviceType::DiscreteGpu),
            ("Radeon (Gl)", DeviceType::Other),
        ];
        let candidates =
            adapters.map(|(name, device_type)| Candidate { name: name.into(), device_type, adapter: name });
        choose(candidates.into(), wanted, power, |it| if it.contains("Dx12") { Err("lost".into()) } else { Ok(it) })
    }

    #[test]
    fn a_broken_adapter_is_passed_over_with_its_reason() {
        let (chosen, passed_over) = on_a_laptop(None, PowerPreference::HighPerformance).unwrap();
        assert_eq!(chosen, "Radeon (Vulkan)");
        assert_eq!(
            Vec::from_iter(passed_over.iter().map(ToString::to_string)),
            ["Radeon (Dx12) was passed over: lost"]
        );
        assert_eq!(on_a_laptop(None, PowerPreference::LowPower).unwrap(), ("Iris (Vulkan)", Vec::new()));
    }

    #[test]
    fn a_name_chooses_and_is_never_replaced_by_another() {
        let named = |name| on_a_laptop(Some(name), PowerPreference::HighPerformance).map_err(|it| it.to_string());
        assert_eq!(named("gl").unwrap().0, "Radeon (Gl)");
        assert!(named("DX12").unwrap_err().contains("Radeon (Dx12) was passed over: lost"));
        assert!(named("geforce").unwrap_err().contains("Iris (Vulkan); Radeon (Dx12)"));
    }
}
