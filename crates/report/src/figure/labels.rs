//! Places labels in a row so that none covers another.

use std::ops::Range;

/// Where a label would like to start, and the width that it needs.
#[derive(Clone, Copy, Debug)]
pub struct LabelSpan {
    pub start: f32,
    pub width: f32,
}

/// Where each label starts, in the same order and inside `room`. If not all fit, the first ones are left out.
pub fn keep_apart(labels: &[LabelSpan], room: Range<f32>) -> Vec<Option<f32>> {
    let mut left = room.end - room.start;
    let fitting = labels.iter().rev().take_while(|label| {
        left -= label.width;
        left >= 0.0
    });
    let (first, mut starts) = (labels.len() - fitting.count(), vec![None; labels.len()]);
    let mut edge = room.start;
    for (label, start) in labels.iter().zip(&mut starts).skip(first) {
        edge = *start.insert(label.start.max(edge)) + label.width;
    }
    edge = room.end;
    for (label, start) in labels.iter().zip(&mut starts).rev() {
        if let Some(start) = start {
            *start = start.min(edge - label.width);
            edge = *start;
        }
    }
    starts
}
