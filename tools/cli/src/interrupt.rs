//! Holds back Ctrl-C and SIGTERM while the program says goodbye, which spares the players a timeout.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

/// The number of the signal that came, or 0.
pub(crate) struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// Holds back one signal. A second ends the program at once.
    pub(crate) fn catch() -> io::Result<Self> {
        let (number, came) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        for signal in [SIGINT, SIGTERM] {
            // These run in order, so the first sees only earlier signals.
            flag::register_conditional_default(signal, came.clone())?;
            flag::register(signal, came.clone())?;
            flag::register_usize(signal, number.clone(), signal as usize)?;
        }
        Ok(Self(number))
    }

    pub(crate) fn came(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Dies of the signal, if one came, so that a shell stops its script as it does for any other command.
    pub(crate) fn pass_on(self) {
        if self.came() {
            _ = low_level::emulate_default_handler(self.0.load(Ordering::Relaxed) as i32);
        }
    }
}
