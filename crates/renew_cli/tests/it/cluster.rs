//! `renew serve --journal`. These need `nats-server` and `openssl`, so they run only with `--ignored`.

use std::process::Command;

use crate::brokers::Brokers;
use crate::process::{Folder, RENEW, read, wait_for};
use crate::sharing::SCENE;

#[test]
#[ignore = "needs nats-server"]
fn servers_share_a_scene_and_outlast_their_broker() {
    let folder = Folder::with(SCENE);
    folder.write_rock(200_000);
    let mut brokers = Brokers::start(&folder, 1, &[]);
    let journal = brokers.url();
    let start =
        |state| folder.start(&["serve", "scene.usda", "--state", state, "--journal", &journal]);
    let mut servers = ["a", "b"].map(start);
    let [a, b] = ["a", "b"].map(|state| {
        servers.iter_mut().for_each(|server| _ = server.url());
        folder.invite(state, &["ann", "--edit", "/"])
    });
    let agree = |words: &str| {
        wait_for(|| Some(folder.look(&a)).filter(|it| it.contains(words) && *it == folder.look(&b)))
    };
    folder.run(&["edit", &a, "--reference", "/Rock=rock.usda"]);
    agree("Rock");
    folder.run(&["edit", &b, "--duplicate", "/Rock=/Stone"]);
    let scene = agree("Stone");

    brokers.kill(0);
    servers[0].wait_to_say("cannot follow");
    assert!(
        folder.failure(&["edit", &a, "--hide", "/Rock"]).contains("the journal cannot store it")
    );
    assert_eq!(folder.look(&a), scene);
    brokers.revive(0);
    servers[0].wait_to_say("can follow");
    folder.run(&["edit", &a, "--duplicate", "/Rock=/Pebble"]);
    let scene = agree("Pebble");

    let (_late, url) = folder.share("c", &["--journal", &journal]);
    assert_eq!(folder.look(&url), scene);
    assert_eq!(folder.run(&["history", "--state", "c", "--journal", &journal]).lines().count(), 3);
    folder.save(&SCENE.replace("Yard", "Lawn"));
    assert!(start("d").finish().unwrap_err().contains("has changed"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs nats-server"]
fn a_server_that_slept_through_all_that_is_kept_catches_up_from_a_checkpoint() {
    let folder = Folder::with(SCENE);
    let brokers = Brokers::start(&folder, 1, &[]);
    let options = ["--journal", &brokers.url(), "--keep-history", "1"];
    let [(_awake, _), (sleeper, url)] = ["a", "b"].map(|state| folder.share(state, &options));
    let ann = folder.invite("a", &["ann", "--edit", "/"]);
    sleeper.signal("STOP");
    for rock in 0..3 {
        folder.write_rock(100_000 + rock);
        folder.run(&["edit", &ann, "--reference", &format!("/Rock{rock}=rock.usda")]);
    }
    let history = ["history", "--state", "a", options[0], options[1]];
    wait_for(|| folder.start(&history).finish().ok().filter(|it| it.starts_with("3 ")));
    sleeper.signal("CONT");
    wait_for(|| (folder.look(&url) == folder.look(&ann)).then_some(()));
}

#[test]
#[ignore = "needs nats-server"]
fn brokers_that_restart_in_turn_still_have_all_that_was_kept() {
    let folder = Folder::with(SCENE);
    let mut brokers = Brokers::start(&folder, 3, &[]);
    let options = ["--journal", &brokers.url(), "--keep-history", "1"];
    let (server, url) = folder.share("a", &options);
    let ann = folder.invite("a", &["ann", "--edit", "/"]);
    for rock in 0..3 {
        folder.write_rock(100_000 + rock);
        folder.run(&["edit", &ann, "--reference", &format!("/Rock{rock}=rock.usda")]);
    }
    let history = || folder.start(&["history", "--state", "a", options[0], options[1]]).finish();
    let kept = wait_for(|| history().ok().filter(|it| it.starts_with("3 ")));
    let scene = folder.look(&url);
    drop(server);
    for broker in 0..3 {
        brokers.kill(broker);
        brokers.revive(broker);
        wait_for(|| history().ok().filter(|it| *it == kept));
    }
    let (_server, url) = folder.share("b", &options);
    assert_eq!(folder.look(&url), scene);
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn a_broker_may_demand_a_password_and_tls() {
    let folder = Folder::with(SCENE);
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out \
        cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    folder.spawn(Command::new("openssl").args(request.split(' '))).finish().unwrap();
    let demands = "--user me --pass hush --tlsverify --tlscert cert.pem --tlskey key.pem --tlscacert cert.pem";
    let brokers = Brokers::start(&folder, 1, &Vec::from_iter(demands.split(' ')));
    let serve = |password, more: &str| {
        let mut command = Command::new(RENEW);
        command.args(["serve", "scene.usda", "--state", "a", "--journal", &brokers.url()]);
        folder.spawn(
            command.args(more.split(' ')).env("NATS_USER", "me").env("NATS_PASSWORD", password),
        )
    };
    let all = "--nats-cert cert.pem --nats-key key.pem --nats-ca cert.pem";
    assert!(serve("wrong", all).finish().unwrap_err().contains("authorization"));
    let untrusted =
        serve("hush", all.trim_end_matches(" --nats-ca cert.pem")).finish().unwrap_err();
    assert!(untrusted.contains("certificate"), "{untrusted}");
    let mut server = serve("hush", all);
    server.url();
    folder.run(&["edit", &folder.invite("a", &["ann", "--edit", "/"]), "--hide", "/Plant"]);
    assert!(!read(&server.log).contains("hush"));
}
