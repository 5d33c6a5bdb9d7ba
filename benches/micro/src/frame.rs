use fastrand::Rng;

use crate::Scene;

/// What happens to a scene between two passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Every node moves.
    All,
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
    /// Adds to the local x of these nodes.
    Move(Vec<usize>, f32),
    /// Puts each first node under the second, keeping its local placement.
    Reparent(Vec<(usize, usize)>),
}

impl Frame {
    /// Every kind of frame.
    pub const ALL: [Self; 4] = [Self::All, Self::Few, Self::Idle, Self::Reparent];

    /// The frame's name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all changed",
            Self::Few => "1% changed",
            Self::Reparent => "1% reparented",
            Self::Idle => "idle",
        }
    }

    /// The edits of `count` such frames in a row, the same on every run.
    pub fn edits(self, scene: &Scene, count: usize) -> Vec<Edit> {
        let nodes = scene.parents.len();
        let mut depths = vec![0; nodes];
        let mut levels: Vec<Vec<usize>> = Vec::new();
        for (node, parent) in scene.parents.iter().enumerate() {
            depths[node] = parent.map_or(0, |parent| depths[parent] + 1);
            levels.resize(levels.len().max(depths[node] + 1), Vec::new());
            levels[depths[node]].push(node);
        }
        let children: Vec<usize> = scene.links().map(|(child, _)| child).collect();

        let mut rng = Rng::with_seed(2);
        let edit = |frame: usize| {
            let step = if frame.is_multiple_of(2) { 0.25 } else { -0.125 };
            let few = 0..nodes / 100;
            match self {
                Self::All => Edit::MoveAll(step),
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
