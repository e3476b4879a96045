//! What the runtime does outside a guest, for builds that do not link it.

use std::ffi::{c_char, CStr};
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
