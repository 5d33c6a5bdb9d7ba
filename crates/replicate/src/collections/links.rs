use std::collections::BTreeSet;

/// Who names what, searchable both ways. The default of either type must be its least value.
#[derive(Debug, Default)]
pub(crate) struct Links<H, T> {
    by_holder: BTreeSet<(H, T)>,
    by_target: BTreeSet<(T, H)>,
}

impl<H: Copy + Default + Ord, T: Copy + Default + Ord> Links<H, T> {
    pub(crate) fn is_empty(&self) -> bool {
        self.by_holder.is_empty()
    }

    /// Replaces all that `holder` names.
    pub(crate) fn set(&mut self, holder: H, targets: impl IntoIterator<Item = T>) {
        while let Some(old) = { seconds(&self.by_holder, holder).next() } {
            self.by_holder.remove(&(holder, old));
            self.by_target.remove(&(old, holder));
        }
        for target in targets {
            self.by_holder.insert((holder, target));
            self.by_target.insert((target, holder));
        }
    }

    pub(crate) fn holders(&self, target: T) -> impl Iterator<Item = H> {
        seconds(&self.by_target, target)
    }
}

fn seconds<A: Copy + Ord, B: Copy + Default + Ord>(
    pairs: &BTreeSet<(A, B)>,
    first: A,
) -> impl Iterator<Item = B> {
    pairs.range((first, B::default())..).take_while(move |pair| pair.0 == first).map(|pair| pair.1)
}
