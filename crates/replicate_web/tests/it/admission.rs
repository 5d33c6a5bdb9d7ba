//! Who gets in.

use std::net::TcpStream;

use replicate::{Credential, Interest};
use replicate_web::{Origin, WebError, WebEvent};
use tungstenite::Message;

use crate::rig::{Rig, TOKEN};

#[test]
fn page_of_another_origin_is_refused_unless_allowed() {
    let allowed = "HTTPS://Example.com:443/".parse().unwrap();
    let mut rig = Rig::new(0, |options, _| options.origins = vec![allowed]);
    let own = format!("http://{}", rig.address);
    for origin in [None, Some(&*own), Some("https://example.com")] {
        assert!(rig.open(origin).is_ok(), "{origin:?}");
    }
    for origin in ["http://example.com", "https://example.com.test", "http://127.0.0.1", "null"] {
        assert_eq!(rig.open(Some(origin)).err(), Some(403), "{origin}");
    }
    for text in ["", "*", "example.com", "https://example.com/app", "ws://a", "http://*.a"] {
        assert!(text.parse::<Origin>().is_err(), "{text}");
    }
}

#[test]
fn wrong_token_is_sent_nothing_and_no_token_lets_nobody_in() {
    for (known, shown) in [(Some(TOKEN), "guess"), (Some(TOKEN), ""), (None, ""), (None, TOKEN)] {
        let mut rig = Rig::new(1, |options, _| options.token = known.map(Credential::new));
        let mut page = rig.dial(shown);
        let denied = WebError::Denied("the server does not know this token".into());
        assert_eq!(rig.join(&mut page), Err(denied));
        assert_eq!(rig.events, []);
    }
}

#[test]
fn application_judges_tokens_and_a_full_server_may_be_tried_again() {
    let mut rig = Rig::new(1, |options, limits| {
        (options.token, limits.judges_credentials, limits.max_clients) = (None, true, 1);
    });
    let full = WebError::Refused("the server is full, with 1 clients".into());
    let mut pages = Vec::new();
    for (token, outcome) in
        [("eve", Err(WebError::Denied("not you".into()))), ("ada", Ok(())), ("bob", Err(full))]
    {
        let mut page = rig.dial(token);
        let (client, credential) = rig.run_until(|rig| match rig.events.pop()? {
            WebEvent::Asked { client, credential, .. } => Some((client, credential)),
            _ => None,
        });
        assert_eq!(credential, Credential::new(token));
        rig.step();
        assert_eq!(page.receive(), Ok(None));
        if token == "eve" {
            rig.server.kick(client, "not you");
        } else {
            _ = rig.server.admit(client);
        }
        assert_eq!(rig.join(&mut page), outcome);
        pages.push(page);
    }
}

#[test]
fn client_that_begins_its_stream_ungreeted_gets_nothing_before_its_interest_is_set() {
    let mut rig = Rig::new(3, |_, limits| limits.judges_credentials = true);
    let mut page = rig.dial(TOKEN);
    page.socket.get_ref().set_nodelay(true).unwrap();
    let mut hello = vec![0; 60 << 10];
    let length = page.client.poll_stream(&mut hello[1..]);
    page.socket.send(Message::binary(hello[..=length].to_vec())).unwrap();
    let client = rig.run_until(|rig| match rig.events.pop()? {
        WebEvent::Asked { client, .. } => Some(client),
        _ => None,
    });
    rig.step();
    // An application answers between `poll` and `send`.
    rig.step_with(|server| server.admit(client).unwrap());
    assert!(matches!(rig.events[..], [WebEvent::Joined(..)]), "{:?}", rig.events);
    rig.server.set_interest(client, Interest::only([]));
    assert_eq!(rig.join(&mut page), Ok(()));
    assert_eq!(page.world.entities().slot_count(), 0);
}

#[test]
fn silent_crowd_shuts_nobody_out() {
    let mut rig = Rig::new(1, |_, _| {});
    let mut crowd = Vec::new();
    for _ in 0..300 {
        crowd.push(TcpStream::connect(rig.address).unwrap());
        rig.step();
    }
    let mut page = rig.dial(TOKEN);
    assert_eq!(rig.join(&mut page), Ok(()));
}
