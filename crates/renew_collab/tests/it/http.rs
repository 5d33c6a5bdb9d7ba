//! The HTTP routes, on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::{iter, thread};

use renew_collab::{Invitations, Service, User};
use renew_ecs::{Descriptor, Persist};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::office::{PATIENCE, open, run_until, x_of};

#[derive(Clone, Persist)]
#[persist(name = "test.Plan")]
enum Plan {
    Rest,
    Then { wait: Option<f64>, next: Box<Plan> },
}

struct Site {
    service: Service,
    /// Of one who edits the pump, and of the URL that reads.
    tokens: [String; 2],
    folder: TempDir,
}

impl Site {
    fn new() -> Self {
        let folder = tempdir().unwrap();
        let service = open(folder.path(), |options| {
            options.site.add_file("index.html", "plain");
            options.site.add_file("index.html.gz", "packed");
            options.site.add_file("café menu.txt", "soup");
            options.http = Some(([127, 0, 0, 1], 0).into());
            options.components = options.components.clone().with(Descriptor::of::<Plan>()).unwrap();
        });
        let service = service.unwrap();
        let url = Invitations::of(&folder).invite(&User::new("sensor", ["/W/Pump"])).unwrap();
        let tokens =
            [&url, service.url()].map(|url| url.to_string().rsplit('/').next().unwrap().into());
        Self { service, tokens, folder }
    }

    /// Sends the bytes, and returns all that comes back.
    fn exchange(&mut self, request: String) -> String {
        let mut stream = TcpStream::connect(self.service.http_address().unwrap()).unwrap();
        let client = thread::spawn(move || {
            let mut answer = String::new();
            stream.set_read_timeout(Some(PATIENCE)).unwrap();
            stream.write_all(request.as_bytes()).unwrap();
            stream.read_to_string(&mut answer).map(|_| answer).unwrap()
        });
        run_until(&mut self.service, |_, _| client.is_finished().then_some(()));
        client.join().unwrap()
    }

    fn ask(&mut self, token: usize, line: &str, body: &str) -> (u16, Value) {
        let (token, length) = (self.tokens.get(token).map_or("00", String::as_str), body.len());
        let head = format!("Authorization: Bearer {token}\r\nContent-Length: {length}");
        let answer = self.exchange(format!("{line} HTTP/1.0\r\n{head}\r\n\r\n{body}"));
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        let lines: Vec<Value> =
            body.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        (
            head[9..12].parse().unwrap(),
            if lines.len() == 1 { lines[0].clone() } else { lines.into() },
        )
    }
}

#[test]
fn fields_are_written_as_they_are_read_and_others_are_left_alone() {
    let mut site = Site::new();
    let plan = json!({"Then": {"wait": 0.1, "next": {"Then": {"wait": null, "next": "Rest"}}}});
    let pump = json!({"pressure": 0.1, "feeds": "/W/Tank", "tags": ["\"é\n"]});
    let body = json!({"renew.Transform": {"translation": [1, 2, 3]}, "test.Pump": pump, "test.Plan": plan});
    let (status, written) = site.ask(0, "PATCH /prims/W/Pump", &format!("\u{feff}{body}"));
    assert_eq!((status, &written["test.Pump"], &written["test.Plan"]), (200, &pump, &plan));
    assert_eq!(written["renew.Transform"]["scale"], json!([1.0, 1.0, 1.0]));
    assert_eq!(site.ask(1, "GET /prims/W/Pump", ""), (200, written.clone()));
    assert_eq!(site.ask(0, "PATCH /prims/W/Pump", &written.to_string()), (200, written));

    let body = r#"{"test.Pump": {"pressure": 2}, "test.Plan": null}"#;
    let (_, written) = site.ask(0, "PATCH /prims/W/Pump", body);
    assert!(written["test.Pump"]["feeds"] == "/W/Tank" && written.get("test.Plan").is_none());
    let (_, lines) = site.ask(1, "GET /prims", "");
    assert_eq!((&lines[1]["path"], &lines[1]["world"][13]), (&json!("/W/Pump"), &json!(2.0)));
    assert_eq!((site.service.scene().edits(), x_of(site.service.scene().world())), (3, 1.0));
}

