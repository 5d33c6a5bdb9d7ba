//! The size of a picture or a shadow map.

use std::str::FromStr;

use hierarchy::glam::DVec2;

/// A picture this wide and high takes about 2 GB to make.
const LARGEST_SIDE: u32 = 4096;

#[derive(Debug, Clone, Copy)]
pub(super) struct Size {
    pub(super) width: u32,
    pub(super) height: u32,
}

impl Size {
    pub(super) fn square(side: u32) -> Self {
        Self { width: side, height: side }
    }

    pub(super) fn area(self) -> usize {
        self.width as usize * self.height as usize
    }

    pub(super) fn longest(self) -> u32 {
        self.width.max(self.height)
    }

    pub(super) fn as_dvec2(self) -> DVec2 {
        DVec2::new(self.width.into(), self.height.into())
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| text.parse().ok().filter(|side| (1..=LARGEST_SIDE).contains(side));
        text.split_once('x')
            .and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }))
            .ok_or(format!("give a width and a height from 1 to {LARGEST_SIDE}, as in 800x600"))
    }
}
