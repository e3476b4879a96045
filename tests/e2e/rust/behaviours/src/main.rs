//! Each line of the input names something that a Rust program can do.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

#[inline(never)]
fn look_up(index: usize) -> u8 {
    let table = black_box(vec![1, 2, 3]);
    if index < 10 {
        return table[index]; // The first way to be out of range.
    }
    table[index - 10] // The second.
}

fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX {
        return 0;
    }
    black_box(descend(depth + 1)) + 1
}

fn spin() {
    while black_box(true) {}
}

fn keep_invariants(number: usize) {
    reprise::check!(number != 1, "{number} is 100% wrong");
    reprise::check!(number != 2);
}

fn wait_for_a_thread() {
    static WOKE: AtomicBool = AtomicBool::new(false);
    thread::spawn(|| {
        thread::sleep(Duration::from_millis(5));
        WOKE.store(true, Ordering::SeqCst);
    });
    reprise::wait_idle(Duration::from_millis(10));
    println!("woke: {}", WOKE.load(Ordering::SeqCst));
}

/// The locks are futexes, which make no system call unless they are contended.
fn count_in_two_threads() {
    let counter = Mutex::new(0);
    let count = || {
        let seen = *counter.lock().unwrap();
        *counter.lock().unwrap() = seen + 1;
    };
    thread::scope(|scope| {
        scope.spawn(count);
        scope.spawn(count);
    });
    reprise::check!(*counter.lock().unwrap() == 2, "an update was lost");
}

fn act(verb: &str, number: usize) {
    match verb {
        "index" => println!("{}", look_up(number)),
        "catch" => println!("{:?}", std::panic::catch_unwind(|| look_up(number)).ok()),
        "thread" => println!("{:?}", thread::spawn(move || look_up(number)).join().ok()),
        "silence" => std::panic::set_hook(Box::new(|_| ())),
        "subtract" => println!("{}", 5 - number),
        "recurse" => println!("{}", descend(0)),
        "spin" => spin(),
        "check" => keep_invariants(number),
        "wait" => wait_for_a_thread(),
        "feature" => reprise::feature(number as u64),
        "nothing" => (),
        "done" => reprise::done(),
        _ => println!("unknown: {verb}"),
    }
}

fn main() {
    if std::env::args().any(|word| word == "--race") {
        black_box(reprise::snapshot());
        return count_in_two_threads();
    }
    let mut input = reprise::Messages::snapshot();
    while let Some(line) = input.next_line() {
        let line = String::from_utf8_lossy(&line);
        let (verb, number) = line.trim().split_once(' ').unwrap_or((line.trim(), "0"));
        act(verb, number.parse().unwrap_or(0));
    }
}
