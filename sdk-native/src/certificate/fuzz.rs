//! Feeds the reader of a stored certificate, and the check of a pinned one.

use std::time::SystemTime;

use super::rotation::Rotation;
use super::{pinning, store};

pub(crate) fn run(input: &[u8]) {
    _ = pinning::check(input, SystemTime::UNIX_EPOCH);
    if let Ok(rotation) = store::parse(input) {
        assert_eq!(store::parse(store::encode(&rotation).as_bytes()).unwrap().pins(), rotation.pins());
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let rotation = Rotation::new("localhost", SystemTime::now()).unwrap();
    vec![rotation.current.certificate().to_vec(), store::encode(&rotation).into()]
}
