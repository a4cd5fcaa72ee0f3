#![no_main]
lanewire_fuzz::target!(lanewire_mesh::internal::fuzz::messages);
