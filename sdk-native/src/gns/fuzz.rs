//! Feeds the readers of the link's own messages and of GNS's close.

use super::wire::{Answer, Control, Farewell, read_stream};

pub(crate) fn run(input: &[u8]) {
    _ = (read_stream(input), Farewell::decode(2000, &String::from_utf8_lossy(input)).encode());
    if let Some(control) = Control::read(input) {
        assert_eq!(Control::read(&bytes(control)), Some(control));
    }
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let controls =
        [Control::Hello(1), Control::Credit(2), Control::Probe(3), Control::Answer(Answer::default())];
    controls.map(bytes).into_iter().chain([b"9:why".into()]).collect()
}

fn bytes(control: Control<'_>) -> Vec<u8> {
    let mut out = Vec::new();
    control.write(&mut out);
    out
}
