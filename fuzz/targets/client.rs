#![no_main]
lanewire_fuzz::target!(lanewire::internal::fuzz::client);
