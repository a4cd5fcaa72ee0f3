//! Numbers that a stranger cannot guess, all derived from one seed.

use std::net::SocketAddr;
use std::time::Duration;

use ring::hmac;

pub(super) struct Entropy {
    key: hmac::Key,
    drawn: u64,
}

impl Entropy {
    pub(super) fn new(seed: [u8; 32]) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, &seed), drawn: 0 }
    }

    /// A fresh number whose low half is not zero, as session ids and secrets must not be.
    pub(super) fn draw(&mut self) -> u64 {
        self.drawn += 1;
        let number = self.digest(&[b"draw", &self.drawn.to_le_bytes()]);
        if number as u32 == 0 { number | 1 } else { number }
    }

    /// What only someone who receives at `address` can know, during the period that begins at `period`.
    pub(super) fn cookie(&self, address: SocketAddr, session: u32, period: Duration) -> u64 {
        let (period, address) = (period.as_nanos().to_le_bytes(), address.to_string());
        self.digest(&[b"cookie", &period, &session.to_le_bytes(), address.as_bytes()])
    }

    fn digest(&self, parts: &[&[u8]]) -> u64 {
        let mut context = hmac::Context::with_key(&self.key);
        for part in parts {
            context.update(part);
        }
        u64::from_le_bytes(*context.sign().as_ref().first_chunk().expect("SHA-256 has 32 bytes"))
    }
}
