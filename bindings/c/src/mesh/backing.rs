//! Owns what the structs of a poll or a list point to.

use std::any::Any;
use std::ffi::c_char;
use std::fmt::Display;

use crate::result::c_text;

/// Its pointers are good until it is dropped.
#[derive(Default)]
pub(super) struct Backing(Vec<Box<dyn Any>>);

// SAFETY: it is given only numbers, and structs whose pointers lead to other parts of it.
unsafe impl Send for Backing {}

impl Backing {
    pub(super) fn array<T: Copy + 'static>(&mut self, items: Vec<T>) -> (*const T, usize) {
        let place = (items.as_ptr(), items.len());
        self.0.push(Box::new(items));
        place
    }

    pub(super) fn one<T: Copy + 'static>(&mut self, item: T) -> *const T {
        self.array(vec![item]).0
    }

    pub(super) fn text(&mut self, text: impl Display) -> *const c_char {
        self.array(c_text(&text.to_string()).into_bytes_with_nul()).0.cast()
    }
}
