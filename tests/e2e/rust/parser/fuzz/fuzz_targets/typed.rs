#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

fuzz_target!(init: println!("set up"), |input: (u8, u8)| {
    assert_ne!(input, (b'n', b'o'));
});

// It is never called, but it names a function of libFuzzer's, and must still link.
fuzz_mutator!(
    |data: &mut [u8], size: usize, max_size: usize, _seed: u32| {
        fuzzer_mutate(data, size, max_size)
    }
);
