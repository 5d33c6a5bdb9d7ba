//! `nats-server` on loopback, alone or as a cluster.

use std::env;
use std::net::TcpListener;
use std::process::Command;

use crate::process::{Folder, Process};

pub(crate) struct Brokers<'a> {
    folder: &'a Folder,
    /// For clients and for the cluster.
    ports: Vec<[u16; 2]>,
    options: Vec<String>,
    processes: Vec<Option<Process>>,
}

impl<'a> Brokers<'a> {
    pub(crate) fn start(folder: &'a Folder, count: usize, options: &[&str]) -> Self {
        let sockets =
            Vec::from_iter((0..2 * count).map(|_| TcpListener::bind("127.0.0.1:0").unwrap()));
        let ports: Vec<_> = sockets.into_iter().map(|it| it.local_addr().unwrap().port()).collect();
        let (ports, options) = (ports.as_chunks().0.to_vec(), options.iter().map(|&it| it.into()));
        let processes = (0..count).map(|_| None).collect();
        let mut brokers = Self { folder, ports, options: options.collect(), processes };
        (0..count).for_each(|broker| brokers.revive(broker));
        brokers
    }

    pub(crate) fn url(&self) -> String {
        let all: Vec<_> = self.ports.iter().map(|[port, _]| format!("127.0.0.1:{port}")).collect();
        format!("nats://{}/plant", all.join(","))
    }

    pub(crate) fn kill(&mut self, broker: usize) {
        self.processes[broker] = None;
    }

    pub(crate) fn revive(&mut self, broker: usize) {
        let (name, [port, own]) = (format!("broker{broker}"), self.ports[broker]);
        let route = |port| format!("nats://127.0.0.1:{port}");
        let mut command = Command::new("nats-server");
        // Debian puts it where only root looks.
        command.env("PATH", env::var("PATH").unwrap_or_default() + ":/usr/sbin");
        command.args([
            "-js",
            "-a",
            "127.0.0.1",
            "-p",
            &port.to_string(),
            "-n",
            &name,
            "-sd",
            &name,
        ]);
        if self.ports.len() > 1 {
            let routes = Vec::from_iter(self.ports.iter().map(|[_, port]| route(*port))).join(",");
            command.args(["--cluster_name", "test", "--cluster", &route(own), "--routes", &routes]);
        }
        let process = self.folder.spawn(command.args(&self.options));
        process.wait_to_say("Server is ready");
        self.processes[broker] = Some(process);
    }
}
