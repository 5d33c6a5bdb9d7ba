//! Components that travel by their descriptions, and assets of any kind.

use std::collections::BTreeMap;

use hierarchy::{DefaultPrim, Kind, Transient};
use renew_ecs::description::Type;
use renew_ecs::{AssetId, Assets, Descriptor, Entity, Persist};
use renew_tree::{Parent, SiblingOrder};
use renew_visual::{Image, Indices, PreviewSurface, Texture, spawn_material};
use replicate::{ClientEvent, ComponentHash, ComponentTrustLevel, ProtocolError, SceneReplicator};

use crate::session::{MTU, Party, Session, drain, replicator};

fn knowing(descriptor: Descriptor) -> SceneReplicator {
    let mut replicator = SceneReplicator::new();
    replicator.register_described(descriptor, ComponentTrustLevel::External).unwrap();
    replicator
}

fn party(motto: &str, members: &[Entity]) -> Party {
    Party { motto: motto.into(), members: members.into(), ..Party::default() }
}

/// The bytes of some value of a type: its default, or else zeros.
fn sample(ty: &Type) -> Vec<u8> {
    match ty {
        Type::Struct(it) => it
            .fields()
            .iter()
            .flat_map(|it| it.default_bytes().unwrap_or_else(|| sample(it.ty())))
            .collect(),
        Type::Enum(_) => vec![0; 4],
        Type::Option(_) => vec![0],
        _ => vec![0; ty.size().unwrap_or(8)],
    }
}

#[test]
fn every_built_in_component_arrives() {
    let (mut session, mut sent) = (Session::new(), Vec::new());
    renew_visual::built_ins(&mut |it: Descriptor| {
        if !(it.is_assets() || it.is::<Parent>() || it.is::<SiblingOrder>() || it.is::<Transient>())
        {
            let entity = session.scene.spawn();
            it.insert(&mut session.scene, entity, &sample(&it.ty())).unwrap();
            sent.push((it, entity));
        }
    });
    session.run(2);
    assert!(
        sent.iter().any(|it| it.0.is::<Kind>()) && sent.iter().any(|it| it.0.is::<DefaultPrim>())
    );
    for (descriptor, entity) in sent {
        let found = descriptor.get(&session.mirror, session.local(entity));
        assert_eq!(found, descriptor.get(&session.scene, entity), "{descriptor:?}");
    }
    assert_eq!(session.events(), [ClientEvent::Connected, ClientEvent::Synced]);
}

#[test]
fn lists_and_text_arrive_with_their_handles_mapped_as_targets_come_and_go() {
    let mut session = Session::new();
    session.mirror.spawn_with((Transient,));
    let [leader, friend] = [(); 2].map(|()| session.scene.spawn());
    session.scene.insert(friend, Transient).unwrap();
    session.scene.insert(leader, party("Née\0", &[leader, friend])).unwrap();
    session.settle();
    let there = session.local(leader);
    assert_eq!(session.mirror.get(there), Some(&party("Née\0", &[there, Entity::NULL])));

    session.mirror.get_mut::<Party>(there).unwrap().notes = vec![there];
    session.scene.remove::<Transient>(friend);
    session.run(2);
    let expected = Party { notes: vec![there], ..party("Née\0", &[there, session.local(friend)]) };
    assert_eq!(session.mirror.get(there), Some(&expected));
    assert_eq!(session.events(), [ClientEvent::Connected, ClientEvent::Synced]);
    assert!(session.digests_agree());
    session.scene.get_mut::<Party>(leader).unwrap().members.reverse();
    assert!(!session.digests_agree());
}

#[test]
fn only_the_field_that_changed_is_sent_and_a_local_edit_is_undone() {
    let mut session = Session::new();
    let entity = session.scene.spawn_with((party(&"long".repeat(1000), &[]),));
    session.settle();
    session.scene.get_mut::<Party>(entity).unwrap().gold = 5;
    assert!((4..30).contains(&session.step()));
    session.mirror.get_mut::<Party>(session.local(entity)).unwrap().motto.clear();
    session.run(2);
    assert_eq!(session.events()[2..], [ClientEvent::Diverged, ClientEvent::Synced]);
    assert_eq!(session.mirror.get::<Party>(session.local(entity)), session.scene.get(entity));
}

