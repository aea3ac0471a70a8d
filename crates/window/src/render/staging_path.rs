//! How draw records get from `extract` to the adapter.

use wgpu::{Backend, DeviceType};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum StagingPath {
    /// `extract` writes into mapped memory, which the adapter shares with the CPU
    Direct,
    /// `extract` writes into CPU memory, and `upload` copies that to the adapter
    Copied,
    /// `extract` writes into CPU memory, and the window's thread copies that to the adapter, outside every stage
    HandedOver,
}

impl StagingPath {
    pub fn of(device_type: DeviceType, backend: Backend) -> Self {
        match device_type {
            // Making or unmapping a buffer takes the context's lock, which presenting holds while it waits for the
            // display. wgpu panics if it cannot have the lock within six seconds.
            _ if backend == Backend::Gl => Self::HandedOver,
            // A module cannot address a mapped buffer, so wgpu would copy it in and out.
            _ if backend == Backend::BrowserWebGpu => Self::HandedOver,
            DeviceType::IntegratedGpu | DeviceType::Cpu => Self::Direct,
            // wgpu prefers video memory for a mapped buffer, so `extract` would time the bus.
            DeviceType::DiscreteGpu | DeviceType::VirtualGpu | DeviceType::Other => Self::Copied,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_memory_that_is_known_to_be_shared_is_written_directly() {
        let types = [DeviceType::IntegratedGpu, DeviceType::Cpu, DeviceType::DiscreteGpu, DeviceType::Other];
        for backend in [Backend::Vulkan, Backend::Dx12, Backend::Metal] {
            assert_eq!(
                types.map(|it| StagingPath::of(it, backend).to_string()),
                ["direct", "direct", "copied", "copied"]
            );
        }
        assert_eq!(types.map(|it| StagingPath::of(it, Backend::Gl)), [StagingPath::HandedOver; 4]);
    }
}
