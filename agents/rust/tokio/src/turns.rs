//! Decides whether a fiber's turn has come.
//!
//! We do not see tokio's queues. A fiber that another outranks steps back, and tokio comes to it
//! again once every other ready task has been offered a turn. If none of them took it, and no
//! higher one has stepped back too, it is the highest that is ready.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard};
use std::task::{Context, Waker};
use std::time::Duration;

use super::monitor::{self, Call};
use super::stuck;

/// Wakes a task after the others that are ready.
pub type Defer = fn(&Waker);

/// Bounds the cost with thousands of tasks. A higher fiber may also belong to a runtime that nobody
/// drives any more.
const MOST_STEPS_BACK: u32 = 64;

pub struct Record {
    pub site: usize,
    pub is_root: bool,
    pub waker: Option<Waker>,
    pub is_running: bool,
    /// It has not been polled since the watcher last looked.
    pub is_quiet: bool,
}

pub struct Fibers {
    pub live: BTreeMap<usize, Record>,
    /// Levels and ids.
    stepped_back: BTreeSet<(i32, usize)>,
    turns_taken: u64,
}

pub fn fibers() -> MutexGuard<'static, Fibers> {
    static FIBERS: Mutex<Fibers> = Mutex::new(Fibers {
        live: BTreeMap::new(),
        stepped_back: BTreeSet::new(),
        turns_taken: 0,
    });
    FIBERS
        .lock()
        .unwrap_or_else(|poisoned| poisoned.into_inner())
}

#[derive(Clone, Copy)]
struct Running {
    id: usize,
    site: usize,
    waker: *const Waker,
    /// It has offered turns to others, as a `LocalSet` does.
    is_host: bool,
}

thread_local! {
    static RUNNING: Cell<Option<Running>> = const { Cell::new(None) };
}

/// Tells the monitor of a place to switch, and returns true if the plan does so.
fn arrive(site: usize) -> bool {
    const SYNC: usize = 3 << 56;
    // What a task will touch is not known, so any two are taken to conflict.
    const ANYTHING: usize = 1;
    match monitor::call(Call::Arrive, SYNC | site, ANYTHING).unwrap_or(0) {
        0 => return false,
        1 => {}
        // To the others this is a slow task. A timer of tokio's would make a paused clock jump.
        answer => std::thread::sleep(Duration::from_micros(answer as u64 - 1)),
    }
    // The next fiber may be in another worker's hands.
    std::thread::yield_now();
    true
}

/// Whether the running task is to yield before it uses a lock, a channel, a timer or a socket.
#[inline(never)]
pub fn gives_way(cx: &Context<'_>) -> bool {
    let Some(running) = RUNNING.with(Cell::get) else {
        return false;
    };
    // With another waker this is `now_or_never`, or a test's mock, which would not ask again.
    // SAFETY: The waker outlives the turn.
    unsafe { &*running.waker }.will_wake(cx.waker()) && arrive(running.site)
}

pub struct Turns {
    id: usize,
    site: usize,
    defer: Option<Defer>,
    has_arrived: bool,
    steps_back: u32,
    turns_seen: u64,
    level_seen: i32,
}

impl Turns {
    #[inline(never)]
    pub fn new(site: usize, defer: Option<Defer>, is_root: bool) -> Option<Self> {
        let id = monitor::call(Call::FiberNew, 0, 0)?;
        stuck::start_watching();
        let record = Record {
            site,
            is_root,
            waker: None,
            is_running: false,
            is_quiet: false,
        };
        let mut fibers = fibers();
        // Ids come round again in the end. The old record's waker must not be dropped under the lock.
        let _old = fibers.live.insert(id, record);
        drop(fibers);
        Some(Self {
            id,
            site,
            defer,
            has_arrived: false,
            steps_back: 0,
            turns_seen: 0,
            level_seen: 0,
        })
    }

    /// Calls `poll` if it is this fiber's turn, and else has it woken for a later one.
    #[inline(never)]
    pub fn take(&mut self, cx: &mut Context<'_>, poll: &mut dyn FnMut(&mut Context<'_>)) {
        if stuck::is_tracing() {
            return stuck::trace(self.id, poll);
        }
        let outer = RUNNING.with(Cell::get).map(|outer| Running {
            is_host: true,
            ..outer
        });
        RUNNING.with(|running| running.set(outer));
        if self.steps_back(cx.waker()) {
            return;
        }
        let mut turn = Turn {
            id: self.id,
            outer,
            has_polled: false,
        };
        monitor::call(Call::FiberRuns, self.id, 0);
        let is_switched = !std::mem::replace(&mut self.has_arrived, true) && arrive(self.site);
        if is_switched && self.steps_back(cx.waker()) {
            return;
        }
        self.has_arrived = false;
        self.steps_back = 0;
        turn.has_polled = true;
        if let Some(record) = fibers().live.get_mut(&self.id) {
            record.is_running = true;
            record.is_quiet = false;
            record.waker.get_or_insert_with(|| cx.waker().clone());
        }
        RUNNING.with(|running| {
            running.set(Some(Running {
                id: self.id,
                site: self.site,
                waker: cx.waker(),
                is_host: false,
            }))
        });
        poll(cx);
    }

    fn steps_back(&mut self, waker: &Waker) -> bool {
        let Some(defer) = self.defer else {
            return false;
        };
        let level = monitor::level(self.id);
        let mut fibers = fibers();
        fibers.stepped_back.remove(&(self.level_seen, self.id));
        let has_seen_all = self.steps_back > 0 && self.turns_seen == fibers.turns_taken;
        let is_outranked = if has_seen_all {
            let highest = fibers.stepped_back.last();
            highest.is_some_and(|&(other, _)| other > level)
        } else {
            monitor::top_level() > level
        };
        if !is_outranked {
            return false;
        }
        if self.steps_back >= MOST_STEPS_BACK {
            fibers.stepped_back.clear();
            return false;
        }
        self.steps_back += 1;
        self.turns_seen = fibers.turns_taken;
        self.level_seen = level;
        fibers.stepped_back.insert((level, self.id));
        drop(fibers);
        defer(waker);
        true
    }
}

impl Drop for Turns {
    #[inline(never)]
    fn drop(&mut self) {
        let mut fibers = fibers();
        fibers.stepped_back.remove(&(self.level_seen, self.id));
        let _record = fibers.live.remove(&self.id);
        drop(fibers);
    }
}

/// Hands the thread back, even if the future panics.
struct Turn {
    id: usize,
    outer: Option<Running>,
    has_polled: bool,
}

impl Drop for Turn {
    fn drop(&mut self) {
        let ended = RUNNING.with(|running| running.replace(self.outer));
        if self.has_polled {
            let mut fibers = fibers();
            fibers.turns_taken += u64::from(ended.is_some_and(|ended| !ended.is_host));
            if let Some(record) = fibers.live.get_mut(&self.id) {
                record.is_running = false;
            }
        }
        monitor::call(Call::FiberRuns, self.outer.map_or(0, |outer| outer.id), 0);
    }
}
