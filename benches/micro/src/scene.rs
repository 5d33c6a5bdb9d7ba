use fastrand::Rng;
use hierarchy::glam::{DMat4, DQuat, DVec3, EulerRot};

/// A named kind of hierarchy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Only roots.
    Flat,
    /// One tree in which every node has four children, spawned level by level.
    Tree,
    /// A forest of 64-node skeletons, 11 deep.
    Rigs,
    /// The rigs, spawned and linked in a random order.
    Shuffled,
    /// Each node under the one before.
    Chain,
}

impl Shape {
    /// Every shape.
    pub const ALL: [Self; 5] = [Self::Flat, Self::Tree, Self::Rigs, Self::Shuffled, Self::Chain];

    /// The shape's name in reports and on command lines.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A local placement. 2D takes `x`, `y` and the turn about Z.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    /// The offset from the parent.
    pub translation: [f32; 3],
    /// Euler degrees, applied as `Ry * Rx * Rz`.
    pub rotation: [f32; 3],
    /// The scale on each axis.
    pub scale: [f32; 3],
}

/// The matrix of a 2D placement, whose turn is a binary angle.
pub fn planar([x, y]: [f64; 2], turn: u32) -> DMat4 {
    let radians = f64::from(turn) / 2_f64.powi(32) * std::f64::consts::TAU;
    DMat4::from_rotation_translation(DQuat::from_rotation_z(radians), DVec3::new(x, y, 0.0))
}

impl Pose {
    /// The rotation as a quaternion.
    pub fn quat(&self) -> DQuat {
        let [x, y, z] = self.rotation.map(|degrees| f64::from(degrees).to_radians());
        DQuat::from_euler(EulerRot::YXZ, y, x, z)
    }

    /// The turn about Z as a binary angle.
    pub fn turn(&self) -> u32 {
        (f64::from(self.rotation[2]) / 360.0 * 2_f64.powi(32)) as i64 as u32
    }
}

/// A hierarchy that belongs to no library. Nodes are numbers, and parents have lower ones.
#[derive(Clone, Debug)]
pub struct Scene {
    /// Each node's parent.
    pub parents: Vec<Option<usize>>,
    /// Each node's local placement.
    pub poses: Vec<Pose>,
    spawn_order: Vec<usize>,
    link_order: Vec<usize>,
}

impl Scene {
    /// The same scene on every run.
    pub fn new(shape: Shape, nodes: usize) -> Self {
        let rig = rig();
        let parent = |node: usize| match shape {
            Shape::Flat => None,
            Shape::Tree => node.checked_sub(1).map(|before| before / 4),
            Shape::Chain => node.checked_sub(1),
            Shape::Rigs | Shape::Shuffled => rig[node % 64].map(|joint| node / 64 * 64 + joint),
        };
        let mut rng = Rng::with_seed(1);
        let [spawn_order, link_order] = [(); 2].map(|()| {
            let mut order: Vec<usize> = (0..nodes).collect();
            if shape == Shape::Shuffled {
                rng.shuffle(&mut order);
            }
            order
        });
        // Scales would multiply out to infinity or to slow subnormals along a chain.
        let spread = if shape == Shape::Chain { 0.0 } else { 0.1 };
        let mut around = |mid: f32, by: f32| [(); 3].map(|()| mid + by * (2.0 * rng.f32() - 1.0));
        let poses = (0..nodes).map(|_| Pose {
            translation: around(0.0, 1.0),
            rotation: around(0.0, 180.0),
            scale: around(1.0, spread),
        });
        let parents = (0..nodes).map(parent).collect();
        Self { parents, poses: poses.collect(), spawn_order, link_order }
    }

    /// Spawns every node, in the shape's order, and returns each node's handle.
    pub fn spawn<E: Copy>(&self, mut spawn: impl FnMut(Pose) -> E) -> Vec<E> {
        let mut handles = vec![None; self.poses.len()];
        self.spawn_order.iter().for_each(|&node| handles[node] = Some(spawn(self.poses[node])));
        handles.into_iter().flatten().collect()
    }

    /// The nodes at each depth.
    pub fn levels(&self) -> Vec<Vec<usize>> {
        let (mut depths, mut levels) = (vec![0; self.parents.len()], Vec::new());
        for (node, parent) in self.parents.iter().enumerate() {
            depths[node] = parent.map_or(0, |parent| depths[parent] + 1);
            levels.resize(levels.len().max(depths[node] + 1), Vec::new());
            levels[depths[node]].push(node);
        }
        levels
    }

    /// Every child with its parent, in the order in which to link them.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> {
        self.link_order.iter().filter_map(|&node| Some((node, self.parents[node]?)))
    }
}

/// The parent of each joint of a humanoid.
fn rig() -> Vec<Option<usize>> {
    let mut joints = vec![None];
    let mut limb = |from: usize, length: usize| {
        (0..length).fold(from, |parent, _| {
            joints.push(Some(parent));
            joints.len() - 1
        })
    };
    let hips = limb(0, 1);
    let chest = limb(hips, 2);
    let head = limb(chest, 2);
    (0..10).for_each(|_feature| _ = limb(head, 1));
    for _side in 0..2 {
        let hand = limb(chest, 4);
        (0..5).for_each(|_finger| _ = limb(hand, 3));
        limb(hips, 5);
    }
    assert_eq!(joints.len(), 64);
    joints
}
