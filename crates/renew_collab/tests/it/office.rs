//! A real service in a temporary folder, run by the test's own thread.

use std::path::Path;
use std::time::{Duration, Instant};

use hierarchy::{Transform, World};
use renew_collab::replicate_quic::JoinUrl;
use renew_collab::{
    Guest, GuestEvent, QuicGuest, Refusal, Service, ServiceError, ServiceEvent, ServiceOptions,
    User,
};
use renew_ecs::{Descriptor, Encoder, Patch};

use crate::rig::{components, world_of};

pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) fn open(
    folder: &Path,
    adjust: impl FnOnce(&mut ServiceOptions),
) -> Result<Service, ServiceError> {
    let mut options = ServiceOptions::default();
    options.components = components();
    adjust(&mut options);
    Service::open(folder, &mut world_of(&["/W", "/W/Pump", "/W/Tank"]), options)
}

/// Updates the service until `found` has something.
#[track_caller]
pub(crate) fn run_until<T>(
    service: &mut Service,
    mut found: impl FnMut(&Service, Vec<ServiceEvent>) -> Option<T>,
) -> T {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        let events = service.update(Duration::from_millis(2)).unwrap();
        if let Some(found) = found(service, events) {
            return found;
        }
    }
    panic!("it did not happen in time");
}

/// Submits the patches together, and returns the last one's verdict.
pub(crate) fn submit(service: &mut Service, patches: &[Patch]) -> Result<(), Refusal> {
    let user = User::new("plant", ["/"]);
    let last = patches.iter().map(|patch| service.submit(&user, "Set", patch)).last().unwrap();
    run_until(service, |_, events| {
        events.into_iter().find_map(|event| match event {
            ServiceEvent::Decided(ticket, outcome) if ticket == last => Some(outcome),
            _ => None,
        })
    })
}

/// The patch that puts the pump at `x`.
pub(crate) fn shift(service: &Service, x: f32) -> Patch {
    let (scene, pose) = (service.scene(), Transform::from_translation([x, 0.0, 0.0].into()));
    let (pump, bytes) = (scene.entity("/W/Pump").unwrap(), Encoder::bytes_of(&pose));
    let pose = Descriptor::of::<Transform>();
    Patch::writing(scene.world(), pump, pose, Some(&bytes), |field| field == "translation").unwrap()
}

pub(crate) fn x_of(world: &World) -> f32 {
    world.get::<Transform>(crate::rig::find(world, "/W/Pump").unwrap()).unwrap().translation.x
}

pub(crate) struct Visitor {
    pub guest: QuicGuest,
    pub world: World,
}

impl Visitor {
    pub(crate) fn new(url: &JoinUrl) -> Self {
        let mut world = World::new();
        let guest = Guest::new(&mut world, &components()).unwrap();
        Self { guest: QuicGuest::connect(guest, url).unwrap(), world }
    }

    #[track_caller]
    pub(crate) fn next_event(&mut self, service: &mut Service) -> GuestEvent {
        run_until(service, |_, _| self.guest.update(&mut self.world).pop())
    }

    /// Commits, and waits for the verdict through any number of connections.
    #[track_caller]
    pub(crate) fn commit(&mut self, service: &mut Service) {
        let edit = self.guest.commit(&mut self.world, "Edit").unwrap();
        self.wait(service, edit);
    }

    #[track_caller]
    pub(crate) fn wait(&mut self, service: &mut Service, edit: Option<renew_collab::EditId>) {
        let verdict = run_until(service, |_, _| {
            let mut events = self.guest.update(&mut self.world).into_iter();
            events.find(|it| !matches!(it, GuestEvent::Lost(_) | GuestEvent::Synced))
        });
        assert_eq!(verdict, GuestEvent::Accepted(edit.unwrap()));
    }
}
