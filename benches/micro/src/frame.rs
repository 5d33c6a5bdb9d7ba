use std::sync::Arc;

use fastrand::Rng;
use hierarchy::glam::Quat;

use crate::Scene;

/// What happens to a scene between two passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Every node moves.
    All,
    /// Every node gets a random rotation, as a quaternion.
    Turned,
    /// Both of those.
    MovedAndTurned,
    /// One node in a hundred moves, others each time.
    Few,
    /// One node in a hundred gets another parent at the same depth, so the shape keeps its kind.
    Reparent,
    /// Nothing.
    Idle,
}

/// The writes of one frame.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Adds to every node's local x.
    MoveAll(f32),
    /// Gives each node the rotation at its number.
    TurnAll(Arc<[Quat]>),
    /// Both of those.
    MoveAndTurnAll(f32, Arc<[Quat]>),
    /// Adds to the local x of these nodes.
    Move(Vec<usize>, f32),
    /// Puts each first node under the second, keeping its local placement.
    Reparent(Vec<(usize, usize)>),
}

impl Frame {
    /// The frames that a 2D scene can have.
    pub const IN_2D: [Self; 4] = [Self::All, Self::Few, Self::Idle, Self::Reparent];
    /// Those, and the frame of quaternions.
    pub const IN_3D: [Self; 5] = [Self::Turned, Self::All, Self::Few, Self::Idle, Self::Reparent];

    /// The frame's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all moved",
            Self::Turned => "all turned",
            Self::MovedAndTurned => "all moved and turned",
            Self::Few => "1% moved",
            Self::Reparent => "1% reparented",
            Self::Idle => "idle",
        }
    }

    /// The edits of `count` such frames in a row, the same on every run.
    pub fn edits(self, scene: &Scene, count: usize) -> Vec<Edit> {
        let nodes = scene.parents.len();
        let (levels, mut depths) = (scene.levels(), vec![0; nodes]);
        for (depth, level) in levels.iter().enumerate() {
            level.iter().for_each(|&node| depths[node] = depth);
        }
        let children: Vec<usize> = scene.links().map(|(child, _)| child).collect();

        let mut rng = Rng::with_seed(3);
        let turns: [Arc<[Quat]>; 2] =
            [(); 2].map(|()| (0..nodes).map(|_| quat(&mut rng)).collect());

        let mut rng = Rng::with_seed(2);
        let edit = |frame: usize| {
            let step = if frame.is_multiple_of(2) { 0.25 } else { -0.125 };
            let few = 0..nodes / 100;
            match self {
                Self::All => Edit::MoveAll(step),
                Self::Turned => Edit::TurnAll(turns[frame % 2].clone()),
                Self::MovedAndTurned => Edit::MoveAndTurnAll(step, turns[frame % 2].clone()),
                Self::Few => Edit::Move(few.map(|_| rng.usize(..nodes)).collect(), step),
                Self::Idle => Edit::Move(Vec::new(), step),
                Self::Reparent => {
                    let link = |_| {
                        let child = *rng.choice(&children)?;
                        Some((child, *rng.choice(&levels[depths[child] - 1])?))
                    };
                    Edit::Reparent(few.filter_map(link).collect())
                }
            }
        };
        (0..count).map(edit).collect()
    }
}

/// A rotation about any axis.
fn quat(rng: &mut Rng) -> Quat {
    Quat::from_array([(); 4].map(|()| rng.f32() - 0.5)).normalize()
}
