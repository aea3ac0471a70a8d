//! What reading a scene needs from its caller.

use stridelab_input::toml_file::BuiltIn;
use stridelab_memory::Budget;

/// What reading a scene may use, and whom it tells.
pub struct Loading<'a> {
    pub budget: &'a Budget,
    /// Gets how many of a cloud's points have been read, and of how many. Returns whether to go on.
    pub progress: &'a mut dyn FnMut(u64, u64) -> bool,
    /// The scenes that can be opened by name.
    pub built_in: &'a [BuiltIn],
}

impl Loading<'_> {
    /// With no budget and nobody watching.
    pub fn freely<T>(built_in: &[BuiltIn], load: impl FnOnce(&mut Loading) -> T) -> T {
        load(&mut Loading { budget: &Budget::unlimited(), progress: &mut |_, _| true, built_in })
    }
}
