//! Limits the handshakes of each address, at once and over time, so that one machine cannot take all of a server's.
//!
//! Every link asks here before it spends memory or cryptography on a stranger.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use lanewire_core::link::network_of;
use lanewire_core::session::ServerConfig;

use super::lock;

/// The most connections that one address may hold before they are open.
const MAX_PER_ADDRESS: usize = 128;

/// An address may start this long a time's handshakes at once.
const BURST: Duration = Duration::from_secs(4);

/// The fewest addresses at which those that are forgiven are looked for.
const MIN_SWEEP: usize = 1024;

/// The handshakes of one server, over all its links. Clones are the same.
#[derive(Clone, Debug)]
pub struct Newcomers(Arc<Mutex<Ledger>>);

#[derive(Debug)]
struct Ledger {
    /// The time that one handshake takes from its address's allowance.
    cost: Duration,
    addresses: HashMap<IpAddr, Account>,
    sweep_at: usize,
    refused: u64,
}

#[derive(Debug)]
struct Account {
    under_way: usize,
    /// When the whole allowance is back.
    paid_at: Instant,
}

/// One handshake's place in the count, until it is dropped.
pub(crate) struct Newcomer {
    all: Newcomers,
    key: IpAddr,
}

impl Default for Newcomers {
    fn default() -> Self {
        Self::new(ServerConfig::default().handshakes_per_second)
    }
}

impl Newcomers {
    /// Allows each address this many handshakes a second.
    pub fn new(per_second: u64) -> Self {
        let cost = Duration::from_nanos(1_000_000_000 / per_second.max(1));
        Self(Arc::new(Mutex::new(Ledger {
            cost,
            addresses: HashMap::new(),
            sweep_at: MIN_SWEEP,
            refused: 0,
        })))
    }

    /// Counts a handshake, unless its address has too many. Loopback may have any number at once: it may be a proxy.
    pub(crate) fn admit(&self, ip: IpAddr) -> Option<Newcomer> {
        self.admit_at(Instant::now(), ip)
    }

    /// Counts a handshake from an address that may be forged, unless the address should be proved first.
    ///
    /// These get only half of the allowance, and no place, so a forger cannot lock the real owner out.
    pub(crate) fn admit_unproven(&self, ip: IpAddr) -> bool {
        lock(&self.0).charge(Instant::now(), network_of(ip), BURST / 2).is_some()
    }

    /// Like [`admit`](Self::admit) with half of each limit, for a link that cannot have an address proved. A forger
    /// there leaves the real owner the other links.
    #[cfg(any(feature = "enet", test))]
    pub(crate) fn admit_forgeable(&self, ip: IpAddr) -> Option<Newcomer> {
        self.admit_within(Instant::now(), ip, (MAX_PER_ADDRESS / 2, BURST / 2))
    }

    fn admit_at(&self, now: Instant, ip: IpAddr) -> Option<Newcomer> {
        self.admit_within(now, ip, (MAX_PER_ADDRESS, BURST))
    }

    fn admit_within(&self, now: Instant, ip: IpAddr, (places, burst): (usize, Duration)) -> Option<Newcomer> {
        let (key, mut ledger) = (network_of(ip), lock(&self.0));
        let crowded =
            !key.is_loopback() && ledger.addresses.get(&key).is_some_and(|it| it.under_way >= places);
        if !crowded && let Some(account) = ledger.charge(now, key, burst) {
            account.under_way += 1;
            return Some(Newcomer { all: self.clone(), key });
        }
        ledger.refused += 1;
        None
    }

    /// How many handshakes have been turned away. Being asked to prove an address is not that.
    pub fn refused(&self) -> u64 {
        lock(&self.0).refused
    }
}

impl Ledger {
    fn charge(&mut self, now: Instant, key: IpAddr, burst: Duration) -> Option<&mut Account> {
        if self.addresses.len() >= self.sweep_at {
            self.addresses.retain(|_, account| account.under_way > 0 || account.paid_at > now);
            self.sweep_at = MIN_SWEEP.max(2 * self.addresses.len());
        }
        let account = self.addresses.entry(key).or_insert(Account { under_way: 0, paid_at: now });
        account.paid_at = Some(account.paid_at.max(now) + self.cost).filter(|at| *at <= now + burst)?;
        Some(account)
    }
}

impl Drop for Newcomer {
    fn drop(&mut self) {
        if let Some(account) = lock(&self.all.0).addresses.get_mut(&self.key) {
            account.under_way -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    const ONE: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));

    #[test]
    fn each_address_is_capped_but_loopback() {
        let all = Newcomers::default();
        let admit = |ip: &str| all.admit(ip.parse().unwrap());
        let fill = |ip| (0..2 * MAX_PER_ADDRESS).filter_map(|_| admit(ip)).collect::<Vec<_>>();
        let mut held = ["192.0.2.1", "2001:db8::1", "127.0.0.1", "::1"].map(fill);
        assert_eq!(held.each_ref().map(|it| it.len() / MAX_PER_ADDRESS), [1, 1, 2, 2]);
        assert!(admit("::ffff:192.0.2.1").is_none() && admit("2001:db8::2").is_none());
        assert!(admit("192.0.2.2").is_some() && admit("2001:db8:0:1::1").is_some());
        held[0].pop();
        assert!(admit("192.0.2.1").is_some());
    }

    #[test]
    fn an_address_gets_a_burst_and_then_the_rate() {
        let (all, start) = (Newcomers::new(10), Instant::now());
        let admitted = |seconds| {
            let now = start + Duration::from_secs(seconds);
            (0..100).filter_map(|_| all.admit_at(now, ONE)).count()
        };
        assert_eq!([0, 0, 1, 3, 60].map(admitted), [40, 0, 10, 20, 40]);
    }

    #[test]
    fn a_forger_leaves_the_owner_half() {
        let all = Newcomers::new(1);
        while all.admit_unproven(ONE) {}
        assert!(all.admit(ONE).is_some() && all.admit(ONE).is_some());
    }

    #[test]
    fn a_forger_that_holds_places_leaves_the_owner_half() {
        let all = Newcomers::default();
        let held: Vec<_> = std::iter::from_fn(|| all.admit_forgeable(ONE)).collect();
        assert_eq!(held.len(), MAX_PER_ADDRESS / 2);
        assert!(all.admit(ONE).is_some());
    }

    #[test]
    fn addresses_are_forgotten() {
        let (all, start) = (Newcomers::default(), Instant::now());
        for n in 0..10 * MIN_SWEEP as u32 {
            all.admit_at(start + Duration::from_millis(n.into()), Ipv4Addr::from_bits(n).into());
        }
        assert!(lock(&all.0).addresses.len() <= MIN_SWEEP);
    }
}