#[test]
fn floats_keep_their_bits_there_and_back() {
    let (mut site, mut random) = (Site::new(), fastrand::Rng::with_seed(1));
    // By way of a double, the digits of the first single round to its neighbour.
    let edges = [(7.038_531e-26, 5e-324), (-0.0, -0.0), (f32::MAX, f64::MAX), (1e-45, 0.1)];
    let others =
        iter::repeat_with(|| (f32::from_bits(random.u32(..)), f64::from_bits(random.u64(..))));
    let others = others.filter(|(single, double)| single.is_finite() && double.is_finite());
    for (single, double) in edges.into_iter().chain(others.take(24)) {
        let body = format!(
            r#"{{"renew.Transform": {{"translation": [{single:e}, 0, 0]}},
                "test.Plan": {{"Then": {{"wait": {double:e}, "next": "Rest"}}}}}}"#
        );
        let (status, answer) = site.ask(0, "PATCH /prims/W/Pump", &body);
        assert_eq!(status, 200, "{answer}");
        let scene = site.service.scene();
        let plan = scene.world().get(scene.entity("/W/Pump").unwrap());
        let Some(&Plan::Then { wait: Some(stored), .. }) = plan else { panic!("{answer}") };
        let bits = (single.to_bits(), double.to_bits());
        assert_eq!((x_of(scene.world()).to_bits(), stored.to_bits()), bits, "{body}");
        let x = answer["renew.Transform"]["translation"][0].to_string().parse::<f32>().unwrap();
        let wait = answer["test.Plan"]["Then"]["wait"].as_f64().unwrap();
        assert_eq!((x.to_bits(), wait.to_bits()), bits, "{answer}");
    }
}

#[test]
fn errors_are_json_with_their_status_and_change_nothing() {
    let mut site = Site::new();
    let (pump, moved) =
        ("PATCH /prims/W/Pump", r#"{"renew.Transform": {"translation": [1, 2, 3]}}"#);
    for (token, line, body, status, words) in [
        (2, "GET /prims", "", 401, "no invitation"),
        (0, "GET /nodes", "", 404, "the routes are"),
        (0, "GET /prims/W/%C3%A9", "", 404, "no prim at /W/é"),
        (0, "GET /prims/%FF", "", 400, "UTF-8"),
        (0, "DELETE /prims/W/Pump", "", 405, "method"),
        (1, pump, moved, 403, "only read"),
        (0, "PATCH /prims/W/Tank", moved, 403, "may not edit /W/Tank"),
        (0, pump, r#"{"renew.Name": {"text": "Tap"}}"#, 403, "may not edit /W/Tap"),
        (0, pump, r#"{"renew.Parent": {"entity": "/W/Pump"}}"#, 409, "own ancestor"),
        (0, pump, "[]", 400, "no JSON object"),
        (0, pump, &"[".repeat(100_000), 400, "no JSON object"),
        (0, pump, r#"{"renew.StableId": {"id": 1}}"#, 400, "no such component"),
        (0, pump, r#"{"renew.Transform": {"place": 1}}"#, 400, "no field \"place\""),
        (0, pump, r#"{"renew.Transform": {"scale": [1, 2]}}"#, 400, "scale"),
        (0, pump, r#"{"renew.Transform": {"scale": [1, 2, 1e300]}}"#, 400, "scale"),
        (0, pump, r#"{"test.Pump": {"pressure": 11}}"#, 400, "out of its range"),
        (0, pump, r#"{"test.Pump": {"feeds": "/Sea"}}"#, 400, "no prim at /Sea"),
    ] {
        let (got, answer) = site.ask(token, line, body);
        assert!(
            got == status && answer["error"].as_str().unwrap().contains(words),
            "{line}: {got} {answer}"
        );
    }
    let head = format!("{pump} HTTP/1.0\r\nAuthorization: Bearer {}\r\n", site.tokens[0]);
    assert!(site.exchange(format!("{head}Content-Length: 2000000\r\n\r\n")).contains(" 413 "));
    assert_eq!(site.service.scene().edits(), 0);

    Invitations::of(&site.folder).revoke("sensor").unwrap();
    assert_eq!(site.ask(0, "GET /prims/W", "").0, 401);
}

#[test]
fn a_flood_is_turned_away_and_costs_only_its_user() {
    let mut site = Site::new();
    let request =
        format!("HEAD /prims HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {}\r\n", site.tokens[1]);
    let flood = format!("{request}\r\n").repeat(400) + &request + "Connection: close\r\n\r\n";
    assert!(site.exchange(flood).contains("429 Too Many Requests"));
    assert_eq!(site.ask(0, "GET /prims/W", "").0, 200);
}

#[test]
fn the_page_needs_no_token_and_only_its_own_origin_gets_a_socket() {
    let mut site = Site::new();
    let mut get = |path: &str, headers: &str| {
        site.exchange(format!(
            "GET {path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n{headers}\r\n"
        ))
    };
    let plain = get("/", "");
    assert!(plain.ends_with("plain") && plain.contains("text/html"), "{plain}");
    let packed = get("/index.html", "Accept-Encoding: br, gzip\r\n");
    assert!(packed.ends_with("packed") && packed.contains("content-encoding: gzip"), "{packed}");
    let tag = plain.lines().find_map(|line| line.strip_prefix("etag: ")).unwrap();
    let upgrade = "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a\r\n";
    for (path, headers, status) in [
        ("/", format!("If-None-Match: {tag}\r\n"), "304"),
        ("/caf%C3%A9%20menu.txt", String::new(), "200"),
        ("/../identity", String::new(), "404"),
        ("/socket", String::new(), "400"),
        ("/socket", format!("{upgrade}Origin: http://b\r\n"), "403"),
    ] {
        assert_eq!(&get(path, &headers)[9..12], status, "{path} {headers}");
    }
}
