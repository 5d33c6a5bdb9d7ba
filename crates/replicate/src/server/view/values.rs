//! Datagrams: which of the changed values go next.

use super::View;
use crate::mirror::Mirror;
use crate::server::flight::Rows;
use crate::wire::datagram::{Header, Writer};

impl View {
    pub(crate) fn needs_datagram(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.due.is_empty())
    }

    /// The slot whose values should go first, if any has priority and is due.
    pub(crate) fn most_pressing(&mut self, mirror: &Mirror) -> Option<u32> {
        let is_held = |slot| self.outdated.contains(slot) || self.sending.contains(slot);
        let is_due = |slot| self.lanes.iter().any(|lane| lane.due.contains(slot));
        self.priorities.first(mirror.tick, |slot| is_due(slot) && !is_held(slot))
    }

    /// Writes a datagram with no rows, and returns its length.
    pub(crate) fn write_probe(&mut self, sequence: u64, tick: u64, buffer: &mut [u8]) -> usize {
        let header = Header { sequence, tick, records: self.gates.records(None) };
        Writer::new(buffer, header, &mut self.bits).finish()
    }

    /// Writes a datagram of about `limit` bytes at most, and lists its rows in `rows`. Returns its
    /// length, unless no row can go.
    pub(crate) fn write_datagram(
        &mut self,
        mirror: &Mirror,
        sequence: u64,
        (buffer, limit): (&mut [u8], usize),
        rows: &mut Vec<Rows>,
    ) -> Option<usize> {
        let limit = limit.min(buffer.len());
        let first = self.most_pressing(mirror).map(|slot| self.gates.of(slot));
        let mut gates =
            first.into_iter().chain([None]).chain((0..self.gates.closed.len()).map(Some));
        let mut bits = std::mem::take(&mut self.bits);
        let length = gates.find_map(|gate| {
            let records = self.gates.records(gate);
            let header = Header { sequence, tick: mirror.tick, records };
            let mut writer = Writer::new(buffer, header, &mut bits);
            self.add_pressing(mirror, gate, limit, &mut writer, rows);
            writer.set_limit(limit);
            match gate {
                Some(gate) => self.add_behind(mirror, gate, &mut writer, rows),
                None => self.add_in_turn(mirror, &mut writer, rows),
            }
            writer.has_rows().then(|| writer.finish())
        });
        self.bits = bits;
        length
    }

    /// Adds whole entities by priority. The first may overdraw, and the others leave the rest a quarter.
    fn add_pressing(
        &mut self,
        mirror: &Mirror,
        gate: Option<usize>,
        limit: usize,
        writer: &mut Writer<'_>,
        rows: &mut Vec<Rows>,
    ) {
        while let Some(slot) = self.most_pressing(mirror)
            && self.gates.of(slot) == gate
            && (!writer.has_rows() || writer.len() < limit - limit / 4)
        {
            let word = (slot as usize / 64, 1 << (slot % 64));
            if self.lanes.iter_mut().any(|lane| lane.fill(mirror, word, writer, rows).is_some()) {
                return;
            }
        }
    }

    /// Adds the rows that wait for one record.
    fn add_behind(
        &mut self,
        mirror: &Mirror,
        gate: usize,
        writer: &mut Writer<'_>,
        rows: &mut Vec<Rows>,
    ) {
        for lane in self.lanes.iter_mut().filter(|lane| !lane.due.is_empty()) {
            for (&index, &bits) in &self.gates.closed[gate].words {
                let held = self.outdated.word(index) | self.sending.word(index);
                if lane.fill(mirror, (index, bits & !held), writer, rows).is_some() {
                    return;
                }
            }
        }
    }

    /// Adds the rows that wait for nothing, from where the last datagram stopped.
    fn add_in_turn(&mut self, mirror: &Mirror, writer: &mut Writer<'_>, rows: &mut Vec<Rows>) {
        let count = self.lanes.len();
        for _ in 0..=count {
            let (number, mut from) = self.turn;
            let Some(lane) = self.lanes.get_mut(number) else { return };
            while let Some((index, due)) = lane.due.word_from(from) {
                // A value may not overtake the record that it belongs with, as after a reparent.
                let held = self.outdated.word(index) | self.sending.word(index);
                lane.due.remove_word(index, held);
                let word = (index, due & !self.gates.slots.word(index));
                if let Some(slot) = lane.fill(mirror, word, writer, rows) {
                    return self.turn = (number, slot.into());
                }
                from = (index as u64 + 1) * 64;
            }
            self.turn = ((number + 1) % count, 0);
        }
    }

    pub(crate) fn settle(&mut self, rows: Rows, arrived: Option<u64>) {
        self.lanes[rows.lane as usize].settle(rows, arrived);
    }
}
