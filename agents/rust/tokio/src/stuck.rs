//! Reports a test whose `block_on` will never be woken, with the place where each task waits.
//!
//! A task that waits has no stack. So each is polled once more with a waker of ours. The future
//! that it waits on clones that waker, and at that moment the stack shows every `await` above it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once};
use std::task::{Context, RawWaker, RawWakerVTable, Waker};
use std::time::Duration;

use super::monitor::{self, Call};
use super::turns::fibers;

const MOST_FRAMES: usize = 48;
const MOST_TASKS: usize = 16;

static IS_TRACING: AtomicBool = AtomicBool::new(false);
static STACKS: Mutex<BTreeMap<usize, Vec<usize>>> = Mutex::new(BTreeMap::new());

thread_local! {
    static TRACED: Cell<usize> = const { Cell::new(0) };
}

#[inline(never)]
pub fn is_tracing() -> bool {
    IS_TRACING.load(Ordering::Relaxed)
}

/// A service may rightly wait for ever, so only a test is watched.
pub fn start_watching() {
    static START: Once = Once::new();
    START.call_once(|| {
        if std::env::var_os("REPRISE_ENTRY").is_some_and(|entry| entry == "test") {
            let _ = std::thread::Builder::new()
                .name("reprise".into())
                .spawn(watch);
        }
    });
}

/// Nothing says that a future will never be woken, so this waits until the run is nearly over. Idle
/// time is free.
fn watch() {
    let mut waited = Duration::ZERO;
    loop {
        let round = Duration::from_secs(1).max(waited / 16);
        std::thread::sleep(round);
        waited += round;
        let mut fibers = fibers();
        let records = || fibers.live.values();
        // If a task blocks its thread, the monitor's stacks of the threads say more.
        if records().any(|record| record.is_root && record.is_quiet)
            && !records().any(|record| record.is_running)
            && monitor::call(Call::IsLate, 0, 0) == Some(1)
        {
            drop(fibers);
            return report();
        }
        for record in fibers.live.values_mut() {
            record.is_quiet = true;
        }
    }
}

fn report() {
    let waiting: Vec<_> = (fibers().live.iter())
        .filter(|(_, record)| record.is_quiet)
        .map(|(&id, record)| (id, record.site, record.is_root, record.waker.clone()))
        .collect();
    IS_TRACING.store(true, Ordering::Relaxed);
    for (.., waker) in &waiting {
        waker.iter().for_each(Waker::wake_by_ref);
    }
    std::thread::sleep(Duration::from_millis(100));

    let mut text = String::from("\nreprise: blocked for ever:\n");
    let mut printed = Vec::new();
    for (id, site, is_root, _) in waiting {
        let traced = STACKS.lock().ok().and_then(|mut stacks| stacks.remove(&id));
        let stack = traced.unwrap_or(vec![site]);
        if printed.contains(&stack) || printed.len() == MOST_TASKS {
            continue;
        }
        let _ = write!(text, "{} {id}:", if is_root { "block_on" } else { "task" });
        for address in &stack {
            let _ = write!(text, " {address:#x}");
        }
        text.push('\n');
        printed.push(stack);
    }
    let _ = std::io::stderr().write_all(text.as_bytes());
    let message = "deadlock";
    monitor::call(Call::Crash, message.as_ptr() as usize, message.len());
}

#[inline(never)]
pub fn trace(id: usize, poll: &mut dyn FnMut(&mut Context<'_>)) {
    let outer = TRACED.with(|traced| traced.replace(id));
    // SAFETY: The waker has no data, and its functions use none.
    let waker = unsafe { Waker::from_raw(tracing_waker()) };
    poll(&mut Context::from_waker(&waker));
    TRACED.with(|traced| traced.set(outer));
}

fn tracing_waker() -> RawWaker {
    static FUNCTIONS: RawWakerVTable = RawWakerVTable::new(note_stack, drop, drop, drop);
    RawWaker::new(std::ptr::null(), &FUNCTIONS)
}

extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, *mut c_void) -> i32,
        data: *mut c_void,
    ) -> i32;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
}

fn note_stack(_: *const ()) -> RawWaker {
    extern "C" fn visit(frame: *mut c_void, stack: *mut c_void) -> i32 {
        // SAFETY: `stack` is the vector below, and `frame` is the unwinder's.
        let (stack, address) = unsafe { (&mut *stack.cast::<Vec<usize>>(), _Unwind_GetIP(frame)) };
        stack.push(address);
        i32::from(stack.len() == MOST_FRAMES)
    }
    let mut stack = Vec::<usize>::new();
    // SAFETY: `visit` keeps to the unwinder's contract.
    unsafe { _Unwind_Backtrace(visit, std::ptr::addr_of_mut!(stack).cast()) };
    if let Ok(mut stacks) = STACKS.lock() {
        stacks.insert(TRACED.with(Cell::get), stack);
    }
    tracing_waker()
}
