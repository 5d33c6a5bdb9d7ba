//! Numbers that are rounded, and sent as few bits.

use bytemuck::{Pod, Zeroable};
use hierarchy::Transform;
use hierarchy::glam::Vec3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use renew_fixed::{Angle, Fixed};
use replicate::{
    ClientEvent, ComponentHash, ComponentTrustLevel, SceneReplicator, component_schema,
};

use crate::session::{Session, replicator};

const POSE: ComponentHash = ComponentHash::of("renew.Transform");

/// Only the server knows of the step.
fn to_the_centimetre() -> Session {
    let mut server = replicator();
    server.quantise(POSE, "translation", 0.01).unwrap();
    Session::between(&server, replicator())
}

#[test]
fn client_has_the_rounded_value_and_audits_agree() {
    let mut session = to_the_centimetre();
    let entity = session.spawn(1.234, None);
    session.settle();
    assert_eq!(session.x(entity), 1.23);
    session.place(entity, 1.232);
    assert_eq!(session.step(), 0);
    session.place(entity, -987.657);
    session.run(3);
    assert_eq!(session.x(entity), -987.66);
    assert_eq!(session.scene.get::<Transform>(entity).unwrap().translation.x, -987.657);
    assert_eq!(session.events(), [ClientEvent::Connected, ClientEvent::Synced]);
}

#[test]
fn local_edit_does_not_spoil_the_rows_that_follow() {
    let mut session = to_the_centimetre();
    let entity = session.spawn(500.0, None);
    session.settle();
    session.mirror.insert(session.local(entity), Transform::IDENTITY).unwrap();
    session.place(entity, 500.5);
    session.step();
    assert_eq!(session.x(entity), 500.5);
}

#[test]
fn every_kind_of_number_can_be_quantised() {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
    #[repr(C)]
    struct Gauge {
        wide: f64,
        fixed: Fixed,
        angle: Angle,
        signed: i16,
        small: u8,
        exact: u8,
    }
    let knowing = || {
        let mut replicator = SceneReplicator::new();
        let schema =
            component_schema!(Gauge, "test.Gauge", 1, { wide, fixed, angle, signed, small, exact });
        let gauge =
            replicator.register_component::<Gauge>(schema, ComponentTrustLevel::External).unwrap();
        for (name, step) in
            [("wide", 0.25), ("fixed", 0.5), ("angle", 90.0), ("signed", 10.0), ("small", 10.0)]
        {
            replicator.quantise(gauge, name, step).unwrap();
        }
        replicator
    };
    let mut session = Session::between(&knowing(), knowing());
    let entity = session.scene.spawn_with((Gauge::default(),));
    session.settle();
    let (fixed, angle) = (Fixed::from_ratio(-13, 10), Angle::from_bits(0x3900_0000));
    session
        .scene
        .insert(
            entity,
            Gauge { wide: 1e9 + 0.3, fixed, angle, signed: -1236, small: 255, exact: 7 },
        )
        .unwrap();
    session.step();
    let (fixed, angle) = (Fixed::from_ratio(-3, 2), Angle::from_bits(0x4000_0000));
    let rounded = Gauge { wide: 1e9 + 0.25, fixed, angle, signed: -1240, small: 255, exact: 7 };
    assert_eq!(session.mirror.get(session.local(entity)), Some(&rounded));
    assert!(session.digests_agree());
}

#[test]
fn step_that_makes_no_sense_is_refused_by_name() {
    let refusal = |component, property, step| {
        replicator().quantise(ComponentHash::of(component), property, step).unwrap_err().to_string()
    };
    assert!(
        refusal("renew.Transform", "size", 1.0)
            .contains("\"size\" of component \"renew.Transform\" does not exist")
    );
    for (component, property, step) in [
        ("renew.Name", "text", 1.0),
        ("test.Aim", "target", 1.0),
        ("test.Aim", "range", 0.0),
        ("test.Health", "max", f64::NAN),
    ] {
        assert!(refusal(component, property, step).contains("needs numbers, and a finite step"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        cases: 64,
        ..ProptestConfig::default()
    })]

    /// The reference is plain rounding, with no cells and no bits.
    #[test]
    fn whichever_datagrams_arrive_each_gives_the_rounded_value_of_its_tick(
        moves in prop::collection::vec(
            (0..3usize, prop_oneof![4 => -6.0..6.0f32, 1 => prop::num::f32::ANY], any::<[bool; 2]>()),
            1..40,
        ),
    ) {
        let mut session = to_the_centimetre();
        let entity = session.spawn(0.0, None);
        session.settle();
        let bits = |at: Vec3| at.to_array().map(f32::to_bits);
        let round = |x: f32| match (f64::from(x) / 0.01).round() {
            steps if steps.abs() < 4_194_304.0 => (steps * 0.01 + 0.0) as f32,
            _ => x,
        };
        for (axis, to, [arrives, is_answered]) in moves {
            let at = &mut session.scene.get_mut::<Transform>(entity).unwrap().translation;
            at[axis] = to;
            let expected = at.map(round);
            session.server.tick(&session.scene, session.now);
            let datagrams = session.take_datagrams();
            if arrives && !datagrams.is_empty() {
                session.deliver(&[], &datagrams);
                let found = session.mirror.get::<Transform>(session.local(entity)).unwrap().translation;
                prop_assert_eq!(bits(found), bits(expected));
            }
            if is_answered {
                session.reply();
            }
        }
    }
}
