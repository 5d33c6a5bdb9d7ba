//! Components that only some clients get.

use hierarchy::{GeometryTable, Mesh, add_geometry};
use renew_ecs::Entity;
use replicate::{Audience, ClientEvent, ComponentHash, Owner, SceneReplicator};

use crate::network::{Network, Path};
use crate::session::{Aim, Health, geometry, replicator};

const HEALTH: ComponentHash = ComponentHash::of("test.Health");

fn secretive() -> SceneReplicator {
    let mut replicator = replicator();
    for name in ["test.Health", "test.Aim", "renew.Mesh"] {
        replicator.make_private(ComponentHash::of(name)).unwrap();
    }
    replicator
}

/// Which clients have the entity's component, once all has arrived.
fn holders<T: Send + Sync + 'static>(network: &mut Network, entity: Entity) -> Vec<usize> {
    network.run(2);
    let has = |place: &usize| {
        let player = &network.players[*place];
        player.world.get::<T>(player.client.local_entity(entity).unwrap()).is_some()
    };
    (0..network.players.len()).filter(has).collect()
}

#[test]
fn private_component_follows_its_owner_its_audience_and_what_is_revealed() {
    let mut network = Network::new(secretive, 3, Path::ORDERED);
    let [a, b, c] = [0, 1, 2].map(|place| network.players[place].id);
    let entity =
        network.scene.spawn_with((Health::default(), Aim { target: Entity::NULL, range: 1 }));
    assert!(holders::<Health>(&mut network, entity).is_empty());

    network.scene.insert(entity, Owner(a)).unwrap();
    network.scene.insert(entity, Audience::default().with(HEALTH, [b])).unwrap();
    assert_eq!(holders::<Health>(&mut network, entity), [0, 1]);
    assert_eq!(holders::<Aim>(&mut network, entity), [0]);
    assert_eq!(holders::<Owner>(&mut network, entity), [0]);

    network.scene.insert(entity, Owner(b)).unwrap();
    network.server.reveal(c, HEALTH, true);
    assert_eq!(holders::<Health>(&mut network, entity), [1, 2]);
    network.scene.remove::<Owner>(entity);
    network.scene.remove::<Audience>(entity);
    network.server.reveal(c, HEALTH, false);
    assert!(holders::<Health>(&mut network, entity).is_empty());
    for player in &mut network.players {
        let events: Vec<_> = std::iter::from_fn(|| player.client.poll_event()).collect();
        assert_eq!(events, [ClientEvent::Connected, ClientEvent::Synced]);
    }
}

#[test]
fn others_get_no_byte_of_a_private_value_or_of_its_assets() {
    let traffic = |is_changing: bool| {
        let mut network = Network::new(secretive, 1, Path::ORDERED);
        let mesh =
            add_geometry(&mut network.scene, geometry(1, if is_changing { 1000 } else { 1 }));
        let entity = network.scene.spawn_with((Health::default(), mesh));
        network.play(2, |network| {
            network.scene.get_mut::<Health>(entity).unwrap().current += f32::from(is_changing);
        });
        assert!(holders::<Mesh>(&mut network, entity).is_empty());
        assert!(network.players[0].world.resource::<GeometryTable>().is_none());
        network.sent_down
    };
    assert_eq!(traffic(true), traffic(false));
}

#[test]
fn recycled_slot_does_not_inherit_an_owner() {
    let mut network = Network::new(secretive, 1, Path::ORDERED);
    let old = network.scene.spawn_with((Health::default(), Owner(network.players[0].id)));
    assert_eq!(holders::<Health>(&mut network, old), [0]);
    network.scene.despawn(old);
    let new = network.scene.spawn_with((Health::default(),));
    assert!(new.index() == old.index() && holders::<Health>(&mut network, new).is_empty());
}
