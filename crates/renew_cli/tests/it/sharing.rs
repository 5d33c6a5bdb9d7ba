//! `renew serve --state`, `invite`, `edit URL` and `history`, as real processes on loopback.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use hierarchy::{World, spawn_named};
use renew_collab::{Components, Guest, GuestEvent, QuicGuest};
use serde_json::{Value, from_value};

use crate::files::succeed;
use crate::process::{Folder, Process, RENEW, read, wait_for};

pub(crate) const SCENE: &str = r#"#usda 1.0
(
    metersPerUnit = 1
    defaultPrim = "Plant"
)
def Xform "Plant" {
    def Xform "Hall" {
        double3 xformOp:translate = (0, 0, 4)
        uniform token[] xformOpOrder = ["xformOp:translate"]
        def Cube "Pump" {}
        def Sphere "Tank" {}
    }
    def Xform "Yard" {}
}
"#;

impl Folder {
    pub(crate) fn share(&self, state: &str, more: &[&str]) -> (Process, String) {
        self.serve(&[&["scene.usda", "--state", state], more].concat())
    }

    pub(crate) fn invite(&self, state: &str, more: &[&str]) -> String {
        self.run(&[&["invite", "--state", state], more].concat()).trim().to_owned()
    }

    pub(crate) fn look(&self, url: &str) -> String {
        self.run(&["join", url, "--once", "--json"])
    }

    pub(crate) fn failure(&self, args: &[&str]) -> String {
        self.start(args).finish().unwrap_err()
    }

