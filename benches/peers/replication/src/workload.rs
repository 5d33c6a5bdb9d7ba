//! The scene and its changes, which are the same for every contender.

use crate::TICKS;
use crate::contender::{Contender, Cost, Fields, timed};

/// What changes in each tick.
#[derive(Clone, Copy, PartialEq)]
pub enum Frame {
    FirstSync,
    AllFields,
    Translations,
    OnePercent,
    Idle,
}

impl Frame {
    pub const ALL: [Self; 5] =
        [Self::FirstSync, Self::AllFields, Self::Translations, Self::OnePercent, Self::Idle];

    pub fn name(self) -> &'static str {
        match self {
            Self::FirstSync => "first sync",
            Self::AllFields => "all fields",
            Self::Translations => "translations",
            Self::OnePercent => "1% changed",
            Self::Idle => "idle",
        }
    }
}

/// One contender, and the values that its client must end up with.
pub struct Workload {
    contender: Box<dyn Contender>,
    scene: Vec<Fields>,
    random: fastrand::Rng,
}

impl Workload {
    pub fn new(contender: Box<dyn Contender>, entities: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let scene = (0..entities).map(|_| [(); 10].map(|()| value(&mut random))).collect();
        Self { contender, scene, random }
    }

    /// Returns the mean cost of a tick over one second of the scene's time, so that periodic work
    /// counts. [`Frame::FirstSync`] must come first, and is one tick.
    ///
    /// Panics unless every entity on the client is then right, to the bit.
    pub fn measure(&mut self, frame: Frame) -> Cost {
        let mut cost = Cost::default();
        if frame == Frame::FirstSync {
            timed(&mut cost.writes, || self.contender.spawn(&self.scene));
            self.contender.tick(&mut cost);
        } else {
            // The first tick still pays for the acknowledgements of the frame before.
            self.tick(frame, &mut Cost::default());
            (0..TICKS).for_each(|_| self.tick(frame, &mut cost));
            cost = Cost {
                writes: cost.writes / TICKS,
                server: cost.server / TICKS,
                client: cost.client / TICKS,
                bytes: cost.bytes / TICKS as usize,
            };
        }
        for (index, fields) in self.scene.iter().enumerate() {
            let mirrored = self.contender.mirrored(index).map(|fields| fields.map(f32::to_bits));
            assert_eq!(
                mirrored,
                Some(fields.map(f32::to_bits)),
                "{}: entity {index}",
                frame.name()
            );
        }
        cost
    }

    fn tick(&mut self, frame: Frame, cost: &mut Cost) {
        let (stride, fields) = match frame {
            Frame::AllFields => (1, 10),
            Frame::Translations => (1, 3),
            Frame::OnePercent => (100, 10),
            Frame::FirstSync | Frame::Idle => return self.contender.tick(cost),
        };
        // One entity at random from each run of `stride`.
        let changes: Vec<_> = (0..self.scene.len() / stride)
            .map(|run| {
                let index = run * stride + self.random.usize(..stride);
                self.scene[index][..fields].fill_with(|| value(&mut self.random));
                (index, self.scene[index])
            })
            .collect();
        timed(&mut cost.writes, || self.contender.write(&changes));
        self.contender.tick(cost);
    }
}

fn value(random: &mut fastrand::Rng) -> f32 {
    200.0 * random.f32() - 100.0
}
