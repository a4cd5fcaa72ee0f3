//! Makes a libFuzzer program of a module that has `run(&[u8])` and `seeds() -> Vec<Vec<u8>>`.

use std::fs;
use std::path::Path;

/// The whole of a target, given the path of its module.
#[macro_export]
macro_rules! target {
    ($($module:ident)::+) => {
        use $($module)::+ as body;
        libfuzzer_sys::fuzz_target!(
            init: $crate::plant(env!("CARGO_BIN_NAME"), &body::seeds()),
            |input: &[u8]| body::run(input)
        );
    };
}

/// Writes `seeds` to the corpus that cargo-fuzz gives the target, before libFuzzer reads it.
pub fn plant(target: &str, seeds: &[Vec<u8>]) {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&corpus).expect("cannot make the corpus");
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(corpus.join(format!("seed-{index}")), seed).expect("cannot write to the corpus");
    }
}
