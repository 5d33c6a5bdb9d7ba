//! The places of the peers that have yet to show a token.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr};

use tokio::task::AbortHandle;

/// A newcomer always gets one, at the cost of the oldest peer from wherever holds the most. An honest
/// client needs its place for one round trip, so a crowd from elsewhere never takes it.
#[derive(Debug)]
pub(super) struct Places {
    limit: usize,
    /// Oldest first.
    held: Vec<(IpAddr, AbortHandle)>,
}

impl Places {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, held: Vec::new() }
    }

    /// Gives a place to the task that admits a peer, until that ends.
    pub(super) fn give(&mut self, address: IpAddr, task: AbortHandle) {
        self.held.retain(|(_, task)| !task.is_finished());
        self.held.push((source(address), task));
        if self.held.len() > self.limit {
            let sources: Vec<_> = self.held.iter().map(|(source, _)| *source).collect();
            self.held.remove(oldest_of_the_busiest(&sources)).1.abort();
        }
    }
}

/// One subscriber has a whole /64 of IPv6.
fn source(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

fn oldest_of_the_busiest(sources: &[IpAddr]) -> usize {
    let mut counts = BTreeMap::<_, usize>::new();
    sources.iter().for_each(|source| *counts.entry(source).or_default() += 1);
    let most = counts.values().max();
    sources.iter().position(|source| counts.get(source) == most).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn crowd_from_one_network_loses_its_own_places() {
        let loser = |addresses: &[&str]| {
            let sources: Vec<_> = addresses.iter().map(|it| source(it.parse().unwrap())).collect();
            oldest_of_the_busiest(&sources)
        };
        assert_eq!(loser(&["192.0.2.1", "192.0.2.2", "192.0.2.3"]), 0);
        assert_eq!(loser(&["192.0.2.1", "192.0.2.2", "::ffff:192.0.2.2"]), 1);
        assert_eq!(loser(&["2001:db8:1::1", "192.0.2.1", "2001:db8::1", "2001:db8::2"]), 2);
    }
}