#[test]
fn struct_of_a_fixed_size_travels_in_datagrams() {
    #[derive(Clone, Debug, PartialEq, Persist)]
    enum Gait {
        Walk,
        Run,
    }
    #[derive(Clone, Debug, PartialEq, Persist)]
    #[persist(name = "test.Legs")]
    struct Legs {
        gait: Gait,
        is_tired: bool,
        stride: (f32, u8),
    }
    let mut server = knowing(Descriptor::of::<Legs>());
    server.quantise(ComponentHash::of("test.Legs"), "stride.0", 0.5).unwrap();
    let mut session = Session::between(&server, knowing(Descriptor::of::<Legs>()));
    let entity =
        session.scene.spawn_with((Legs { gait: Gait::Walk, is_tired: false, stride: (0.0, 0) },));
    session.settle();
    session
        .scene
        .insert(entity, Legs { gait: Gait::Run, is_tired: true, stride: (1.4, 2) })
        .unwrap();
    session.tick();
    let datagrams = session.take_datagrams();
    session.deliver(&[], &datagrams);
    assert_eq!(
        session.mirror.get(session.local(entity)),
        Some(&Legs { gait: Gait::Run, is_tired: true, stride: (1.5, 2) })
    );
}

#[test]
fn fields_match_by_name_and_an_untrusted_list_is_checked() {
    #[derive(Clone, Debug, Default, PartialEq, Persist)]
    #[persist(name = "test.Party", version = 2)]
    struct Newer {
        ranks: BTreeMap<String, u8>,
        #[persist(range = 0..=9)]
        gold: u32,
        motto: String,
    }
    let mut session = Session::between(&replicator(), knowing(Descriptor::of::<Newer>()));
    let entity = session.scene.spawn_with((Party { gold: 10, ..party("Ho", &[Entity::NULL]) },));
    session.run(2);
    let [ClientEvent::Connected, ClientEvent::Refused(error), ClientEvent::Synced] =
        &session.events()[..]
    else {
        panic!("the value is refused once");
    };
    assert!(error.to_string().ends_with(r#"in "gold": it is out of its range"#), "{error}");
    session.scene.get_mut::<Party>(entity).unwrap().gold = 9;
    session.settle();
    assert_eq!(
        session.mirror.get(session.local(entity)),
        Some(&Newer { gold: 9, motto: "Ho".into(), ..Newer::default() })
    );
}

#[test]
fn field_of_another_type_ends_the_handshake_by_name() {
    #[derive(Clone, Persist)]
    #[persist(name = "test.Party", version = 2)]
    struct Other {
        members: Vec<u64>,
    }
    #[derive(Clone, Persist)]
    #[persist(name = "test.Health")]
    struct Unschematic {
        max: f32,
    }
    for (descriptor, words) in [
        (
            Descriptor::of::<Other>(),
            r#""members" of "test.Party" is of one type (version 1) here, but of another (version 2)"#,
        ),
        (
            Descriptor::of::<Unschematic>(),
            r#""test.Health" is a schema here, but described on the peer"#,
        ),
    ] {
        let mut session = Session::between(&replicator(), knowing(descriptor));
        let greeting = drain(MTU, |buffer| session.client.poll_stream(buffer)).concat();
        let error = session.server.handle_stream(session.id, session.now, &greeting).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn lists_count_against_the_limit_of_text() {
    let mut session = Session::with_options(|_, client| client.max_text_bytes = 1000);
    let entity = session.scene.spawn_with((party("", &[Entity::NULL; 100]),));
    session.settle();
    session.scene.insert(entity, party("", &[Entity::NULL; 200])).unwrap();
    session.tick();
    let record = session.take_stream();
    let result = session.client.handle_stream(&mut session.mirror, &record);
    assert_eq!(result, Err(ProtocolError::LimitExceeded { what: "bytes of text", limit: 1000 }));
}

fn texture(image: AssetId) -> Texture {
    let mut texture = Texture::default();
    texture.image = Some(image);
    texture
}

#[test]
fn image_is_sent_once_when_it_is_named_and_leaves_with_the_servers() {
    let mut session = Session::new();
    let images =
        |session: &Session| session.mirror.resource::<Assets<Image>>().map_or(0, Assets::len);
    let image = session.scene.resource_or_default::<Assets<Image>>().insert(Image(vec![7; 10_000]));
    spawn_material(&mut session.scene, "Paint", PreviewSurface::default());
    assert!(session.settle() < 5_000);
    let users = [(); 2].map(|()| session.scene.spawn_with((texture(image),)));
    assert!((10_000..11_000).contains(&session.settle()));
    assert!(images(&session) == 1 && session.digests_agree());

    users.into_iter().for_each(|user| assert!(session.scene.despawn(user)));
    session.scene.resource_or_default::<Assets<Image>>().remove(image);
    session.settle();
    assert_eq!(images(&session), 0);
}

#[test]
fn late_asset_arrives_as_a_change_even_if_another_kind_has_its_bytes() {
    let (mut session, mut cursor) = (Session::new(), renew_ecs::Cursor::new());
    let mut bytes = Vec::new();
    renew_ecs::Asset::write(&Indices(vec![1, 2]), &mut |piece| bytes.extend(piece));
    let id = AssetId::of(&Image(bytes.clone()));
    session.scene.spawn_with((texture(id),));
    session.settle();
    session.mirror.changes::<Texture>(&mut cursor).for_each(drop);

    assert_eq!(
        session.scene.resource_or_default::<Assets<Indices>>().insert(Indices(vec![1, 2])),
        id
    );
    session.settle();
    assert_eq!(session.mirror.changes::<Texture>(&mut cursor).count(), 1);
    session.scene.resource_or_default::<Assets<Image>>().insert(Image(bytes));
    session.settle();
    assert!(session.mirror.resource::<Assets<Image>>().unwrap().get(id).is_some());
}

#[test]
fn image_past_a_limit_is_named() {
    let mut session = Session::with_options(|_, client| client.max_geometry_bytes = 5_000);
    let image = session.scene.resource_or_default::<Assets<Image>>().insert(Image(vec![7; 10_000]));
    session.scene.spawn_with((texture(image), hierarchy::Name::new("Bark")));
    session.tick();
    let stream = session.take_stream();
    let error = session.client.handle_stream(&mut session.mirror, &stream).unwrap_err();
    assert!(error.to_string().starts_with("the asset of \"/Bark\" has 10000 bytes"), "{error}");
}

/// A client in another language is written from that file, and released peers count on its lines.
#[test]
fn built_ins_are_described_as_listed() {
    let mut client = replicate::Client::new(SceneReplicator::new(), Default::default());
    let greeting = drain(MTU, |buffer| client.poll_stream(buffer)).concat();
    let hello = u32::from_le_bytes(greeting[..4].try_into().unwrap()) as usize;
    let mut rest = &greeting[5 + hello + 5..];
    fn number(rest: &mut &[u8]) -> usize {
        let byte = usize::from(*rest.split_off_first().unwrap());
        if byte < 0x80 { byte } else { byte - 0x80 + (number(rest) << 7) }
    }
    fn blob<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
        let length = number(rest);
        rest.split_off(..length).unwrap()
    }
    let text = |rest: &mut &[u8]| str::from_utf8(blob(rest)).unwrap().to_owned();

    let mut lines = Vec::new();
    for _ in 0..number(&mut rest) {
        lines.push(format!("{} {}", text(&mut rest), number(&mut rest)));
        for _ in 0..number(&mut rest) {
            lines.push(format!("  {} {}", text(&mut rest), blob(&mut rest).escape_ascii()));
        }
    }
    lines.extend((0..number(&mut rest)).map(|_| format!("table {}", text(&mut rest))));
    let (found, listed) = (lines.join("\n"), include_str!("built_in_described.txt"));
    assert!(found.lines().eq(listed.lines()), "they are now:\n{found}\n");
}
