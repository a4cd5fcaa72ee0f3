//! Reads and writes through the caller's pointers.
//!
//! Each function checks what can be checked: null, alignment, size and UTF-8. It is sound if a pointer that
//! passes is good for what it is declared as, for the length of the call, which the header requires.

use std::ffi::{CStr, c_char};

use crate::result::{Failure, LW_ERROR_VERSION, Result};

fn check<T>(pointer: *const T, count: usize, name: &str) -> Result {
    if pointer.is_null() || !pointer.is_aligned() || count > isize::MAX as usize / size_of::<T>().max(1) {
        let fault = if pointer.is_null() { "null" } else { "misaligned or too long" };
        return Err(Failure::argument(format!("`{name}` is {fault}")));
    }
    Ok(())
}

/// A pointer may be null if its count is zero.
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check(pointer, count, name)?;
    Ok(std::slice::from_raw_parts(pointer, count))
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    check(pointer, 1, name)?;
    CStr::from_ptr(pointer).to_str().map_err(|_| Failure::argument(format!("`{name}` is not UTF-8")))
}

pub(crate) unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>> {
    (!pointer.is_null()).then(|| text(pointer, name)).transpose()
}

pub(crate) unsafe fn texts<'a>(
    pointer: *const *const c_char,
    count: usize,
    name: &str,
) -> Result<Vec<&'a str>> {
    slice(pointer, count, name)?.iter().map(|each| text(*each, name)).collect()
}

/// Somewhere to put results. It is checked before a call does anything, so that a bad one loses nothing.
/// The memory may be uninitialised, so no reference to it is made.
pub(crate) struct Out<T> {
    pointer: *mut T,
    capacity: usize,
}

impl<T> Out<T> {
    pub(crate) unsafe fn array(pointer: *mut T, capacity: usize, name: &str) -> Result<Self> {
        if capacity > 0 {
            check(pointer, capacity, name)?;
        }
        Ok(Self { pointer, capacity })
    }

    pub(crate) unsafe fn one(pointer: *mut T, name: &str) -> Result<Self> {
        Self::array(pointer, 1, name)
    }

    /// For a result that the caller may not want.
    pub(crate) unsafe fn optional(pointer: *mut T, name: &str) -> Result<Self> {
        Self::array(pointer, usize::from(!pointer.is_null()), name)
    }

    /// Does nothing past the capacity.
    pub(crate) fn set_at(&self, index: usize, value: T) {
        if index < self.capacity {
            // SAFETY: the constructor's caller vouched for this many.
            unsafe { self.pointer.add(index).write(value) }
        }
    }

    pub(crate) fn set(&self, value: T) -> Result {
        self.set_at(0, value);
        Ok(())
    }

    /// Writes as many as fit, and returns how many there are.
    pub(crate) fn fill(&self, values: impl Iterator<Item = T>) -> usize {
        values.enumerate().map(|(index, value)| self.set_at(index, value)).count()
    }
}

/// A struct that may grow at its end from one ABI version to the next.
///
/// # Safety
///
/// It is `repr(C)`, any bits are a valid value of it, and it has no padding at its end for a later field to hide in.
pub(crate) unsafe trait Growing: Copy {
    const NAME: &str;
    /// Its size in the first version that had it.
    const FIRST_SIZE: usize = size_of::<Self>();

    fn zeroed() -> Self {
        // SAFETY: any bits are valid.
        unsafe { std::mem::zeroed() }
    }

    fn check_size(size: usize) -> Result {
        let fault = match size {
            _ if size < Self::FIRST_SIZE || !size.is_multiple_of(align_of::<Self>()) => "set it with sizeof",
            _ if size > size_of::<Self>() => "the header is newer than this library",
            _ => return Ok(()),
        };
        Err(Failure::new(LW_ERROR_VERSION, format!("{size} is not a size of `{}`; {fault}", Self::NAME)))
    }
}

/// Once a struct has grown, write it `name from field`, with the first field that its first release lacked.
macro_rules! growing {
    ($($name:ident $(from $added:ident)?),*) => {$(
        // SAFETY: it holds only numbers and pointers, and its last field is as wide as its alignment needs.
        unsafe impl $crate::pointers::Growing for $name {
            const NAME: &str = stringify!($name);
            $(const FIRST_SIZE: usize = std::mem::offset_of!($name, $added);)?
        }
    )*};
}
pub(crate) use growing;

unsafe fn size_at<T: Growing>(pointer: *const T) -> Result<usize> {
    check(pointer, 1, T::NAME)?;
    let size = pointer.cast::<usize>().read();
    T::check_size(size).map(|()| size)
}

/// Reads a struct whose first field is its size. Fields that the caller's version lacks keep `defaults`.
pub(crate) unsafe fn read_sized<T: Growing>(pointer: *const T, mut defaults: T) -> Result<T> {
    pointer.cast::<u8>().copy_to((&raw mut defaults).cast(), size_at(pointer)?);
    Ok(defaults)
}

/// Fills a struct whose first field is its size, as far as the caller's version goes.
pub(crate) unsafe fn write_sized<T: Growing>(pointer: *mut T, value: T) -> Result {
    let size = size_at(pointer)?;
    pointer.cast::<u8>().copy_from((&raw const value).cast(), size);
    pointer.cast::<usize>().write(size);
    Ok(())
}

/// Fills in options, or any struct that starts with its size, for a caller whose struct has `size` bytes.
pub(crate) unsafe fn initialise<T: Growing>(options: *mut T, size: usize, defaults: T) -> Result {
    T::check_size(size)?;
    Out::one(options.cast(), "options")?.set(size)?;
    write_sized(options, defaults)
}
