//! Which axis of a point cloud's file points up. In a scene it is always y.

use std::str::FromStr;

use glam::DVec3;
use strum::VariantArray;

/// The most common come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Up {
    #[default]
    Y,
    Z,
    #[strum(to_string = "-y")]
    NegativeY,
    #[strum(to_string = "-z")]
    NegativeZ,
    X,
    #[strum(to_string = "-x")]
    NegativeX,
}

impl Up {
    /// A rotation, so it neither mirrors nor rounds.
    pub(super) fn to_scene(self, DVec3 { x, y, z }: DVec3) -> DVec3 {
        match self {
            Self::Y => DVec3::new(x, y, z),
            Self::Z => DVec3::new(x, z, -y),
            Self::NegativeY => DVec3::new(x, -y, -z),
            Self::NegativeZ => DVec3::new(x, -z, y),
            Self::X => DVec3::new(-y, x, z),
            Self::NegativeX => DVec3::new(y, -x, z),
        }
    }

    /// The reverse: four quarter turns, or four half turns, come back to the start.
    pub(super) fn to_file(self, place: DVec3) -> DVec3 {
        (0..3).fold(place, |place, _| self.to_scene(place))
    }
}

impl FromStr for Up {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_start_matches('+');
        let found = Self::VARIANTS.iter().find(|up| up.to_string().eq_ignore_ascii_case(text));
        found.copied().ok_or("expected one of y, z, -y, -z, x, -x")
    }
}
