//! The functions of `<reprise.h>`.

use std::ffi::{c_char, c_int, c_uint};

extern "C" {
    fn reprise_snapshot(size: *mut usize) -> *const u8;
    fn reprise_boundary(consumed: usize) -> usize;
    fn reprise_done() -> !;
    pub fn reprise_fail(format: *const c_char, ...) -> !;
    fn reprise_wait_idle(quiet_ms: c_uint);
    fn reprise_feature(value: u64);
    fn reprise_setup_complete();
    fn reprise_random() -> u64;
    pub fn reprise_check_property(property: *const *const u8, holds: c_int);
}

#[inline]
pub fn snapshot() -> &'static [u8] {
    let mut size = 0;
    // SAFETY: the runtime returns a block of `size` bytes, which is never null and never freed.
    unsafe {
        let start = reprise_snapshot(&mut size);
        std::slice::from_raw_parts(start, size)
    }
}

#[inline]
pub fn input_start() -> *const u8 {
    // SAFETY: it only writes the size.
    unsafe { reprise_snapshot(&mut 0) }
}

#[inline]
pub fn boundary(consumed: usize) -> usize {
    // SAFETY: it changes only the input after `consumed`, to which `Messages` holds no reference.
    unsafe { reprise_boundary(consumed) }
}

pub fn done() -> ! {
    // SAFETY: it has no precondition.
    unsafe { reprise_done() }
}

pub fn wait_idle(quiet_ms: u32) {
    // SAFETY: it has no precondition.
    unsafe { reprise_wait_idle(quiet_ms) }
}

pub fn feature(value: u64) {
    // SAFETY: it has no precondition.
    unsafe { reprise_feature(value) }
}

#[inline]
pub fn setup_complete() {
    // SAFETY: it has no precondition.
    unsafe { reprise_setup_complete() }
}

#[inline]
pub fn random() -> u64 {
    // SAFETY: it has no precondition.
    unsafe { reprise_random() }
}
