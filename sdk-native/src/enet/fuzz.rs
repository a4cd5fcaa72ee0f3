//! Feeds the screen in front of ENet, and the reader of the link's control packets.

use super::screen;
use super::wire::{self, Control, Report};

pub(crate) fn run(input: &[u8]) {
    _ = (screen::passes(input), wire::asks_to_connect(input));
    if let Some(control) = Control::read(input) {
        assert_eq!(Control::read(&control.to_bytes()), Some(control));
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let fragment = [&[0, 0, 0x88, 0, 0, 1, 0, 1, 0, 2, 0, 0, 0, 1][..], &[0; 7], &[2], &[0; 6]].concat();
    let report = Control::Report(Report { ping: [1; 8], packets: 2, limit: 3 });
    vec![fragment, Control::Ping([1; 8]).to_bytes(), report.to_bytes()]
}
