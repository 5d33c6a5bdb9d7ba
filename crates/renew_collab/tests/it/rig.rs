//! Hosts, guests and a journal in virtual time. Each step is 10 ms, and anything may be late or lost.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use hierarchy::{Entity, Transform, World, set_parent_local, spawn_named};
use renew_collab::{
    AppendError, Components, EditId, Guest, GuestEvent, Host, Refusal, Scene, User,
};
use renew_ecs::{Descriptor, Persist, StableId};
use replicate::{Client, ClientId, Server, ServerEvent};
use usd_sync::outline;

const STEP: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(name = "test.Pump")]
pub(crate) struct Pump {
    #[persist(range = 0.0..=10.0)]
    pub pressure: f32,
    pub feeds: Entity,
    pub tags: Vec<String>,
    #[persist(local)]
    pub heat: u32,
}

pub(crate) fn components() -> Components {
    Components::new().with(Descriptor::of::<Pump>()).unwrap()
}

/// A world with a prim for each path, in which parents come first.
pub(crate) fn world_of(paths: &[impl AsRef<str>]) -> World {
    let mut world = World::new();
    for (above, name) in paths.iter().map(|path| path.as_ref().rsplit_once('/').unwrap()) {
        let (parent, entity) = (find(&world, above), spawn_named(&mut world, name));
        assert!(set_parent_local(&mut world, entity, parent));
    }
    world
}

pub(crate) fn paths(world: &World) -> Vec<(String, Entity)> {
    let mut names = Vec::new();
    let paths = outline(world).map(|entry| {
        names.truncate(entry.depth);
        names.push(format!("/{}", entry.name));
        (names.concat(), entry.entity)
    });
    paths.collect()
}

pub(crate) fn find(world: &World, path: &str) -> Option<Entity> {
    paths(world).into_iter().find(|it| it.0 == path).map(|it| it.1)
}

/// A line for each component, with ids for handles, to show how two worlds differ.
fn contents(world: &World) -> BTreeSet<String> {
    let id = |entity| world.get::<StableId>(entity).map(|id| id.0);
    let line = |entity, descriptor: &Descriptor| {
        let mut named = Vec::new();
        let bytes = descriptor.map_entities(&descriptor.get(world, entity)?, |it| {
            named.push(id(it));
            Entity::NULL
        });
        let value = descriptor.ty().read(&bytes.ok()?).ok()?;
        Some(format!("{:x?} {} {value:?} {named:x?}", id(entity), descriptor.name()))
    };
    let lines = |entity| world.descriptors().iter().filter_map(move |it| line(entity, it));
    world.entities().iter().flat_map(lines).collect()
}

pub(crate) struct Rig {
    pub random: Rng,
    /// The share of datagrams that are lost, and the most steps that anything takes.
    pub loss: f32,
    pub delay: u32,
    pub nodes: Vec<Node>,
    pub editors: Vec<Editor>,
    pub entries: Vec<Vec<u8>>,
    pub first: Vec<u8>,
    checkpoint: Vec<u8>,
    /// Entries that have left their hosts, and when they land.
    landing: Vec<(u32, Vec<u8>)>,
    steps: u32,
}

pub(crate) struct Node {
    pub host: Host,
    server: Server,
    /// What its appends come to, until this changes.
    pub journal: Outcome,
    pub is_reading: bool,
    answer: Option<(u32, Result<(), AppendError>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Stored,
    NotStored,
    /// The host is told that nobody knows, and the entry lands late or never.
    Doubtful,
}

pub(crate) struct Editor {
    pub guest: Guest,
    pub world: World,
    pub user: User,
    pub events: Vec<GuestEvent>,
    client: Client,
    wire: Option<Wire>,
}

struct Wire {
    node: usize,
    id: ClientId,
    /// Up and then down: when each piece arrives, and whether it is a datagram.
    lanes: [VecDeque<(u32, bool, Vec<u8>)>; 2],
}

impl Rig {
    /// Editor `n` starts at host `n`, modulo their number.
    pub(crate) fn new(mut world: World, hosts: usize, users: &[User], seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let first = Scene::begin(&mut world, &components(), 7, [0; 32]).checkpoint().into_bytes();
        let nodes = (0..hosts).map(|_| Node::start(&first, random.u64(..))).collect();
        let editors = users.iter().map(|user| Editor::new(user, random.u64(..))).collect();
        let (entries, landing, checkpoint) = (Vec::new(), Vec::new(), first.clone());
        let mut rig = Self {
            random,
            loss: 0.0,
            delay: 2,
            nodes,
            editors,
            entries,
            first,
            checkpoint,
            landing,
            steps: 0,
        };
        (0..users.len()).for_each(|editor| rig.connect(editor, editor % hosts));
        rig.settle();
        rig
    }

