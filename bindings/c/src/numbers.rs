//! Converts between C's plain numbers and the times, choices and narrower numbers that they stand for.

use std::time::Duration;

use crate::result::{Failure, Result};

pub(crate) fn duration(millis: u32) -> Duration {
    Duration::from_millis(millis.into())
}

pub(crate) fn millis(time: Duration) -> u32 {
    time.as_millis().try_into().unwrap_or(u32::MAX)
}

pub(crate) fn narrow<Wide: Copy + std::fmt::Display, Narrow: TryFrom<Wide>>(
    number: Wide,
    name: &str,
) -> Result<Narrow> {
    number.try_into().map_err(|_| Failure::argument(format!("{number} is out of range for `{name}`")))
}

/// The choice that a number stands for.
pub(crate) fn choice<T: Copy>(number: u32, choices: &[T], name: &str) -> Result<T> {
    choices
        .get(number as usize)
        .copied()
        .ok_or_else(|| Failure::argument(format!("{number} is no value of `{name}`")))
}

pub(crate) fn number_of<T: PartialEq>(choices: &[T], value: &T) -> u32 {
    choices.iter().position(|choice| choice == value).map_or(u32::MAX, |index| index as u32)
}
