//! A user's program that depends on `renew_tree` alone.

use renew_tree::{Parent, World, ordered_children};

fn main() {
    let mut world = World::new();
    let (parent, child) = (world.spawn(), world.spawn());
    world.insert(child, Parent(parent)).unwrap();
    assert!(ordered_children(&world, parent).eq([child]));
}
