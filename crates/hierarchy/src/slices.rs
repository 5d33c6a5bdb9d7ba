//! World matrices for a hierarchy that is kept in plain arrays.

use std::borrow::Borrow;

use fearless_simd::Simd;
use glam::{Mat4, Quat};
use renew_ecs::bulk::{Block, LANES, slice_batch};
use renew_tree::{Propagated, SlicePlanner};

use crate::affine::{Affine, rows_of_quat};
use crate::lanes::{Matrices, groups, load};
use crate::propagate::{Source, convert_transforms};
use crate::quaternions::{first_invalid, is_rotation};
use crate::{Kernel, QuatTransform, Transform, euler};

/// Turns slices of parents and local poses into world matrices, for those who keep their entities in
/// another ECS or in none. It has the planner and the kernel of [`update_globals`], on one thread.
///
/// A node is an index. Nodes may be in any order, one whose parent is out of range is placed as a
/// root, and each member of a loop is evaluated once around it. [`Transform`]s give the bits that
/// they would in a world, and [`QuatTransform`]s go straight to matrices.
///
/// ```
/// # use hierarchy::{Poses, SliceScene, Transform};
/// let parents = [2, SliceScene::NO_PARENT, 1];
/// let mut locals = [Transform::from_xyz(1.0, 0.0, 0.0); 3];
/// let mut scene = SliceScene::new();
/// scene.update(&parents, Poses::Euler(&locals), None)?;
/// assert_eq!(scene.matrices()[0].w_axis.x, 3.0);
///
/// locals[2].translation.x = 5.0;
/// scene.update(&parents, Poses::Euler(&locals), Some(&[2]))?;
/// assert_eq!(scene.matrices()[0].w_axis.x, 7.0);
/// assert!(scene.placed().eq([2, 0]));
/// # Ok::<(), hierarchy::SliceError>(())
/// ```
///
/// [`update_globals`]: crate::update_globals
#[derive(Debug, Default)]
pub struct SliceScene {
    kernel: Kernel,
    planner: SlicePlanner,
    matrices: Vec<Mat4>,
}

/// The local poses of a [`SliceScene`], one for each node.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Poses<'a> {
    /// With rotations in degrees.
    Euler(&'a [Transform]),
    /// With quaternions, of any length.
    Quat(&'a [QuatTransform]),
}

/// Why [`SliceScene::update`] refused its slices. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SliceError {
    /// There are so many parents, and another number of poses.
    #[error("{0} parents were given {1} poses")]
    Lengths(usize, usize),
    /// The list of what changed names a node that is not there.
    #[error("node {0} is listed as changed, and is out of range")]
    OutOfRange(u32),
    /// The node's pose holds a NaN or an infinity, or its quaternion is zero.
    #[error("the pose of node {0} is not finite, or its quaternion is zero")]
    BadPose(u32),
}

impl SliceScene {
    /// The parent of a root.
    pub const NO_PARENT: u32 = u32::MAX;

    /// Returns one with no nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns one that uses `kernel`. No result depends on that.
    pub fn with_kernel(kernel: Kernel) -> Self {
        Self { kernel, ..Self::default() }
    }

    /// Brings the [`matrices`](Self::matrices) up to date with each node's parent and local pose.
    ///
    /// Without `changed`, it places every node. With it, the cost follows the subtrees of those
    /// listed, which must be all whose pose or parent differs from the last call that succeeded. Nodes
    /// that came or went at the end need no listing, and cost one look at each parent. Once the
    /// buffers have grown, a scene without loops allocates nothing.
    ///
    /// # Errors
    ///
    /// If the slices differ in length, `changed` names no node, or a pose that is new or changed is
    /// not finite or has a zero quaternion.
    pub fn update(
        &mut self,
        parents: &[u32],
        poses: Poses<'_>,
        changed: Option<&[u32]>,
    ) -> Result<Propagated, SliceError> {
        let witness = |pose: &Transform| if pose.is_finite() { Quat::IDENTITY } else { Quat::NAN };
        match poses {
            Poses::Euler(poses) => self.place(parents, poses, changed, witness),
            Poses::Quat(poses) => self.place(parents, poses, changed, QuatTransform::witness),
        }
    }

