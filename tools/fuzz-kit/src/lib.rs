//! Runs a fuzz target's body as a test: on damaged copies of its seeds, the same ones every time, with no
//! guidance from coverage. `fuzz/README.md` says how to add a target.

use std::panic;

use fastrand::Rng;

/// Calls `run` with each of `seeds`, and then with `rounds` damaged ones.
///
/// # Panics
///
/// If `run` does, with the input in hexadecimal.
pub fn quick(run: fn(&[u8]), seeds: &[Vec<u8>], rounds: u64) {
    assert!(!seeds.is_empty(), "a fuzz target needs a seed");
    let damaged = (0..rounds).map(|round| damaged(seeds, &mut Rng::with_seed(round)));
    for input in seeds.iter().cloned().chain(damaged) {
        if panic::catch_unwind(|| run(&input)).is_err() {
            let hex: String = input.iter().map(|byte| format!("{byte:02x}")).collect();
            panic!("the fuzz target failed on the input {hex}");
        }
    }
}

fn damaged(seeds: &[Vec<u8>], rng: &mut Rng) -> Vec<u8> {
    let mut input = seeds[rng.usize(..seeds.len())].clone();
    for _ in 0..rng.u8(1..=4) {
        let (len, at) = (input.len(), rng.usize(..=input.len()));
        match (rng.u8(..10), &mut input[at..]) {
            (0..=1, [byte, ..]) => *byte ^= 1 << rng.u8(..8),
            (2, [byte, ..]) => *byte = rng.u8(..),
            (3, [byte, ..]) => *byte = byte.wrapping_add_signed(rng.i8(-4..=4)),
            // What breaks a count, a size or an offset.
            (4..=5, rest) => {
                let words = [0, 1, len as u32, rng.u32(..=len as u32), 1 << 31, u32::MAX];
                let word = words[rng.usize(..words.len())].to_le_bytes();
                rest.iter_mut().zip(word).for_each(|(byte, new)| *byte = new);
            }
            (6, _) => input.truncate(at),
            (7, _) => _ = input.drain(at..rng.usize(at..=len.min(at + 8))),
            (8, _) => input.extend(&seeds[rng.usize(..seeds.len())]),
            _ => _ = input.splice(at..at, (0..rng.u8(1..=8)).map(|_| rng.u8(..))),
        }
    }
    input
}

#[cfg(test)]
mod tests {
    #[test]
    #[should_panic = "the fuzz target failed on the input"]
    fn a_decoder_that_trusts_a_length_is_caught() {
        let decode = |input: &[u8]| {
            if let [len, rest @ ..] = input {
                _ = rest[..usize::from(*len)].to_vec();
            }
        };
        let seed = vec![3, 7, 7, 7];
        decode(&seed);
        super::quick(decode, &[seed], 100);
    }
}
