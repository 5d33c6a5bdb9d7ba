use hierarchy::Parent;
use renew_ecs::{Described, Patch};

/// Whether a patch may be shown to others before it is committed. A change of structure may not, since
/// it could hide their own edits.
pub(crate) fn is_drag(patch: &Patch) -> bool {
    !patch.is_empty()
        && patch.made().chain(patch.removed()).next().is_none()
        && patch.changes().all(|it| it.entity.is_some() && it.component != Parent::NAME)
}
