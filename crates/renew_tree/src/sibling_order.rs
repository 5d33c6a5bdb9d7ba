use bytemuck::{Pod, Zeroable};
use renew_ecs::Persist;

/// The usual distance between keys: room for four million siblings, or ten halvings.
const GAP: u64 = 1 << 10;
/// One more than the greatest key.
const END: u64 = 1 << 32;

/// A node's place among its siblings, which sort by this key and then by index.
///
/// Reparenting writes it. A node without one has the key zero. Keys are spaced out, so that an edit
/// seldom rewrites any but its own: whoever writes them directly should take them from
/// [`spaced`](Self::spaced) and [`between`](Self::between).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable, Persist,
)]
#[persist(name = "renew.SiblingOrder")]
#[repr(transparent)]
pub struct SiblingOrder(#[persist(name = "key")] pub u32);

impl SiblingOrder {
    /// Returns ascending keys for `count` new siblings that follow this one, or follow
    /// `SiblingOrder(0)` to start a list.
    ///
    /// They are 1,024 apart, or closer so as to leave half of the range above free. Any that do not
    /// fit are the greatest key, and so sort by index.
    ///
    /// ```
    /// # use renew_tree::SiblingOrder;
    /// assert!(SiblingOrder(0).spaced(3).eq([1024, 2048, 3072].map(SiblingOrder)));
    /// ```
    pub fn spaced(self, count: usize) -> impl Iterator<Item = Self> + Clone {
        let room = (END - u64::from(self.0)) / 2;
        self.steps((room / (count as u64).saturating_add(1)).clamp(1, GAP)).take(count)
    }

    /// Returns the keys to write, in order, that put `item` between its new siblings.
    ///
    /// `before` and `after` list those with their keys, nearest first, and are read only as far as
    /// need be. Usually the result is one key, for `item`. Where its neighbours leave no room, a run
    /// of them is spaced out too. A longer run must have more room, so that a spot does not soon
    /// fill up again.
    ///
    /// ```
    /// # use renew_tree::SiblingOrder;
    /// let keys = SiblingOrder::between([("a", SiblingOrder(10))], "b", [("c", SiblingOrder(20))]);
    /// assert_eq!(keys, [("b", SiblingOrder(15))]);
    /// ```
    pub fn between<T>(
        before: impl IntoIterator<Item = (T, Self)>,
        item: T,
        after: impl IntoIterator<Item = (T, Self)>,
    ) -> Vec<(T, Self)> {
        let (mut before, mut after) = (before.into_iter().peekable(), after.into_iter().peekable());
        let (mut earlier, mut later) = (Vec::new(), Vec::new());
        loop {
            let (low, high) = (before.peek().map(|it| it.1), after.peek().map(|it| it.1));
            let is_whole_list = low.is_none() && high.is_none();
            let (low, length) = (low.unwrap_or_default(), earlier.len() + 1 + later.len());
            let room = high.map_or(END, |high| high.0.into()).saturating_sub(low.0.into());
            let gap = room / (length as u64 + 1);
            if gap >= GAP.min(length as u64) || is_whole_list {
                let run = earlier.into_iter().rev().chain([item]).chain(later);
                return run.zip(low.steps(high.map_or(gap.min(GAP), |_| gap))).collect();
            }
            earlier.extend(before.by_ref().take(length.div_ceil(2)).map(|it| it.0));
            later.extend(after.by_ref().take(length.div_ceil(2)).map(|it| it.0));
        }
    }

    /// The key of a sibling that is added after this last one, unless the keys have run out.
    #[inline]
    pub(crate) fn following(self) -> Option<Self> {
        self.0.checked_add(GAP as u32).map(Self)
    }

    fn steps(self, gap: u64) -> impl Iterator<Item = Self> + Clone {
        (1..).map(move |place| Self((u64::from(self.0) + place * gap).min(END - 1) as u32))
    }
}
