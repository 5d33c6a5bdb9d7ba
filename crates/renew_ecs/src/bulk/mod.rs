//! Rewriting many values of a store, each from at most one other value of the same store.
//!
//! This is how world poses are derived from their parents'. The caller lists [`Step`]s, and
//! [`Store::batch`](crate::Store::batch) hands them back a [`Block`] at a time, with a lane for each
//! step, so that the arithmetic can use vectors. The batch finds pages once for each block, fetches
//! memory ahead, and records as changed only the values that the caller says did change.
//!
//! Steps name slots, not handles: the caller must already know who occupies them. An empty slot is
//! skipped. For threads, [`Store::batches`](crate::Store::batches) takes a [`Partition`].
//! [`slice_batch`] does the same job on a plain array. To read or write by a list of handles, there
//! are [`Store::get_each`](crate::Store::get_each) and its `_mut` twin.
//!
//! ```
//! use renew_ecs::bulk::{Batch, LANES, Step};
//! use renew_ecs::{Entities, Store};
//!
//! let (mut entities, mut lengths, mut totals) = (Entities::new(), Store::new(), Store::new());
//! for length in [3, 4, 5] {
//!     let entity = entities.spawn();
//!     lengths.insert(entity, length)?;
//!     totals.insert(entity, 0)?;
//! }
//! let steps = [Step::new(0, None), Step::new(1, Some(0)), Step::new(2, Some(1))];
//!
//! let mut batch = totals.batch(&steps, &lengths);
//! while let Some(block) = batch.next_block() {
//!     let mut lanes = [0; LANES];
//!     block.gather(&lengths, |lane, &length| lanes[lane] = length);
//!     batch.write(
//!         block,
//!         |lane, _, before| before.unwrap_or(&0) + lanes[lane],
//!         |total, new| std::mem::replace(total, new) != new,
//!     );
//! }
//! # drop(batch);
//! assert!(totals.iter().map(|(_, &total)| total).eq([3, 7, 12]));
//! # Ok::<(), renew_ecs::StaleEntityError>(())
//! ```

mod block;
mod handles;
mod parallel;
mod partition;
mod serial;
mod slice;

pub use block::{Batch, Block, LANES, Step};
pub use partition::{OverlapError, Partition};
pub use slice::slice_batch;