    /// Writes a file whose default prim is a mesh of so many points.
    pub(crate) fn write_rock(&self, points: usize) {
        let points: String = (0..points).map(|n| format!("({n}, 1, 2),")).collect();
        let mesh = format!("def Mesh 'Rock' {{\npoint3f[] points = [{points}]\n}}\n");
        let text = format!(
            "#usda 1.0\n(\ndefaultPrim = 'Rock'\nmetersPerUnit = 1\n)\ndef 'Other' {{}}\n{mesh}"
        );
        fs::write(self.0.path().join("rock.usda"), text).unwrap();
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn a_served_scene_takes_the_edits_that_a_file_takes_and_keeps_them() {
    let folder = Folder::with(SCENE);
    folder.write_rock(3);
    let (server, url) = folder.share("state", &["--save", "live.usda"]);
    fs::write(
        folder.0.path().join("url"),
        folder.invite("state", &["ann", "--edit", "/Plant"]) + "\r\n",
    )
    .unwrap();
    let edits = words(
        "--reference /Plant/Yard/Rock=rock.usda --duplicate /Plant/Hall=/Plant/Annex --move \
         /Plant/Annex/Tank=/Plant/Yard --position /Plant/Hall/Pump=1,2,3 --hide /Plant/Annex",
    );
    folder.run(&[&["edit", "scene.usda", "-o", "want.usda"], &edits[..]].concat());
    folder.run(&[&["edit", "renew:file:url"], &edits[..]].concat());
    let want = folder.run(&["tree", "want.usda", "--json"]);
    assert_eq!(folder.look(&url), want);
    wait_for(|| (folder.run(&["tree", "live.usda", "--json"]) == want).then_some(()));

    let second = folder.failure(&words("serve scene.usda --state state"));
    assert_eq!(second, "error: state is in use by another server\n");
    drop(server);
    let (server, again) = folder.share("state", &[]);
    assert_eq!((folder.look(&url), &again), (want.clone(), &url));
    folder.run(&words("edit renew:file:url --remove /Plant/Hall"));

    let history = folder.run(&words("history --state state"));
    assert!(
        history.lines().count() == 2 && history.ends_with("  ann  remove /Plant/Hall  [3 prims]\n")
    );
    for (edit, want) in [("0", folder.run(&["tree", "scene.usda", "--json"])), ("1", want)] {
        folder.run(&["history", "--state", "state", "--at", edit, "-o", "then.usda"]);
        assert_eq!(folder.run(&["tree", "then.usda", "--json"]), want);
    }
    assert!(
        folder.failure(&words("history --state state --at 3 -o x.usda")).contains("0 to edit 2")
    );
    for source in ["#usda 1.0\ndef 'HalfWritten' {", SCENE] {
        folder.save(source);
        let failure = folder.failure(&words("history --state state -o scene.usda"));
        assert!(failure.contains("began from it"), "{failure}");
    }

    let last = folder.look(&url);
    drop(server);
    folder.save(&SCENE.replace("Yard", "Lawn"));
    assert!(
        folder.failure(&words("serve scene.usda --state state")).contains("scene.usda has changed")
    );
    let _server = folder.share("state", &["--ignore-source"]);
    assert_eq!(folder.look(&url), last);
}

#[test]
fn a_reference_has_the_same_size_and_way_up_in_a_served_scene_as_in_a_file() {
    let units = ["", "metersPerUnit = 1", "metersPerUnit = 0.5\nupAxis = 'Z'"];
    let matrices = |listing: String| -> Vec<f64> {
        let lines = listing.lines().map(|it| serde_json::from_str::<Value>(it).unwrap());
        lines.flat_map(|mut it| from_value::<Vec<f64>>(it["world"].take()).unwrap()).collect()
    };
    for ours in units {
        let folder = Folder::with(&SCENE.replace("metersPerUnit = 1", ours));
        let mut edits = Vec::new();
        for (n, theirs) in units.iter().enumerate() {
            let prims = "def Scope 'Top' {\ndef Cube 'Box' {\ndouble3 xformOp:translate = (1, 2, 3)\n\
                uniform token[] xformOpOrder = ['xformOp:translate']\n}\n}\n";
            let text = format!("#usda 1.0\n(\ndefaultPrim = 'Top'\n{theirs}\n)\n{prims}");
            fs::write(folder.0.path().join(format!("{n}.usda")), text).unwrap();
            edits.extend(["", "/Plant/Hall"].map(|it| format!("--reference={it}/New{n}={n}.usda")));
        }
        let (_server, _) = folder.share("state", &[]);
        let (url, edits) = (folder.invite("state", &["ann", "--edit", "/"]), edits.join(" "));
        folder.run(&words(&format!("edit scene.usda -o want.usda {edits}")));
        folder.run(&words(&format!("edit {url} {edits}")));
        let [got, want] =
            [folder.look(&url), folder.run(&words("tree want.usda --json"))].map(matrices);
        let is_near = got.iter().zip(&want).all(|(got, want)| (got - want).abs() < 1e-5);
        assert!(got.len() == want.len() && is_near, "{ours}: {got:?} {want:?}");
    }
}

#[test]
fn refusals_say_why_and_no_secret_is_logged() {
    let folder = Folder::with(SCENE);
    let (server, reader) = folder.share("state", &[]);
    let (ann, before) =
        (folder.invite("state", &["ann", "--edit", "/Plant/Hall"]), folder.look(&reader));
    let mut said = String::new();
    let mut check = |url: &str, edit, reason| {
        let error = folder.failure(&[&["edit", url], &words(edit)[..]].concat());
        assert!(error.contains(reason), "{error}");
        said += &error;
    };
    check(&reader, "--hide /Plant", "you may only read this scene");
    check(&ann, "--move /Plant/Hall/Pump=/Plant/Yard", "you may not edit /Plant/Yard/Pump");
    check(&ann, "--hide /Plant/Hall --remove /Plant/Yard", "you may not edit /Plant/Yard");
    check(&ann, "--hide /Plant/Sea", "no prim at /Plant/Sea");
    check(&ann, "--duplicate /Plant/Hall/Pump=/Plant/Hall/Tank", "that name is taken");
    check(&ann, "-o out.usda", "takes no option");
    assert_eq!(folder.invite("state", &[]), "ann  edits /Plant/Hall");
    folder.invite("state", &["ann", "--revoke"]);
    check(&ann, "--hide /Plant/Hall", "no invitation has this URL's token");
    assert_eq!(folder.look(&reader), before);

    said += &folder
        .failure(&words("serve scene.usda --state other --journal nats://me:hush@127.0.0.1:1/a"));
    said += &read(&server.log);
    for secret in [&ann[ann.len() - 32..], &reader[reader.len() - 32..], "hush"] {
        assert!(!said.contains(secret), "{said}");
    }
}

#[test]
fn http_lists_what_tree_lists_with_or_without_a_state() {
    let folder = Folder::with(SCENE);
    for state in [&[][..], &["--state", "state"]] {
        let (server, url) =
            folder.serve(&[&["scene.usda", "--http", "127.0.0.1:0"], state].concat());
        let log = read(&server.log);
        let address = log.lines().find_map(|line| line.strip_prefix("serving HTTP on http://"));
        let get = |path: &str| {
            let (mut stream, mut answer) =
                (TcpStream::connect(address.unwrap()).unwrap(), String::new());
            let token = &url[url.len() - 32..];
            write!(stream, "GET {path} HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n").unwrap();
            stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
            stream.read_to_string(&mut answer).unwrap();
            answer.split_once("\r\n\r\n").unwrap().1.to_owned()
        };
        assert_eq!(get("/prims"), folder.run(&["tree", "scene.usda", "--json"]));
        assert!(get("/prims/Plant/Hall").contains(r#""translation":[0.0,0.0,4.0]"#));
    }
}

#[test]
fn a_server_that_is_killed_at_any_moment_has_each_edit_once() {
    let (folder, mut world, mut random) =
        (Folder::with(SCENE), World::new(), fastrand::Rng::with_seed(1));
    let url = folder.invite("state", &["ann", "--edit", "/"]);
    let guest = Guest::new(&mut world, &Components::new()).unwrap();
    let mut guest = QuicGuest::connect(guest, &url.parse().unwrap()).unwrap();
    let (mut made, mut accepted) = (0, 0);
    let mut update = |guest: &mut QuicGuest, world: &mut World| {
        for event in guest.update(world) {
            assert!(!matches!(event, GuestEvent::Refused { .. }), "{event:?}");
            accepted += usize::from(matches!(event, GuestEvent::Accepted(_)));
        }
        accepted
    };
    for _ in 0..3 {
        let (server, _) = folder.share("state", &[]);
        let before = update(&mut guest, &mut world);
        let (start, extra) = (Instant::now(), random.usize(1..40));
        while update(&mut guest, &mut world) < before + extra {
            assert!(start.elapsed() < Duration::from_secs(60));
            if guest.unanswered() < 20 {
                made += 1;
                spawn_named(&mut world, &format!("Part{made}"));
                guest.commit(&mut world, "Add").unwrap();
            }
        }
        drop(server);
        let kept = folder.run(&words("history --state state")).lines().count();
        assert!(kept >= update(&mut guest, &mut world));
    }
    let _server = folder.share("state", &[]);
    wait_for(|| (update(&mut guest, &mut world) == made).then_some(()));
    assert_eq!(folder.look(&url).matches("/Part").count(), made);
}

#[cfg(unix)]
#[test]
fn a_full_disk_refuses_edits_and_the_server_goes_on() {
    let folder = Folder::with(SCENE);
    folder.write_rock(200_000);
    let url = folder.invite("state", &["ann", "--edit", "/"]);
    let limited = r#"ulimit -f 2000; exec "$0" serve scene.usda --state state"#;
    let mut server = folder.spawn(Command::new("sh").args(["-c", limited, RENEW]));
    server.url();
    let rock = ["edit", &url, "--reference", "/Rock=rock.usda"];
    assert!(folder.failure(&rock).contains("the journal cannot store it"));
    folder.run(&["edit", &url, "--hide", "/Plant"]);
    server.wait_to_say("can store edits again");
    let scene = folder.look(&url);
    assert!(!scene.contains("Rock") && !scene.contains(r#""visible":true"#));

    drop(server);
    let _server = folder.share("state", &[]);
    assert_eq!(folder.look(&url), scene);
    folder.run(&rock);
}

#[test]
fn a_reference_says_what_it_leaves_out() {
    let folder = Folder::with(SCENE);
    let asset = format!("{SCENE}def Scope \"Looks\" {{}}\n");
    fs::write(folder.0.path().join("asset.usda"), asset).unwrap();
    let url = folder.invite("state", &["ann", "--edit", "/"]);
    let _server = folder.share("state", &[]);
    let [_, said] = succeed(folder.0.path(), &["edit", &url, "--reference", "/Annex=asset.usda"]);
    assert!(said.contains("asset.usda: /Looks is outside the default prim"), "{said}");
    assert!(!folder.look(&url).contains("Looks"));
}
