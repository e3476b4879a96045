//! Each bug here is rare or never seen on tokio's own schedule. Those named `..._fixed` are correct.
#![cfg(test)]

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, Mutex, Notify};
use tokio::task::{spawn_local, LocalSet};

async fn withdraw(balance: Arc<Mutex<i32>>, drops_lock: bool) {
    let mut held = balance.lock().await;
    let enough = *held >= 70;
    if drops_lock {
        drop(held);
        held = balance.lock().await;
    }
    if enough {
        *held -= 70;
    }
}

async fn withdraw_twice(drops_lock: bool) {
    let balance = Arc::new(Mutex::new(100));
    let tasks = [(); 2].map(|()| tokio::spawn(withdraw(balance.clone(), drops_lock)));
    for task in tasks {
        task.await.unwrap();
    }
    assert!(*balance.lock().await >= 0, "overdrawn");
}

#[tokio::test]
async fn relock() {
    withdraw_twice(true).await;
}

#[tokio::test]
async fn relock_fixed() {
    withdraw_twice(false).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn relock_on_a_worker() {
    withdraw_twice(true).await;
}

#[tokio::test]
async fn first_spawned_is_first_run() {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let tasks = LocalSet::new();
    let spawn_both = async {
        for step in ["open", "use"] {
            let sender = sender.clone();
            spawn_local(async move { sender.send(step) });
        }
        receiver.recv().await
    };
    assert_eq!(tasks.run_until(spawn_both).await, Some("open"));
}

/// The backlog overflows if the same branch wins 21 times in a row: one run in a million.
async fn drain(holds_back: bool) {
    const ROOM: usize = 20;
    let mut backlog = 0;
    for _ in 0..24 {
        tokio::select! {
            () = async {}, if !holds_back || backlog < ROOM => backlog += 1,
            () = async {} => backlog = 0,
        }
        assert!(backlog <= ROOM, "the backlog overflowed");
    }
}

#[tokio::test]
async fn select_run() {
    drain(false).await;
}

#[tokio::test]
async fn select_run_fixed() {
    drain(true).await;
}

async fn wait_for_signal(signal: Arc<Notify>) {
    signal.notified().await; // The waiter is stuck here.
}

async fn signal_a_waiter(send: fn(&Notify)) {
    let signal = Arc::new(Notify::new());
    let waiter = tokio::spawn(wait_for_signal(signal.clone()));
    tokio::spawn(async move { send(&signal) });
    waiter.await.unwrap();
}

#[tokio::test]
async fn missed_signal() {
    signal_a_waiter(Notify::notify_waiters).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn missed_signal_fixed() {
    signal_a_waiter(Notify::notify_one).await;
}

#[tokio::test]
async fn long_sleep() {
    let sleeper = tokio::spawn(tokio::time::sleep(Duration::from_secs(1200)));
    sleeper.await.unwrap();
}
