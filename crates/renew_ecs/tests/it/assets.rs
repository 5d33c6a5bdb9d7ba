use renew_ecs::{
    Asset, AssetId, Assets, DecodeError, Decoder, Descriptor, Encoder, Persist, World,
    WorldSnapshot,
};

#[derive(Debug, PartialEq)]
pub(crate) struct Sound(pub Vec<u8>);

impl Asset for Sound {
    const TABLE: &str = "game.Sounds";

    fn write(&self, output: &mut dyn FnMut(&[u8])) {
        self.0.chunks(2).for_each(output);
    }

    fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Ok(Self(bytes.to_vec()))
    }
}

/// Names its asset where no description shows it.
#[derive(Clone)]
struct Jingle(AssetId);

impl Persist for Jingle {
    fn encode(&self, output: &mut Encoder) {
        self.0.encode(output);
    }

    fn decode(input: &mut Decoder<'_>) -> Result<Self, DecodeError> {
        AssetId::decode(input).map(Self)
    }
}

pub(crate) fn studio() -> (World, [AssetId; 4]) {
    let mut world = World::new();
    world.register_descriptor(Descriptor::of_assets::<Assets<Sound>>()).unwrap();
    world.register::<Vec<Option<AssetId>>>("game.Playlist").unwrap();
    world.register::<Jingle>("game.Jingle").unwrap();
    let sounds = world.resource_or_default::<Assets<Sound>>();
    let ids = [0, 1, 2, 3].map(|note| sounds.insert(Sound(vec![note; 5])));
    (world, ids)
}

pub(crate) fn sounds(world: &World) -> &Assets<Sound> {
    world.resource().unwrap()
}

#[test]
fn an_asset_is_named_by_the_hash_of_its_bytes_and_held_once() {
    let (mut world, ids) = studio();
    assert_eq!(ids[1].0, *blake3::hash(&[1; 5]).as_bytes());
    assert_eq!(world.resource_or_default::<Assets<Sound>>().insert(Sound(vec![1; 5])), ids[1]);
    assert_eq!(sounds(&world).len(), 4);
}

#[test]
fn collecting_keeps_what_any_state_names_and_a_snapshot_keeps_the_rest() {
    let (mut world, [listed, hidden, unused, _]) = studio();
    world.spawn_with((vec![None, Some(listed)],));
    world.insert_resource(Jingle(hidden));
    let stranger = world.spawn_with((unused,));
    assert_eq!(world.collect_assets().unwrap_err().entity, Some(stranger));
    world.despawn(stranger);

    let mut snapshot = WorldSnapshot::new();
    world.save(&mut snapshot).unwrap();
    assert_eq!(world.collect_assets(), Ok(2));
    assert!([listed, hidden].iter().all(|&id| sounds(&world).get(id).is_some()));
    world.restore(&snapshot).unwrap();
    assert_eq!(**sounds(&world).get(unused).unwrap(), Sound(vec![2; 5]));
}

#[test]
fn a_clone_tells_what_changed_since() {
    let (world, ids) = studio();
    let (earlier, mut table) = (sounds(&world), sounds(&world).clone());
    table.remove(ids[0]);
    let added = table.insert(Sound(vec![9]));
    let same = table.remove(ids[1]).unwrap();
    table.insert(same);

    let mut changes = Vec::new();
    table.changes_since(earlier, |id, now| changes.push((id, now.is_some())));
    changes.sort_by_key(|change| change.1);
    assert_eq!(changes, [(ids[0], false), (added, true)]);
}

#[cfg(feature = "serde")]
#[test]
fn assets_are_saved_whole() {
    let (world, _) = studio();
    let (mut loaded, _) = studio();
    loaded.remove_resource::<Assets<Sound>>();
    loaded.load(&world.to_saved().unwrap()).unwrap();
    assert!(sounds(&loaded).iter().eq(sounds(&world).iter()));
}

#[test]
fn assets_pass_between_worlds_as_bytes_with_no_kind_named() {
    let table = || Descriptor::of_assets::<Assets<Sound>>().assets().unwrap();
    let (mut here, mut there, mut sent, mut got) = (World::new(), World::new(), table(), table());
    let id = here.resource_or_default::<Assets<Sound>>().insert(Sound(vec![1, 2, 3]));
    let radio = here.spawn_with((Jingle(id),));
    assert_eq!(Descriptor::named::<Jingle>("Jingle").assets_named(&here, radio), [id]);

    let mut changes = Vec::new();
    sent.follow(&here, |id, is_there| changes.push((id, is_there)));
    assert_eq!(got.insert_bytes(&sent.to_bytes(id).unwrap()), Ok(id));
    assert_eq!([(); 2].map(|()| got.copy_to(&mut there, id)), [true, false]);
    assert_eq!(**there.resource::<Assets<Sound>>().unwrap().get(id).unwrap(), Sound(vec![1, 2, 3]));

    sent.remove_from(&mut here, id);
    sent.follow(&here, |id, is_there| changes.push((id, is_there)));
    assert_eq!(changes, [(id, true), (id, false)]);
    assert!(!sent.contains(id));
}

#[test]
fn freeing_spares_what_is_named_and_what_was_not_offered() {
    let (mut world, [named, unused, other, _]) = studio();
    world.spawn_with((Jingle(named),));
    world.free_assets::<Assets<Sound>, Jingle>([named, unused].into(), |jingle| jingle.0);
    assert_eq!(
        [named, unused, other].map(|id| sounds(&world).get(id).is_some()),
        [true, false, true]
    );
}
