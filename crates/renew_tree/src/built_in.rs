use renew_ecs::{DecodeError, Descriptor, Entity, TypeVisitor, World};

use crate::loops::find_loops;
use crate::structure::Structure;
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
    let (structure, entities) = (Structure::of(world), world.entities());
    let parent = |slot| structure.parent(entities.at(slot)?).map(Entity::index);
    let mut members = find_loops(moved.iter().map(|entity| entity.index()), parent).concat();
    members.sort_unstable();
    if moved.iter().any(|entity| members.binary_search(&entity.index()).is_ok()) {
        return Err(DecodeError::new("an entity would become its own ancestor"));
    }
    Ok(())
}
