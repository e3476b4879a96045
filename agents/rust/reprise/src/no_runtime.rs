//! What the runtime does outside a guest, for builds that do not link it.

use std::ffi::{c_char, c_int, CStr};
use std::hash::{BuildHasher, RandomState};
use std::io::Read;
use std::sync::OnceLock;

pub fn snapshot() -> &'static [u8] {
    static INPUT: OnceLock<Vec<u8>> = OnceLock::new();
    INPUT.get_or_init(|| {
        let mut input = Vec::new();
        std::io::stdin()
            .read_to_end(&mut input)
            .expect("cannot read standard input");
        input
    })
}

pub fn input_start() -> *const u8 {
    snapshot().as_ptr()
}

pub fn boundary(_consumed: usize) -> usize {
    snapshot().len()
}

pub fn done() -> ! {
    std::process::exit(0)
}

/// # Safety
///
/// `text` must end with NUL.
pub unsafe fn reprise_fail(_format: *const c_char, text: *const u8) -> ! {
    let text = CStr::from_ptr(text.cast()).to_string_lossy();
    eprintln!("invariant broken: {text}");
    std::process::abort()
}

pub fn wait_idle(_quiet_ms: u32) {}

pub fn feature(_value: u64) {}

pub fn setup_complete() {}

pub fn random() -> u64 {
    RandomState::new().hash_one(())
}

/// # Safety
///
/// `property` must point at a string of C that is not empty.
pub unsafe fn reprise_check_property(property: *const *const u8, holds: c_int) {
    if holds == 0 && **property != b'S' {
        let name = CStr::from_ptr((*property).add(1).cast()).to_string_lossy();
        eprintln!("invariant broken: property `{name}` is broken");
        std::process::abort()
    }
}
