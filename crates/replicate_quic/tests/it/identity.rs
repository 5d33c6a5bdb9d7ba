//! Who the server is, and who its clients are.

use std::{fs, io};

use replicate::{
    Client, ClientId, ClientOptions, Credential, Interest, SceneReplicator, Server, ServerOptions,
};
use replicate_quic::{
    ConnectionEvent, DisconnectError, Identity, JoinUrl, ListenOptions, QuicClient, QuicServer,
};

use crate::rig::{Peer, Rig, wait_for};

fn plain() -> Server {
    Server::new(&SceneReplicator::new(), Default::default())
}

fn judging(any_token: bool) -> Rig {
    let (mut server, mut listen) = (ServerOptions::default(), ListenOptions::default());
    (server.judges_credentials, listen.any_token) = (true, any_token);
    Rig::listening(3, Server::new(&SceneReplicator::new(), server), listen)
}

/// Adds a peer, and returns what the application is asked.
fn ask(rig: &mut Rig, url: &JoinUrl, credential: Option<&str>) -> (ClientId, Credential) {
    let mut options = ClientOptions::default();
    options.credential = credential.map(Credential::new);
    let protocol = Client::new(SceneReplicator::new(), options);
    let client = QuicClient::connect(protocol, url, Default::default()).unwrap();
    rig.peers.push(Peer { client, world: Default::default(), ended: None });
    rig.events.clear();
    let asked = |event: &ConnectionEvent| match event {
        ConnectionEvent::Asked { client, credential, .. } => Some((*client, credential.clone())),
        _ => None,
    };
    rig.run_until(|rig| rig.events.iter().any(|event| asked(event).is_some()));
    rig.events.iter().find_map(asked).unwrap()
}

#[test]
fn url_survives_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = ListenOptions::default();
    let load = || Some(Identity::load_or_create(folder.path().join("identity")).unwrap());
    options.identity = load();
    let mut rig = Rig::listening(3, plain(), options.clone());
    rig.join();
    rig.converge();

    let url = rig.server.url().clone();
    (options.address, options.identity) = (rig.server.local_address(), load());
    rig.server = QuicServer::listen(plain(), Default::default()).unwrap();
    rig.server = QuicServer::listen(plain(), options.clone()).unwrap();
    assert_eq!(rig.server.url(), &url);
    assert_eq!(options.identity.as_ref().unwrap().url(options.address), url);
    rig.move_everything();
    rig.peers[0].client.reconnect(&url).unwrap();
    rig.converge();
    assert!(format!("{options:?}").contains("identity: Some(Identity(..))"));
}

/// The fixture's certificate and key are just those two words, so it is no secret.
#[test]
fn first_stored_form_opens_and_is_written_alike() {
    let stored = include_bytes!("../fixtures/identity-v1.bin");
    let identity = Identity::from_bytes(stored).unwrap();
    assert_eq!(
        identity.url("127.0.0.1:9".parse().unwrap()).to_string(),
        "renew://127.0.0.1:9/03d66dd08835c1ca3f128cceacd1f31ac94163096b20f445ae84285bc0832d72\
         /000102030405060708090a0b0c0d0e0f",
    );
    assert_eq!(identity.to_bytes(), stored);
}

#[test]
fn file_is_for_its_owner_alone_and_a_bad_one_is_named_and_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("identity");
    let bytes = Identity::load_or_create(&path).unwrap().to_bytes();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let refusal = |held: &[u8]| {
        fs::write(&path, held).unwrap();
        let error = Identity::load_or_create(&path).unwrap_err().to_string();
        assert_eq!(fs::read(&path).unwrap(), held);
        error.strip_prefix(&format!("{path:?}: ")).unwrap().to_owned()
    };
    assert_eq!(refusal(b""), "it is not a server's identity");
    assert_eq!(refusal(&bytes[..200]), "the identity is damaged");
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        assert!(Identity::from_bytes(&flipped).is_err());
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
        assert_eq!(refusal(&bytes), "others may use this secret file; `chmod 600` it");
    }
    let lost = Identity::load_or_create(folder.path().join("no/folder"));
    assert_eq!(lost.unwrap_err().kind(), io::ErrorKind::NotFound);
}

#[test]
fn credential_is_judged_before_anything_is_sent_and_a_client_can_be_thrown_out() {
    let mut rig = judging(false);
    let url = rig.server.url().clone();
    let (intruder, credential) = ask(&mut rig, &url, Some("guess"));
    assert_eq!(credential, Credential::new("guess"));
    (0..20).for_each(|_| rig.step());
    assert_eq!(rig.peers[0].client.protocol().progress().bytes, 0);
    rig.server.protocol_mut().kick(intruder, "no such user");
    assert_eq!(
        rig.last_peers_end().1,
        DisconnectError::Refused("turned away: no such user".into())
    );

    let (member, _) = ask(&mut rig, &url, Some("secret"));
    rig.server.protocol_mut().admit(member).unwrap();
    wait_for(|| {
        let events = rig.server.update(&rig.world);
        events.iter().any(|it| matches!(it, ConnectionEvent::Joined(id, _) if *id == member))
    });
    rig.server.set_interest(member, Interest::all().except([rig.nodes[2]]));
    rig.run_until(|rig| rig.peers[0].client.protocol().is_synced());
    assert_eq!(rig.peers[0].world.entities().slot_count(), 2);

    rig.events.clear();
    rig.server.protocol_mut().kick(member, "cheating");
    assert_eq!(rig.last_peers_end().1, DisconnectError::Refused("turned away: cheating".into()));
    assert_eq!(rig.departure().unwrap().to_string(), "turned away: cheating");
}

#[test]
fn token_of_a_users_own_reaches_the_application_only_where_any_is_taken() {
    let mut rig = judging(false);
    rig.peers.push(Peer::new(&rig.server.url().with_new_token().unwrap()));
    assert_eq!(rig.last_peers_end().1, DisconnectError::WrongToken);

    let mut rig = judging(true);
    let invitation = rig.server.url().with_new_token().unwrap();
    let (client, credential) = ask(&mut rig, &invitation, None);
    assert!(credential == invitation.token() && credential != rig.server.url().token());
    rig.server.protocol_mut().admit(client).unwrap();
    rig.converge();

    let mut options = ListenOptions::default();
    options.any_token = true;
    let error = QuicServer::listen(plain(), options).unwrap_err();
    assert_eq!(error.source.kind(), io::ErrorKind::InvalidInput);
}
