use super::block::Step;

/// Lists of steps that threads may write at once: no part touches a slot that another writes.
///
/// That is checked in every build, and no method can undo it.
#[derive(Clone, Debug, Default)]
pub struct Partition(Vec<Vec<Step>>);

/// One part would write a slot that another reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("one part writes slot {slot}, which another uses")]
#[non_exhaustive]
pub struct OverlapError {
    /// The slot.
    pub slot: u32,
}

impl Partition {
    /// Checks the parts, in time linear in their steps and memory linear in their highest slot.
    ///
    /// # Errors
    /// If a slot that one part writes is the slot or the source of a step in another.
    pub fn new(parts: Vec<Vec<Step>>) -> Result<Self, OverlapError> {
        const NOBODY: usize = 0;
        let highest = parts.iter().flatten().map(|step| step.slot).max();
        let mut writers = vec![NOBODY; highest.map_or(0, |slot| slot as usize + 1)];
        for (part, steps) in (1..).zip(&parts) {
            steps.iter().for_each(|step| writers[step.slot as usize] = part);
        }
        for (part, steps) in (1..).zip(&parts) {
            let is_taken = |&slot: &u32| {
                writers.get(slot as usize).is_some_and(|&other| other != NOBODY && other != part)
            };
            for step in steps {
                if let Some(slot) = [step.slot, step.source].into_iter().find(is_taken) {
                    return Err(OverlapError { slot });
                }
            }
        }
        Ok(Self(parts))
    }

    /// Returns the steps of each part.
    pub fn parts(&self) -> &[Vec<Step>] {
        &self.0
    }

    /// Drops the steps that `keep` refuses.
    pub fn retain(&mut self, mut keep: impl FnMut(&Step) -> bool) {
        self.0.iter_mut().for_each(|steps| steps.retain(&mut keep));
    }
}
