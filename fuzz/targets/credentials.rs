//! The libFuzzer program for `lanewire::internal::fuzz::credentials`, whose source says what an input means.

#![no_main]
lanewire_fuzz::target!(lanewire::internal::fuzz::credentials);
