//! Credentials, strangers, and clients that are thrown out.

use std::iter;

use replicate::ProtocolError::{ClosedByPeer, HandshakeTimeout, Kicked, LimitExceeded, ServerFull};
use replicate::{ClientId, ClientOptions, Credential, Interest, ServerEvent, ServerOptions};

use crate::session::{Session, frame};

fn asking(edit: impl FnOnce(&mut ServerOptions, &mut ClientOptions)) -> Session {
    let mut session = Session::with_options(|server, client| {
        server.judges_credentials = true;
        client.credential = Some(Credential::new("hunter2"));
        edit(server, client);
    });
    session.spawn(1.0, None);
    session
}

fn events(session: &mut Session) -> Vec<ServerEvent> {
    iter::from_fn(|| session.server.poll_event()).collect()
}

#[track_caller]
fn asked(session: &mut Session) -> (ClientId, Credential) {
    match events(session).pop() {
        Some(ServerEvent::Asked { client, credential, .. }) => (client, credential),
        other => panic!("{other:?}"),
    }
}

#[test]
fn nothing_is_sent_until_the_application_has_judged() {
    let mut session = asking(|_, _| {});
    let secret = session.spawn(2.0, None);
    assert_eq!(session.run(2), 0);
    assert_eq!(session.server.clients().count(), 0);
    assert_eq!(asked(&mut session), (session.id, Credential::new("hunter2")));

    session.server.set_interest(session.id, Interest::all().except([secret]));
    session.server.admit(session.id).unwrap();
    session.server.admit(session.id).unwrap();
    session.settle();
    let id = session.id;
    assert_eq!(events(&mut session), [ServerEvent::Joined(id), ServerEvent::Synced(id)]);
    assert_eq!(session.mirror.entities().len(), 1);
}

#[test]
fn client_that_is_turned_away_or_thrown_out_is_told_why_and_no_more() {
    for is_in in [false, true] {
        let mut session = asking(|_, _| {});
        session.step();
        if is_in {
            session.server.admit(session.id).unwrap();
            session.settle();
        }
        events(&mut session);
        session.server.kick(session.id, "banned");
        let (client, error) = (session.id, Kicked { reason: "banned".into() });
        assert_eq!(session.server.admit(client), Err(error.clone()));
        assert_eq!(events(&mut session), [ServerEvent::Closed { client, error }]);

        session.spawn(0.0, None);
        session.tick();
        let stream = session.take_stream();
        assert_eq!(stream, frame(1, b"turned away: banned"));
        let told = session.client.handle_stream(&mut session.mirror, &stream);
        assert_eq!(told, Err(ClosedByPeer { reason: "turned away: banned".into() }));
    }
}

#[test]
fn transports_credential_stands_in_for_a_client_that_shows_none() {
    for (own, judged) in [(None, "token"), (Some("own"), "own")] {
        let mut session = asking(|_, _| {});
        session.id = session.server.connect_with(session.now, Credential::new("token")).unwrap();
        session.client.set_credential(own.map(Credential::new));
        session.client.reconnect();
        let mut byte = [0];
        while session.client.poll_stream(&mut byte) != 0 {
            session.server.handle_stream(session.id, session.now, &byte).unwrap();
        }
        assert_eq!(asked(&mut session).1, Credential::new(judged));
    }
}

#[test]
fn server_that_judges_nobody_passes_over_a_credential() {
    let mut session = asking(|server, _| server.judges_credentials = false);
    session.settle();
    assert!(session.digests_agree());
}

#[test]
fn strangers_take_no_clients_place_and_give_up_their_own() {
    let mut session = asking(|server, _| (server.max_clients, server.max_strangers) = (1, 4));
    session.step();
    asked(&mut session);
    let silent: Vec<_> = (0..1000).map(|_| session.server.connect(session.now).unwrap()).collect();
    let closed = |&client| ServerEvent::Closed { client, error: HandshakeTimeout };
    assert!(events(&mut session).into_iter().eq(silent[..997].iter().map(closed)));
    session.server.admit(session.id).unwrap();
    session.settle();
    assert!(session.digests_agree());

    session.server.handle_stream(silent[999], session.now, &frame(148, b"valid")).unwrap();
    assert_eq!(session.server.admit(silent[999]), Err(ServerFull { limit: 1 }));
    events(&mut session);
    session.run(11);
    assert!(events(&mut session).into_iter().eq(silent[997..999].iter().map(closed)));
}

#[test]
fn stranger_may_send_only_so_much() {
    for (bytes, what, limit) in [
        (frame(148, &[0; 16_385])[..5].to_vec(), "bytes in a credential", 16 << 10),
        (frame(0, &vec![0; 256 << 10]), "bytes before being let in", 256 << 10),
    ] {
        let mut session = asking(|_, _| {});
        let result = session.server.handle_stream(session.id, session.now, &bytes);
        assert_eq!(result, Err(LimitExceeded { what, limit }));
        assert_eq!(session.take_stream(), frame(1, result.unwrap_err().to_string().as_bytes()));
    }
}

#[test]
fn debug_shows_no_credential() {
    let mut options = ClientOptions::default();
    options.credential = Some(Credential::new("hunter2"));
    let mut session = asking(|_, _| {});
    session.step();
    let event = session.server.poll_event();
    let text = format!("{options:?} {event:?} {:?} {:?}", session.client, session.server);
    assert_eq!(text.matches("Credential(..)").count(), 2, "{text}");
    assert!(!text.contains("hunter2") && !text.contains("104, 117"), "{text}");
}
