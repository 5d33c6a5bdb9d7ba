//! Reading and watching the local poses of a whole world.

use renew_ecs::{ChangedSlots, Changes, Cursor, Entity, Store, World};

use crate::local_pose::SinglePose;
use crate::{DoublePrecision, IgnoreParentTransform, LocalPose, Shear, Transform};

/// The stores of a [`LocalPose`], looked up once. They cannot tell who is alive.
#[derive(Clone, Copy)]
pub(crate) struct PoseStores<'w> {
    pub(crate) transforms: Option<&'w Store<Transform>>,
    pub(crate) shears: Option<&'w Store<Shear>>,
    pub(crate) ignoring: Option<&'w Store<IgnoreParentTransform>>,
    pub(crate) doubles: Option<&'w Store<DoublePrecision>>,
}

impl<'w> PoseStores<'w> {
    #[inline]
    pub(crate) fn of(world: &'w World) -> Self {
        Self {
            transforms: world.store(),
            shears: world.store(),
            ignoring: world.store(),
            doubles: world.store(),
        }
    }

    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<LocalPose> {
        let pose = self.single(entity)?.with(self.double(entity));
        Some(LocalPose { ignores_parent: self.ignores_parent(entity), ..pose })
    }

    #[inline]
    pub(crate) fn single(&self, entity: Entity) -> Option<SinglePose> {
        Some(SinglePose {
            transform: *self.transforms?.get(entity)?,
            shear: self.shears.and_then(|shears| shears.get(entity).copied()),
        })
    }

    #[inline]
    pub(crate) fn double(&self, entity: Entity) -> Option<&'w DoublePrecision> {
        self.doubles?.get(entity)
    }

    #[inline]
    pub(crate) fn is_node(&self, entity: Entity) -> bool {
        self.transforms.is_some_and(|transforms| transforms.contains(entity))
    }

    #[inline]
    pub(crate) fn has_doubles(&self) -> bool {
        self.doubles.is_some_and(|doubles| !doubles.is_empty())
    }

    #[inline]
    pub(crate) fn prefetch(&self, slot: u32) {
        self.transforms.inspect(|transforms| transforms.prefetch(slot));
        self.doubles.inspect(|doubles| doubles.prefetch(slot));
    }

    #[inline]
    pub(crate) fn has_shear(&self) -> bool {
        self.shears.is_some_and(|shears| !shears.is_empty())
    }

    /// This holds of an entity without a transform too.
    #[inline]
    pub(crate) fn ignores_parent(&self, entity: Entity) -> bool {
        self.ignoring.is_some_and(|ignoring| ignoring.contains(entity))
    }

    #[inline]
    pub(crate) fn changes(&self, PoseCursor(cursors): &mut PoseCursor) -> [ChangedSlots<'w>; 4] {
        [
            Changes::of(self.transforms, &mut cursors[0]).into_slots(),
            Changes::of(self.shears, &mut cursors[1]).into_slots(),
            Changes::of(self.ignoring, &mut cursors[2]).into_slots(),
            Changes::of(self.doubles, &mut cursors[3]).into_slots(),
        ]
    }
}

/// One reader's place in the history of every [`LocalPose`] of a world, as a [`Cursor`] is in that of
/// one component.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoseCursor([Cursor; 4]);

impl PoseCursor {
    /// Returns a cursor that has read nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the slots in which any part of a pose was written or removed since the last call.
    pub fn read<'w>(&mut self, world: &'w World) -> PoseChanges<'w> {
        PoseChanges(PoseStores::of(world).changes(self).map(|mut rest| (rest.next(), rest)))
    }
}

/// The indices that a [`PoseCursor`] found, each once, ascending.
#[derive(Clone, Debug)]
#[must_use = "the cursor has moved on, so these changes will not be reported again"]
pub struct PoseChanges<'w>([(Option<u32>, ChangedSlots<'w>); 4]);

impl PoseChanges<'_> {
    /// Returns whether the reader must forget what it knew: see [`Changes::is_reset`].
    pub fn is_reset(&self) -> bool {
        self.0.iter().any(|(_, rest)| rest.is_reset())
    }
}

impl Iterator for PoseChanges<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let lowest = self.0.iter().filter_map(|(next, _)| *next).min()?;
        for (next, rest) in self.0.iter_mut().filter(|(next, _)| *next == Some(lowest)) {
            *next = rest.next();
        }
        Some(lowest)
    }
}