    /// Returns each node's world matrix as of the last update. They are `Pod`, and column-major.
    pub fn matrices(&self) -> &[Mat4] {
        &self.matrices
    }

    /// Returns the nodes that the last update placed, each once. No other matrix has changed.
    pub fn placed(&self) -> impl Iterator<Item = u32> {
        let looped = self.planner.loops().iter().flatten().copied();
        looped.chain(self.planner.steps().iter().map(|step| step.slot))
    }

    fn place<P>(
        &mut self,
        parents: &[u32],
        locals: &[P],
        changed: Option<&[u32]>,
        witness: impl Fn(&P) -> Quat,
    ) -> Result<Propagated, SliceError>
    where
        [P]: Source<Output = Mat4>,
    {
        if parents.len() != locals.len() {
            return Err(SliceError::Lengths(parents.len(), locals.len()));
        }
        for &node in changed.unwrap_or_default() {
            if !is_rotation(witness(locals.get(node as usize).ok_or(SliceError::OutOfRange(node))?))
            {
                return Err(SliceError::BadPose(node));
            }
        }
        let known = changed.map_or(0, |_| self.matrices.len().min(locals.len()));
        if let Some(at) = first_invalid(self.kernel.level, &locals[known..], witness) {
            return Err(SliceError::BadPose((known + at) as u32));
        }

        let counts = self.planner.update(parents, changed);
        self.matrices.resize(parents.len(), Mat4::IDENTITY);
        for nodes in self.planner.loops() {
            locals.place_loop(nodes, |node, matrix| self.matrices[node as usize] = matrix);
        }
        self.kernel.place(locals, slice_batch(&mut self.matrices, self.planner.steps(), locals));
        Ok(counts)
    }
}

impl Source for [Transform] {
    type Output = Mat4;

    fn unsheared(&self, slot: u32) -> Affine {
        Affine::local(&self[slot as usize], None)
    }

    #[inline(always)]
    fn convert<S: Simd>(&self, simd: S, block: Block<'_>, matrices: &mut Matrices) {
        convert_transforms(
            simd,
            &gather(block, self, &Transform::IDENTITY),
            block.width(),
            matrices,
        );
    }
}

impl Source for [QuatTransform] {
    type Output = Mat4;

    fn unsheared(&self, slot: u32) -> Affine {
        self[slot as usize].affine()
    }

    #[inline(always)]
    fn convert<S: Simd>(&self, simd: S, block: Block<'_>, matrices: &mut Matrices) {
        match block.run(self) {
            Some(run) => convert_quats(simd, run, LANES, matrices),
            None => {
                let poses = gather(block, self, &QuatTransform::IDENTITY);
                convert_quats(simd, &poses, block.width(), matrices);
            }
        }
    }
}

#[inline(always)]
fn convert_quats<S: Simd>(
    simd: S,
    poses: &[impl Borrow<QuatTransform>; LANES],
    count: usize,
    matrices: &mut Matrices,
) {
    for (group, poses) in groups(poses, count) {
        let quat = euler::in_range(load(simd, poses, |it| it.borrow().rotation.to_array()));
        let [tx, ty, tz, _] = load(simd, poses, |it| it.borrow().translation_and_scale()[0]);
        let [_, sx, sy, sz] = load(simd, poses, |it| it.borrow().translation_and_scale()[1]);
        matrices.store(group, rows_of_quat([tx, ty, tz], quat, [sx, sy, sz]));
    }
}

#[inline(always)]
fn gather<'a, P>(block: Block<'_>, poses: &'a [P], idle: &'a P) -> [&'a P; LANES] {
    let mut lanes = [idle; LANES];
    block.lanes().for_each(|(lane, slot)| lanes[lane] = &poses[slot as usize]);
    lanes
}