    pub(crate) fn connect(&mut self, editor: usize, node: usize) {
        self.cut(editor);
        let id = self.nodes[node].server.connect(STEP * self.steps).unwrap();
        self.editors[editor].client.reconnect();
        self.editors[editor].wire = Some(Wire { node, id, lanes: Default::default() });
    }

    /// Its host may not learn of it, as when a cable is pulled.
    pub(crate) fn cut(&mut self, editor: usize) {
        let Some(Wire { node, id, .. }) = self.editors[editor].wire.take() else { return };
        self.editors[editor].guest.disconnect("it was cut");
        if self.random.bool() {
            self.nodes[node].server.disconnect(id);
            self.nodes[node].host.dismiss(id);
        }
    }

    pub(crate) fn is_connected(&self, editor: usize) -> bool {
        self.editors[editor].wire.is_some()
    }

    /// Replaces a host with one that starts from the last checkpoint.
    pub(crate) fn crash(&mut self, node: usize) {
        for editor in 0..self.editors.len() {
            if self.editors[editor].wire.as_ref().is_some_and(|wire| wire.node == node) {
                self.cut(editor);
            }
        }
        self.nodes[node] = Node::start(&self.checkpoint, self.random.u64(..));
    }

    pub(crate) fn take_checkpoint(&mut self, node: usize) {
        self.checkpoint = self.nodes[node].host.scene().checkpoint().into_bytes();
    }

    pub(crate) fn step(&mut self) {
        self.steps += 1;
        let landed = self.landing.extract_if(.., |(due, _)| *due <= self.steps);
        self.entries.extend(landed.map(|(_, entry)| entry));
        (0..self.nodes.len()).for_each(|node| self.step_node(node));
        for editor in 0..self.editors.len() {
            if self.step_editor(editor).is_none() {
                self.cut(editor);
            }
            let Editor { guest, events, .. } = &mut self.editors[editor];
            events.extend(std::iter::from_fn(|| guest.poll_event()));
        }
    }

    pub(crate) fn run(&mut self, steps: u32) {
        (0..steps).for_each(|_| self.step());
    }

    /// Runs until every edit is answered, and every side holds the same scene.
    #[track_caller]
    pub(crate) fn settle(&mut self) {
        let replicator = components().replicator();
        for _ in 0..200 {
            for editor in 0..self.editors.len() {
                if !self.is_connected(editor) {
                    self.connect(editor, editor % self.nodes.len());
                }
            }
            self.run(10);
            let mut scenes = self.nodes.iter().map(|node| node.host.scene());
            let is_read = self.landing.is_empty()
                && scenes.all(|it| it.position() == self.entries.len() as u64);
            if is_read
                && self.editors.iter().all(|it| it.guest.is_synced() && it.guest.unanswered() == 0)
            {
                let exact = |node: &Node| node.host.scene().world().digest().unwrap();
                assert!(self.nodes.iter().all(|node| exact(node) == exact(&self.nodes[0])));
                let digest = replicator.digest(self.scene());
                if self.editors.iter().all(|editor| replicator.digest(&editor.world) == digest) {
                    return;
                }
            }
        }
        let want = contents(self.scene());
        let state = |it: &Editor| {
            let got = contents(&it.world);
            let (extra, missing) = (&got - &want, &want - &got);
            format!("{} unanswered; has {extra:?}; lacks {missing:?}", it.guest.unanswered())
        };
        panic!("no agreement: {:#?}", Vec::from_iter(self.editors.iter().map(state)));
    }

    pub(crate) fn scene(&self) -> &World {
        self.nodes[0].host.scene().world()
    }

    fn due(&mut self) -> u32 {
        self.steps + self.random.u32(1..=self.delay)
    }

    fn step_node(&mut self, index: usize) {
        let (now, due, late) = (STEP * self.steps, self.due(), self.due() + 3 * self.delay);
        let node = &mut self.nodes[index];
        if let Some((_, outcome)) = node.answer.take_if(|(due, _)| *due <= self.steps) {
            node.host.handle_appended(outcome);
        }
        let unread = (1..).zip(&self.entries).skip(node.host.scene().position() as usize);
        for (position, entry) in
            unread.take(if node.is_reading { self.random.usize(..8) } else { 0 })
        {
            node.host.handle_entry(position, entry).unwrap();
        }
        while let Some(event) = node.server.poll_event() {
            let ServerEvent::Asked { client, .. } = event else { continue };
            let is_it = |it: &&Editor| {
                it.wire.as_ref().is_some_and(|it| (it.node, it.id) == (index, client))
            };
            if let Some(editor) = self.editors.iter().find(is_it) {
                node.host.admit(&mut node.server, client, editor.user.clone()).unwrap();
            }
        }
        node.host.update(&mut node.server, now);
        node.server.tick(node.host.scene().world(), now);
        if let Some(entry) = node.host.poll_entry(SystemTime::UNIX_EPOCH + now) {
            let (lands, answer) = match node.journal {
                Outcome::Stored => (Some(due), Ok(())),
                Outcome::NotStored => {
                    (None, Err(AppendError::NotStored("the disk is full".into())))
                }
                Outcome::Doubtful => (
                    self.random.bool().then_some(late),
                    Err(AppendError::Unknown("no answer".into())),
                ),
            };
            self.landing.extend(lands.map(|due| (due, entry)));
            node.answer = Some((due, answer));
        }
        if let Some(news) = node.host.poll_relay(now).filter(|_| self.random.f32() >= self.loss) {
            self.nodes.iter_mut().for_each(|node| node.host.handle_relay(&news));
        }
    }

