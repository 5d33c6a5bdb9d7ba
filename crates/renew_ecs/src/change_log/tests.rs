use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// What to do, to which group and lanes, and for which reader.
type Op = (u8, u32, u32, usize);

fn op() -> impl Strategy<Value = Op> {
    // Around the edges of pages and directories.
    let first = prop::sample::select(vec![0, 32, 992, 1024, 32_736, 32_768, 70_400]);
    let lanes = prop_oneof![Just(u32::MAX), any::<u32>(), (0..32).prop_map(|lane| 1_u32 << lane)];
    (0..8_u8, first, lanes, 0..3_usize)
}

fn slots(first: u32, lanes: u32) -> impl Iterator<Item = u32> {
    (0..32).filter(move |lane| lanes >> lane & 1 != 0).map(move |lane| first + lane)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Most of these logs run out of ticks on the way, and a reset reader then gets all there is.
    #[test]
    fn each_reader_gets_what_was_written_since(
        ticks_left in 0..20_u32,
        ops in prop::collection::vec(op(), 0..60),
    ) {
        let mut log = ChangeLog::default();
        *log.clock.get_mut() = u32::MAX - ticks_left;
        let mut ever = BTreeSet::<u32>::new();
        let mut readers = [(); 3].map(|()| (Cursor::new(), BTreeSet::new()));
        for (kind, first, lanes, reader) in ops {
            let (cursor, unread) = &mut readers[reader];
            let mut written = Vec::new();
            match kind {
                0 | 1 => {
                    log.mark_group(first, lanes);
                    written.extend(slots(first, lanes));
                }
                2 | 3 => {
                    written.extend(slots(first, lanes));
                    written.iter().for_each(|&slot| log.mark(slot));
                }
                4 => {
                    log.repeat_since(*cursor, |first, lanes| written.extend(slots(first, lanes)));
                    let want = if cursor.log == log.id { &*unread } else { &ever };
                    prop_assert!(written.iter().eq(want));
                }
                _ => {
                    let is_stranger = cursor.log != log.id;
                    let changed = log.read(cursor);
                    prop_assert_eq!(changed.is_reset(), is_stranger);
                    let want = if is_stranger { &ever } else { &*unread };
                    prop_assert!(changed.eq(want.iter().copied()));
                    unread.clear();
                }
            }
            ever.extend(&written);
            readers.iter_mut().for_each(|(_, unread)| unread.extend(&written));
        }
    }
}
