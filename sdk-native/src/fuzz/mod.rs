//! The bodies of the fuzz targets. Each module's `run` panics on a finding, and its `seeds` are well-formed inputs.
//!
//! libFuzzer runs them from `fuzz/`, and the tests below on every `cargo test`.

pub mod client;
pub mod credentials;
pub mod links;
#[cfg(test)]
mod recorded;
pub mod schema_file;
mod script;
pub mod server;

#[cfg(test)]
mod tests {
    use lanewire_core::link::CloseCode;
    use lanewire_fuzz_kit::quick;

    use super::script::{Script, TICK};
    use super::*;

    #[test]
    fn a_server_keeps_its_promises_whatever_it_is_sent() {
        quick(server::run, &server::seeds(), 300);
    }

    #[test]
    fn a_client_keeps_its_promises_whatever_it_is_sent() {
        quick(client::run, &client::seeds(), 300);
    }

    #[test]
    fn a_damaged_schema_file_is_refused_or_can_be_served() {
        quick(schema_file::run, &schema_file::seeds(), 1000);
    }

    #[test]
    fn the_links_refuse_damaged_records_or_read_them_alike_however_they_are_cut() {
        quick(links::run, &links::seeds(), 20_000);
    }

    #[test]
    fn damaged_tickets_keys_and_certificates_are_refused() {
        quick(credentials::run, &credentials::seeds(), 1000);
    }

    fn frame(tag: u8, len: usize, body: &[u8]) -> Vec<u8> {
        [&[tag][..], &varint(len), body].concat()
    }

    fn varint(number: usize) -> Vec<u8> {
        let groups = (usize::BITS - (number | 1).leading_zeros()).div_ceil(7);
        (0..groups).map(|at| (number >> (7 * at)) as u8 & 0x7f | u8::from(at + 1 < groups) << 7).collect()
    }

    /// Connects, sends `bytes` on stream 0 and plays one tick.
    fn opening(bytes: &[u8]) -> Vec<u8> {
        let mut script = Script::connected();
        bytes.chunks(1 << 15).for_each(|chunk| script.push(0, chunk));
        script.push(TICK, &[]);
        script.0
    }

    fn within_memory<T>(limit: u64, work: impl FnOnce() -> T) -> T {
        let mut result = None;
        let held = allocation_counter::measure(|| result = Some(work())).bytes_max;
        assert!(held < limit, "it held {held} bytes");
        result.unwrap()
    }

    #[test]
    fn a_frame_that_announces_a_gigabyte_is_refused_at_its_header() {
        let (hello, welcome) = (opening(&frame(1, 1 << 30, &[])), opening(&frame(2, 1 << 30, &[])));
        let ends = [
            within_memory(1 << 20, || server::play(&hello).end),
            within_memory(1 << 20, || client::play(0, &welcome).end),
        ];
        for end in ends.map(Option::unwrap) {
            assert!(end.code() == CloseCode::PROTOCOL && end.text().contains("limit"), "{end:?}");
        }
    }

    #[test]
    fn a_welcome_whose_types_nest_without_end_is_refused_on_a_small_stack() {
        const DEPTH: usize = 100_000;
        const LIST: u8 = 33;
        let field = [&[1, b'a'][..], &varint(DEPTH), &[LIST; DEPTH], &[0; 7]].concat();
        let schema = [frame(2, 2, &[1, b'S']), frame(7, field.len(), &field)].concat();
        let welcome =
            [&[1, 0, 1, 1, 60, 32, 99, 99, 99, 99, 99][..], &varint(schema.len()), &schema, &[0, 0]].concat();
        let script = opening(&frame(2, welcome.len(), &welcome));
        let read = move || within_memory(4 << 20, || client::play(0, &script).end);
        let end =
            std::thread::Builder::new().stack_size(512 << 10).spawn(read).unwrap().join().unwrap().unwrap();
        assert!(end.text().contains("nest too deep"), "{end:?}");
    }

    #[test]
    fn a_ticket_that_nests_without_end_is_refused() {
        let refusal = within_memory(1 << 20, || credentials::check_signed(&[b'['; 5000]));
        assert!(refusal.unwrap_err().starts_with("malformed"));
    }
}
