//! A library with a `cargo fuzz` folder, laid out as `cargo fuzz init` does it.

/// The payload of a record: "RECORD", a 32-bit version, a length, the payload and a checksum.
pub fn payload(record: &[u8]) -> Option<&[u8]> {
    let (version, rest) = record.strip_prefix(b"RECORD")?.split_first_chunk()?;
    if u32::from_le_bytes(*version) != 0x2024_0131 {
        return None;
    }
    // No fuzzer guesses a checksum, and only `cfg(fuzzing)` gets it past this.
    let sum = record.iter().fold(1, |sum: u64, &byte| {
        sum.wrapping_mul(0x0100_0000_01b3) ^ u64::from(byte)
    });
    if !cfg!(fuzzing) && sum != 0 {
        return None;
    }
    let (&length, rest) = rest.split_first()?;
    Some(&rest[..usize::from(length)])
}
