//! Hands a layout over as code that the user can keep.

mod c;
mod cpp;
mod rust;
mod tiles;

use self::tiles::Tiles;
use crate::arrangement::Candidate;
use crate::error::{Advised, refusal};
use crate::race::Advice;
use crate::subject::Language;

impl Advice {
    pub fn container(&self, layout: Candidate) -> Advised<String> {
        let Some(arrangement) = self.arrangements.iter().find(|it| it.candidate == layout) else {
            return refusal(format!("`{layout}` has no verdict, so it is not handed over"));
        };
        if let Some(obstacle) = self.survey.remarks.obstacle {
            return refusal(format!("no container can be handed over: {obstacle}"));
        }
        let shape = &self.survey.shape;
        let mut text = format!(
            "// `{}` in the layout `{layout}`: {}.\n",
            shape.name.replace(char::is_control, " "),
            layout.about()
        );
        if !self.survey.remarks.changes.is_empty() {
            text += "//\n// To adopt it, change these lines:\n";
            text.extend(
                self.survey
                    .remarks
                    .changes
                    .iter()
                    .map(|it| format!("//   {}: {}.\n", it.line.to_string().replace(char::is_control, " "), it.text)),
            );
        }
        let tiles = Tiles::new(shape, arrangement);
        Ok(text
            + &match self.subject.language {
                Language::C => c::text(&tiles),
                Language::Cpp => cpp::text(&tiles),
                Language::Rust => rust::text(&self.subject, &self.survey, layout),
            })
    }
}
