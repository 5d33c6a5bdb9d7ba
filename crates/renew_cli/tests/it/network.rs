//! `renew serve` and `renew join`, as real processes on loopback.

use std::fs;

use crate::process::{Folder, read, wait_for};

/// Has what a listing shows and a replica could lose: order, odd names, shear and visibility.
const SCENE: &str = r#"#usda 1.0
(
    upAxis = "Z"
    defaultPrim = "A"
    startTimeCode = 0
    endTimeCode = 2400
)
def Xform "Z" {
    float3 xformOp:scale = (2, 1, 1)
    float xformOp:rotateZ.timeSamples = {0: 45, 2400: 3000}
    uniform token[] xformOpOrder = ["xformOp:scale", "xformOp:rotateZ"]
    def Scope "Group" {
        token visibility = "invisible"
        def Sphere "Ball" {
            custom string renew:name = "a \"ball\""
            double3 xformOp:translate = (0.1, 2, 3)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }
    }
    def Mesh "Face" {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
    }
    def Camera "Eye" {}
    def RectLight "Lamp" {}
}
def "A" (kind = "assembly") {}
"#;

#[test]
fn join_prints_the_bytes_that_tree_prints() {
    let folder = Folder::with(SCENE);
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/samples/orrery.usda");
    for source in [&["scene.usda"][..], &[sample, "--time", "17.5"]] {
        let (_server, url) = folder.serve(source);
        assert!(url.starts_with("renew://127.0.0.1:"), "{url}");
        for format in [&["--json"][..], &["--json", "--full"], &[]] {
            let listed = folder.run(&[&["tree"], source, format].concat());
            assert!(listed.lines().count() >= 7);
            assert_eq!(folder.run(&[&["join", &url, "--once"], format].concat()), listed);
        }
    }
}

#[test]
fn join_writes_the_scene_that_export_writes() {
    let folder = Folder::with(SCENE);
    let (_server, url) = folder.serve(&["scene.usda"]);
    assert_eq!(folder.run(&["join", &url, "--once", "-o", "joined.usda"]), "");
    folder.run(&["export", "scene.usda", "-o", "exported.usda"]);
    let [joined, exported] =
        ["joined.usda", "exported.usda"].map(|name| read(&folder.0.path().join(name)));
    for kept in ["faceVertexIndices", "defaultPrim = \"A\"", "kind = \"assembly\""] {
        assert!(joined.contains(kept), "{kept} is not in {joined}");
    }
    assert_eq!(joined, exported);
}

#[test]
fn play_moves_the_scene() {
    let folder = Folder::with(SCENE);
    let (_server, url) = folder.serve(&["scene.usda", "--play"]);
    let [first, second] = [(); 2].map(|()| folder.run(&["join", &url, "--once", "--json"]));
    assert_eq!(first.lines().count(), second.lines().count());
    assert_ne!(first, second);
}

#[test]
#[cfg(unix)]
fn watch_pushes_a_saved_edit_and_outlives_a_half_written_file() {
    let folder = Folder::with(SCENE);
    let (mut server, url) = folder.serve(&["scene.usda", "--watch"]);
    let mut client = folder.start(&["join", &url, "--json"]);
    client.wait_to_say("mirroring 7 nodes");
    let before = folder.run(&["tree", "scene.usda", "--json"]);

    folder.save(&SCENE[..SCENE.len() / 2]);
    server.wait_to_say("the last scene stays");
    assert_eq!(folder.run(&["join", &url, "--once", "--json"]), before);

    folder.save(
        &SCENE.replace("0.1", "5").replace("\"Eye\"", "\"Lens\"").replace("def \"A\" {}", ""),
    );
    server.wait_to_say("reloaded scene.usda");
    server.interrupt();
    let after = folder.run(&["tree", "scene.usda", "--json"]);
    assert_ne!(after, before);
    assert_eq!(client.finish(), Ok(after));
    client.wait_to_say("has stopped");
    assert_eq!(server.finish(), Ok(url + "\n"));
}

#[test]
fn watch_serves_what_tree_lists_while_a_new_layer_is_missing_and_once_it_is_saved() {
    let folder = Folder::with(SCENE);
    let (server, url) = folder.serve(&["scene.usda", "--watch"]);
    let serves_the_files = || {
        let listed = folder.run(&["tree", "scene.usda", "--json"]);
        wait_for(|| (folder.run(&["join", &url, "--once", "--json"]) == listed).then_some(()));
    };
    folder.save(&SCENE.replace("startTimeCode = 0", "startTimeCode = 9; subLayers = [@b.usda@]"));
    server.wait_to_say("@b.usda@ is left out");
    serves_the_files();
    fs::write(folder.0.path().join("b.usda"), "#usda 1.0\ndef 'Late' {}").unwrap();
    serves_the_files();
}

#[test]
#[cfg(unix)]
fn interrupted_join_lists_the_scene_and_leaves() {
    let folder = Folder::with(SCENE);
    let (server, url) = folder.serve(&["scene.usda"]);
    let mut client = folder.start(&["join", &url]);
    client.wait_to_say("mirroring");
    client.interrupt();
    assert_eq!(client.finish(), Ok(folder.run(&["tree", "scene.usda"])));
    server.wait_to_say("left");
}

#[test]
#[cfg(unix)]
fn paused_join_says_that_it_missed_the_last_changes() {
    let folder = Folder::with(SCENE);
    let (mut server, url) = folder.serve(&["scene.usda", "--watch"]);
    let mut client = folder.start(&["join", &url]);
    client.wait_to_say("mirroring");
    client.signal("STOP");
    folder.save(&SCENE.replace("0.1", "5"));
    server.wait_to_say("reloaded");
    server.interrupt();
    server.finish().unwrap();
    client.signal("CONT");
    let messages = client.finish().unwrap_err();
    assert!(messages.contains("missed"), "{messages}");
}

#[test]
fn join_says_so_when_the_server_is_killed() {
    let folder = Folder::with(SCENE);
    let (server, url) = folder.serve(&["scene.usda"]);
    let mut client = folder.start(&["join", &url]);
    client.wait_to_say("mirroring");
    drop(server);
    let messages = client.finish().unwrap_err();
    assert!(messages.contains("went away"), "{messages}");
}

#[test]
fn wrong_url_gets_nothing_and_is_not_repeated() {
    let folder = Folder::with(SCENE);
    let (_server, url) = folder.serve(&["scene.usda"]);
    let [token, fingerprint] = [0, 1].map(|part| url.rsplit('/').nth(part).unwrap());
    for (wrong, words) in [
        (url.replace(token, &"0".repeat(32)), "refused the URL's token"),
        (url.replace(fingerprint, &"0".repeat(64)), "does not match the URL's fingerprint"),
        (url.replace("renew:", "http:"), "starts with renew://"),
    ] {
        let mut client = folder.start(&["join", &wrong, "--once", "--json"]);
        let messages = client.finish().unwrap_err();
        assert!(messages.contains(words) && !messages.contains(token), "{messages}");
        assert_eq!(read(&client.out), "");
    }
}

#[test]
fn serve_names_a_missing_file_and_an_address_in_use() {
    let folder = Folder::with(SCENE);
    let (_server, url) = folder.serve(&["scene.usda"]);
    let address = url.split('/').nth(2).unwrap();
    for (args, words) in [
        (&["serve", "absent.usda"][..], "absent.usda"),
        (&["serve", "scene.usda", "--listen", address], address),
    ] {
        let messages = folder.start(args).finish().unwrap_err();
        assert!(messages.contains(words), "{messages}");
    }
}
