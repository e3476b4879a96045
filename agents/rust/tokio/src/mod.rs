//! Joins tokio in a build by `reprise cargo`, and puts the order of its tasks in the test case.
//!
//! Each task, and each future given to `block_on`, is wrapped in a [`Fiber`]. tokio's schedulers
//! stay as they are: a fiber whose turn has not come yields, as `yield_now` does, without polling
//! its future. So one rule serves both runtimes and `LocalSet`. Outside a guest all this is idle.

mod monitor;
mod stuck;
mod turns;

use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};

pub use self::monitor::choose;
pub use self::turns::gives_way;
use self::turns::{Defer, Turns};

/// A future that is polled when the plan says so.
pub struct Fiber<F> {
    future: F,
    turns: Option<Turns>,
}

impl<F: Future> Fiber<F> {
    /// For a spawned task.
    pub fn task(future: F, defer: Defer) -> Self {
        let turns = Turns::new(Self::site(), Some(defer), false);
        Self { future, turns }
    }

    /// For `block_on`. Without `defer` it has its thread to itself.
    pub fn root(future: F, defer: Option<Defer>) -> Self {
        let turns = Turns::new(Self::site(), defer, true);
        Self { future, turns }
    }

    /// The future inside.
    pub fn future(&self) -> &F {
        &self.future
    }

    /// An address within the `async` block, as a return address would be.
    fn site() -> usize {
        F::poll as *const () as usize + 1
    }
}

impl<F: Future> Future for Fiber<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved, and `turns` is not pinned.
        let (mut future, turns) = unsafe {
            let this = self.get_unchecked_mut();
            (Pin::new_unchecked(&mut this.future), &mut this.turns)
        };
        let Some(turns) = turns else {
            return future.poll(cx);
        };
        let mut output = Poll::Pending;
        turns.take(cx, &mut |cx| output = future.as_mut().poll(cx));
        if stuck::is_tracing() {
            return Poll::Pending;
        }
        output
    }
}
