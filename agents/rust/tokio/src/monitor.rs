//! The monitor's calls, as in agents/abi.

use std::arch::asm;
use std::sync::atomic::{AtomicBool, Ordering};

const MAX_FIBERS: usize = 32768;
const LEVELS: *const i32 = 0xffff_ffff_7fde_0000_usize as _;

#[derive(Clone, Copy)]
pub enum Call {
    Crash = 11,
    FiberNew = 30,
    FiberRuns = 31,
    Arrive = 33,
    Choose = 34,
    IsLate = 40,
}

/// Returns `None` outside a guest.
pub fn call(call: Call, a: usize, b: usize) -> Option<usize> {
    static IS_OUTSIDE: AtomicBool = AtomicBool::new(false);
    const SYSCALL: isize = 184;
    const ENOSYS: isize = -38;
    if IS_OUTSIDE.load(Ordering::Relaxed) {
        return None;
    }
    let mut result = SYSCALL;
    // SAFETY: Linux leaves this number unimplemented, and the monitor only reads our memory.
    unsafe {
        asm!("syscall", inout("rax") result, in("rdi") call as usize, in("rsi") a, in("rdx") b,
             out("rcx") _, out("r11") _, options(nostack));
    }
    if result == ENOSYS {
        IS_OUTSIDE.store(true, Ordering::Relaxed);
    }
    usize::try_from(result).ok()
}

/// The rank that the plan gives a fiber at present. The highest runs first.
pub fn level(fiber: usize) -> i32 {
    // SAFETY: There is a fiber, so this is a guest, where the table is always mapped.
    unsafe { LEVELS.add(fiber % MAX_FIBERS).read_volatile() }
}

/// No fiber's level is above this. Only a fiber may ask.
pub fn top_level() -> i32 {
    // SAFETY: As for `level`.
    unsafe { LEVELS.sub(1).read_volatile() }
}

/// The branch that a `select!` polls first. It is put in line, so that each has a site of its own.
#[inline(always)]
pub fn choose(branches: u32) -> Option<u32> {
    let site: usize;
    // SAFETY: This only reads the instruction pointer.
    unsafe { asm!("lea {}, [rip]", out(reg) site, options(nomem, nostack, preserves_flags)) };
    choose_at(site, branches)
}

#[inline(never)]
fn choose_at(site: usize, branches: u32) -> Option<u32> {
    if branches < 2 {
        return None;
    }
    call(Call::Choose, site, branches as usize).map(|branch| branch as u32)
}
