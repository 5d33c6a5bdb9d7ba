use renew_ecs::{DecodeError, Descriptor, Entity, TypeVisitor, World};

use crate::ancestors::loops_above;
use crate::{Parent, SiblingOrder, Teleport};

/// Shows `visitor` this crate's components. [`Parent`] comes with the rule that no patch may close
/// a loop.
pub fn built_ins(visitor: &mut impl TypeVisitor) {
    visitor.visit(Descriptor::of::<Parent>().with_rule(closes_no_loop));
    visitor.visit(Descriptor::of::<SiblingOrder>());
    visitor.visit_pod::<Teleport>();
}

/// A loop that was there already, above those that `moved`, is not theirs.
fn closes_no_loop(world: &World, moved: &[Entity]) -> Result<(), DecodeError> {
    let mut members = loops_above(world, moved.iter().copied()).concat();
    members.sort_unstable();
    if moved.iter().any(|entity| members.binary_search(entity).is_ok()) {
        return Err(DecodeError::new("an entity would become its own ancestor"));
    }
    Ok(())
}
