//! The body of a datagram, which is checked whole and only then applied.

use renew_ecs::World;

use super::binding::{Binding, Bindings};
use super::replica::Replica;
use crate::wire::datagram::{Runs, read_section};
use crate::wire::packed::BitReader;
use crate::wire::{ProtocolError, Reader};

pub(super) fn check(mut body: Reader<'_>, bindings: &mut Bindings) -> Result<(), ProtocolError> {
    while let Some(component) = body.optional()? {
        let (binding, runs) = bindings.get(component)?;
        if binding.varying != 0 {
            return Err(ProtocolError::Malformed("text in a datagram"));
        } else if binding.is_packed {
            read_packed(&mut body, binding, |_, _| {})?;
        } else {
            read_section(&mut body, binding.shared, runs, |_, _, _| {})?;
        }
    }
    body.finish()
}

/// Applies the rows that are newer than what the client has. A row for a component that the client
/// lacks is from before its removal.
pub(super) fn apply(
    mut body: Reader<'_>,
    tick: u64,
    world: &mut World,
    replica: &mut Replica,
    bindings: &mut Bindings,
) -> Result<(), ProtocolError> {
    while let Some(component) = body.optional()? {
        let (binding, runs) = bindings.get(component)?;
        let is_newer =
            |replica: &Replica, id| (1..tick).contains(&replica.ticks[binding.position][id]);
        if binding.is_direct {
            apply_in_place(&mut body, tick, world, replica, binding, runs)?;
        } else if binding.is_packed {
            read_packed(&mut body, binding, |id, mut row| {
                if is_newer(replica, id) {
                    let properties = (&binding.properties[..], binding.shared);
                    replica.write(world, binding, id, tick, |sent| {
                        _ = row.row(properties, Some(sent));
                    });
                }
            })?;
        } else {
            read_section(&mut body, binding.shared, runs, |id, runs, payload| {
                if is_newer(replica, id) {
                    replica.write(world, binding, id, tick, |sent| runs.scatter(payload, sent));
                }
            })?;
        }
    }
    Ok(())
}

/// Calls `row` with each id of a packed section, and a reader at the start of its sound values.
fn read_packed<'a>(
    body: &mut Reader<'a>,
    binding: &Binding,
    mut row: impl FnMut(u32, BitReader<'a>),
) -> Result<(), ProtocolError> {
    let mut bits = BitReader::new(*body);
    while let Some(id) = bits.id()? {
        let start = bits;
        bits.row((&binding.properties, binding.shared), None)?;
        row(id, start);
    }
    *body = bits.rest();
    Ok(())
}

fn apply_in_place(
    body: &mut Reader<'_>,
    tick: u64,
    world: &mut World,
    replica: &mut Replica,
    binding: &Binding,
    runs: &mut Runs,
) -> Result<(), ProtocolError> {
    let Replica { replicator, ticks, tree, damaged, .. } = replica;
    let ticks = &mut ticks[binding.position];
    let mut writer = replicator.writer(binding.position).properties(world);
    read_section(body, binding.shared, runs, |id, runs, payload| {
        let Some(known) = ticks.existing(id).filter(|known| (1..tick).contains(*known)) else {
            return;
        };
        *known = tick;
        let written = writer.update(tree.local(id), |bytes| runs.scatter(payload, bytes));
        if !matches!(written, Ok(true)) && tree.is_fresh(id) {
            damaged.insert(id);
        }
    })
}