    /// Returns `None` if the connection is over.
    fn step_editor(&mut self, index: usize) -> Option<()> {
        let (now, due, steps) = (STEP * self.steps, self.due(), self.steps);
        let Editor { guest, world, client, wire, .. } = &mut self.editors[index];
        let Some(Wire { node, id, lanes: [up, down] }) = wire else { return Some(()) };
        let (server, id, mut buffer) = (&mut self.nodes[*node].server, *id, [0; 1200]);
        while let Some((_, is_datagram, bytes)) = down.pop_front_if(|it| it.0 <= steps) {
            match is_datagram {
                true => client.handle_datagram(guest.replica_mut(), &bytes).ok()?,
                false => client.handle_stream(guest.replica_mut(), &bytes).ok()?,
            }
        }
        client.end_batch(guest.replica_mut());
        guest.update(client, world, now);
        while let Some((_, is_datagram, bytes)) = up.pop_front_if(|it| it.0 <= steps) {
            _ = match is_datagram {
                true => server.handle_datagram(id, now, &bytes),
                false => server.handle_stream(id, now, &bytes),
            };
        }
        let mut carry = |lane: &mut VecDeque<_>,
                         is_datagram: bool,
                         poll: &mut dyn FnMut(&mut [u8]) -> usize| {
            while let length @ 1.. = poll(&mut buffer) {
                if !is_datagram || self.random.f32() >= self.loss {
                    lane.push_back((due, is_datagram, buffer[..length].to_vec()));
                }
            }
        };
        carry(up, false, &mut |buffer| client.poll_stream(buffer));
        carry(up, true, &mut |buffer| client.poll_datagram(now, buffer));
        carry(down, false, &mut |buffer| server.poll_stream(id, now, buffer));
        carry(down, true, &mut |buffer| server.poll_datagram(id, now, buffer));
        Some(())
    }
}

impl Node {
    fn start(checkpoint: &[u8], id: u64) -> Self {
        let host = Host::new(Scene::load(checkpoint, &components()).unwrap(), id);
        let server = Server::new(&components().replicator(), host.server_options());
        Self { host, server, journal: Outcome::Stored, is_reading: true, answer: None }
    }
}

impl Editor {
    fn new(user: &User, seat: u64) -> Self {
        let mut world = World::new();
        let guest = Guest::with_seat(&mut world, &components(), seat).unwrap();
        let client = Client::new(guest.replicator(), Default::default());
        Self { guest, world, user: user.clone(), events: Vec::new(), client, wire: None }
    }

    #[track_caller]
    pub(crate) fn at(&self, path: &str) -> Entity {
        find(&self.world, path).unwrap()
    }

    #[track_caller]
    pub(crate) fn pose(&mut self, path: &str) -> &mut Transform {
        self.world.get_mut(self.at(path)).unwrap()
    }

    #[track_caller]
    pub(crate) fn x(&self, path: &str) -> f32 {
        self.world.get::<Transform>(self.at(path)).unwrap().translation.x
    }

    #[track_caller]
    pub(crate) fn put(&mut self, path: &str, under: &str) {
        let (entity, parent) = (self.at(path), find(&self.world, under));
        assert!(set_parent_local(&mut self.world, entity, parent));
    }

    #[track_caller]
    pub(crate) fn commit(&mut self) -> EditId {
        self.guest.commit(&mut self.world, "Edit").unwrap().unwrap()
    }

    #[track_caller]
    pub(crate) fn undo(&mut self) -> Option<EditId> {
        self.guest.undo(&mut self.world).unwrap()
    }

    #[track_caller]
    pub(crate) fn verdict(&self, id: EditId) -> Result<(), Refusal> {
        let mut verdicts = self.events.iter().filter_map(|event| match event {
            GuestEvent::Accepted(edit) if *edit == id => Some(Ok(())),
            GuestEvent::Refused { edit, refusal, .. } if *edit == id => Some(Err(refusal.clone())),
            _ => None,
        });
        verdicts.next().filter(|_| verdicts.next().is_none()).expect("it has one verdict")
    }
}
