//! Boxes on a page, and which of two sets of them are the same.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A box in CSS pixels, from the top left of the page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are the meaning")]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// The area that two boxes share over the area that they cover: 1 if equal, 0 if apart or empty.
    pub(crate) fn iou(self, other: Self) -> f64 {
        let overlap = |a: f64, a_length: f64, b: f64, b_length: f64| {
            ((a + a_length).min(b + b_length) - a.max(b)).max(0.0)
        };
        let shared = overlap(self.x, self.width, other.x, other.width)
            * overlap(self.y, self.height, other.y, other.height);
        if shared > 0.0 {
            shared / (self.width * self.height + other.width * other.height - shared)
        } else {
            0.0
        }
    }

    /// `x`, `y`, `width` and `height` to the nearest pixel.
    #[expect(clippy::cast_possible_truncation, reason = "the cast saturates")]
    pub(super) fn pixels(self) -> [i32; 4] {
        [self.x, self.y, self.width, self.height].map(|value| value.round() as i32)
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, width, height] = self.pixels();
        write!(f, "{x},{y} {width}x{height}")
    }
}

/// For each of `expected`, which of `observed` it is. The best overlaps pair first, ties in input order.
pub(super) fn pair(expected: &[Rect], observed: &[Rect], threshold: f64) -> Vec<Option<usize>> {
    let mut candidates = Vec::new();
    for (one, wanted) in expected.iter().enumerate() {
        let scored = observed.iter().enumerate().map(|(other, seen)| (wanted.iou(*seen), one, other));
        candidates.extend(scored.filter(|&(iou, ..)| iou > 0.0 && iou >= threshold));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (mut partners, mut taken) = (vec![None; expected.len()], vec![false; observed.len()]);
    for (_, one, other) in candidates {
        if partners[one].is_none() && !taken[other] {
            (partners[one], taken[other]) = (Some(other), true);
        }
    }
    partners
}
