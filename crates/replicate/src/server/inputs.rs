//! One client's inputs, which come many times each and are applied once.

use std::collections::VecDeque;

use super::peer::Shared;
use super::view::View;
use crate::message::{AnyValue, MAX_INPUT_BYTES, MAX_INPUTS, MAX_PREDICTED};
use crate::mirror::Mirror;
use crate::wire::items::{Item, Items, MAX_ITEM, Receipt};
use crate::wire::{ProtocolError, Reader};

#[derive(Debug, Default)]
pub(super) struct Inputs {
    /// Each with its tick.
    waiting: VecDeque<(u64, AnyValue)>,
    /// How many the application has taken.
    taken: u64,
    /// How many it had taken at the last tick.
    applied: u64,
    /// The slots that the client predicts.
    predicted: Vec<u32>,
    is_receipt_due: bool,
    /// The tick of the last receipt.
    receipted: u64,
}

impl Inputs {
    pub(super) fn take(&mut self) -> Option<(u64, AnyValue)> {
        self.waiting.pop_front().inspect(|_| self.taken += 1)
    }

    /// Notes that the new tick shows all that was taken.
    pub(super) fn tick(&mut self) {
        self.is_receipt_due |= self.applied != self.taken;
        self.applied = self.taken;
    }

    fn received(&self) -> u64 {
        self.taken + self.waiting.len() as u64
    }

    pub(super) fn handle(
        &mut self,
        Shared { messages, mirror, .. }: &Shared,
        view: &View,
        mut body: Reader<'_>,
    ) -> Result<(), ProtocolError> {
        let ty = messages.input().ok_or(ProtocolError::Malformed("the server takes no inputs"))?;
        let count = body.count("predicted entities", MAX_PREDICTED)?;
        self.predicted = (0..count).map(|_| body.number32()).collect::<Result<_, _>>()?;
        self.is_receipt_due = true;

        let (mut before, mut tick, mut value) = (body.number()?, 0_u64, &[][..]);
        while !body.is_empty() {
            tick = tick.saturating_add(body.number()?);
            if let Some(length) = body.optional()? {
                if length as usize > MAX_INPUT_BYTES {
                    let (what, limit) = ("bytes in an input", MAX_INPUT_BYTES as u64);
                    return Err(ProtocolError::LimitExceeded { what, limit });
                }
                value = body.bytes(length as usize)?;
            }
            // Any other is here already, or will come again.
            if before == self.received() && (self.waiting.len() as u64) < MAX_INPUTS {
                let input = ty.decode_checked(value, &mut |it| view.vouch_for(mirror, it))?;
                self.waiting.push_back((tick.min(mirror.tick), input));
            }
            before = before.saturating_add(1);
        }
        Ok(())
    }

    /// Adds a receipt, once a tick at most.
    pub(super) fn fill(&mut self, mirror: &Mirror, view: &View, items: &mut Items<'_>) {
        let tick = mirror.tick;
        if !self.is_receipt_due || self.receipted == tick {
            return;
        }
        let told =
            self.predicted.iter().filter(|&&slot| view.knows(slot) && !view.owes_entry(slot, tick));
        let mut needs: Vec<_> = told.map(|&slot| view.need(mirror, slot, tick)).collect();
        // If they do not all fit, they take turns.
        let turn = tick.checked_rem(needs.len() as u64).unwrap_or(0);
        needs.rotate_left(turn as usize);
        let mut receipt = Receipt { tick, applied: self.applied, received: self.received(), needs };
        let mut body = receipt.to_bytes();
        while body.len() > MAX_ITEM {
            receipt.needs.pop();
            body = receipt.to_bytes();
        }
        if items.push(Item::Receipt, &body) {
            (self.is_receipt_due, self.receipted) = (false, tick);
        }
    }
}
