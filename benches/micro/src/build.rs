use hierarchy::{Entity, Transform, World, despawn_recursive, set_parent_local};

/// One hierarchy, and the order in which to link it.
#[derive(Clone, Debug)]
pub struct Build {
    /// Every node but the first, with its parent.
    links: Vec<(usize, usize)>,
}

impl Build {
    /// A chain or one parent's children, linked from the top down, the bottom up, or at random.
    pub const NAMES: [&str; 6] =
        ["chain-down", "chain-up", "chain-random", "star-down", "star-up", "star-random"];

    /// The build that has one of the [`NAMES`](Self::NAMES).
    pub fn named(name: &str, nodes: usize) -> Option<Self> {
        let (shape, order) = name.split_once('-').filter(|_| Self::NAMES.contains(&name))?;
        let parent = |node| if shape == "chain" { node - 1 } else { 0 };
        let mut links: Vec<_> = (1..nodes).map(|node| (node, parent(node))).collect();
        match order {
            "up" => links.reverse(),
            "random" => fastrand::Rng::with_seed(1).shuffle(&mut links),
            _ => {}
        }
        Some(Self { links })
    }

    /// Spawns the nodes, links them through `set_parent_local`, and despawns them all again.
    pub fn link_and_despawn(&self) {
        let mut world = World::new();
        let nodes: Vec<Entity> = (0..=self.links.len()).map(|_| world.spawn()).collect();
        for &node in &nodes {
            world.store_mut().overwrite(node, Transform::IDENTITY);
        }
        for &(child, parent) in &self.links {
            assert!(set_parent_local(&mut world, nodes[child], Some(nodes[parent])));
        }
        assert_eq!(despawn_recursive(&mut world, nodes[0]), nodes.len());
    }
}
