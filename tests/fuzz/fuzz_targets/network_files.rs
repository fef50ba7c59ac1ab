#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| surmise_fuzz::files::network_files(input));
