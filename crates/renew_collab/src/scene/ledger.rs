//! Which edits have been decided, so that none is applied twice.

use std::collections::{BTreeMap, VecDeque};

use renew_ecs::Persist;

use super::format::Record;
use crate::Refusal;
use crate::messages::WINDOW;

/// Beyond this weight, the half of the seats that edited least recently is forgotten.
const MAX_WEIGHT: u64 = 1 << 16;
const REFUSAL_WEIGHT: u64 = 4;

/// One guest of one user. Nobody can take another user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Persist)]
pub(crate) struct SeatId(u128);

impl SeatId {
    pub(crate) fn new(user: &str, seat: u64) -> Self {
        let mut hash = [0; 16];
        let mut hasher = blake3::Hasher::new();
        hasher.update(&seat.to_le_bytes()).update(user.as_bytes()).finalize_xof().fill(&mut hash);
        Self(u128::from_le_bytes(hash))
    }

    /// What stands for it among other guests.
    pub(crate) fn key(self) -> u64 {
        self.0 as u64
    }
}

#[derive(Clone, Default, Persist)]
pub(super) struct Ledger {
    seats: BTreeMap<SeatId, Seat>,
    /// The last position at which a forgotten seat edited.
    forgotten: u64,
    weight: u64,
}

#[derive(Clone, Default, Persist)]
struct Seat {
    /// Every number up to this is decided.
    last: u64,
    /// Where that one is.
    position: u64,
    /// What was forgotten when this seat was first, or again, heard of.
    forgotten: u64,
    /// The runs of refused numbers that the guest may not have heard of, in order.
    refusals: VecDeque<(u64, u64, Refusal)>,
}

impl Ledger {
    /// Returns `None` if the edit is yet to be decided.
    pub(super) fn verdict(&self, seat: SeatId, number: u64) -> Option<Result<(), Refusal>> {
        let refusals = &self.seats.get(&seat).filter(|seat| number <= seat.last)?.refusals;
        let run = refusals.get(refusals.partition_point(|run| run.1 < number));
        Some(run.filter(|run| run.0 <= number).map_or(Ok(()), |run| Err(run.2.clone())))
    }

    /// Fails if the edit may have been applied, and forgotten since.
    pub(super) fn check_memory(&self, record: &Record) -> Result<(), Refusal> {
        let forgotten = self.seats.get(&record.seat).map_or(self.forgotten, |it| it.forgotten);
        if record.resent_since.is_some_and(|since| since < forgotten) {
            let reason = "it was first sent too long ago to tell whether it was applied then";
            return Err(Refusal::Unavailable(reason.into()));
        }
        Ok(())
    }

    /// Notes the verdict on an edit that had none.
    pub(super) fn enter(&mut self, record: &Record, position: u64, refusal: Option<Refusal>) {
        let Record { seat, number, heard, .. } = *record;
        let before = self.seats.get(&seat).map_or(0, Seat::weight);
        let new = || Seat { forgotten: self.forgotten, ..Seat::default() };
        let seat = self.seats.entry(seat).or_insert_with(new);
        if number > seat.last + 1 {
            // Its host refused those, and the guest may not have heard.
            let skipped = Refusal::Unavailable("it did not reach the journal".into());
            seat.refusals.push_back((seat.last + 1, number - 1, skipped));
        }
        seat.refusals.extend(refusal.map(|refusal| (number, number, refusal)));
        let heard = heard.max(number.saturating_sub(WINDOW));
        while seat.refusals.pop_front_if(|run| run.1 <= heard).is_some() {}
        (seat.last, seat.position) = (number, position);
        self.weight = self.weight.saturating_sub(before).saturating_add(seat.weight());
    }

    pub(super) fn trim(&mut self) {
        if self.weight <= MAX_WEIGHT || self.seats.is_empty() {
            return;
        }
        let mut positions: Vec<_> = self.seats.values().map(|seat| seat.position).collect();
        let middle = (positions.len() - 1) / 2;
        self.forgotten = *positions.select_nth_unstable(middle).1;
        self.seats.retain(|_, seat| seat.position > self.forgotten);
        self.weight = self.seats.values().map(Seat::weight).sum();
    }
}

impl Seat {
    fn weight(&self) -> u64 {
        1 + self.refusals.len() as u64 * REFUSAL_WEIGHT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(seat: u64, number: u64, resent_since: Option<u64>) -> Record {
        let (user, rights, name, patch) = Default::default();
        let seat = SeatId::new("ann", seat);
        Record { seat, number, heard: 0, resent_since, user, rights, name, patch }
    }

    #[test]
    fn numbers_that_were_passed_over_count_as_refused() {
        let (mut ledger, conflict) = (Ledger::default(), Refusal::Conflict("no".into()));
        for (number, refusal) in [(1, None), (4, None), (5, Some(conflict.clone())), (6, None)] {
            ledger.enter(&record(0, number, None), number, refusal);
        }
        let verdict = |number| ledger.verdict(SeatId::new("ann", 0), number);
        let accepted = (1..=7).map(|number| verdict(number).map(|it| it.is_ok()));
        let [yes, no] = [Some(true), Some(false)];
        assert!(accepted.eq([yes, no, no, yes, no, yes, None]));
        assert_eq!(verdict(5), Some(Err(conflict)));
        assert_eq!(ledger.verdict(SeatId::new("bob", 0), 1), None);
    }

    #[test]
    fn an_edit_of_a_forgotten_seat_is_not_applied_again() {
        let mut ledger = Ledger::default();
        for seat in 1..=MAX_WEIGHT + 2 {
            ledger.trim();
            ledger.enter(&record(seat, 1, None), seat, None);
        }
        assert!(ledger.seats.len() < 40_000 && ledger.verdict(SeatId::new("ann", 7), 1).is_none());
        for number in 1..=2 {
            assert!(ledger.check_memory(&record(7, number, Some(6))).is_err());
            ledger.enter(&record(7, number, Some(6)), MAX_WEIGHT + 3, None);
        }
        assert!(ledger.check_memory(&record(7, 3, Some(MAX_WEIGHT))).is_ok());
        assert!(ledger.check_memory(&record(8, 2, None)).is_ok());
    }
}
