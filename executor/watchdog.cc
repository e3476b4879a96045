#include "executor/watchdog.h"

#include <unistd.h>

#include <csignal>

#include "base/error.h"

namespace reprise {

Watchdog::Watchdog(uint64_t patience_s, uint64_t limit_s)
    : patience_s_(patience_s), limit_s_(limit_s) {
  // KVM_RUN returns for a signal even with SA_RESTART; nothing else should.
  struct sigaction action{};
  action.sa_sigaction = [](int /*signal*/, siginfo_t* info, void* /*context*/) {
    if (info->si_code == SI_TIMER) *static_cast<std::atomic<bool>*>(info->si_ptr) = true;
  };
  action.sa_flags = SA_RESTART | SA_SIGINFO;
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGRTMIN);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGRTMIN;
  event.sigev_value.sival_ptr = &due_;
  event._sigev_un._tid = ::gettid();
  const itimerspec every_second{{1, 0}, {1, 0}};
  if (::sigaction(SIGRTMIN, &action, nullptr) < 0 ||
      ::timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) < 0 ||
      ::timer_settime(timer_, 0, &every_second, nullptr) < 0) {
    throw_errno("cannot start the watchdog");
  }
}

/// A signal that is still pending arrives as this call returns, while `due_` lives.
Watchdog::~Watchdog() { ::timer_delete(timer_); }

bool Watchdog::is_stuck(uint64_t progress) {
  due_ = false;
  timespec now{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  if (all_samples_++ == 0) start_s_ = now.tv_sec;
  if (samples_ == 0 || progress != progress_) {
    samples_ = 0;
    progress_ = progress;
    since_s_ = now.tv_sec;
  }
  // The emulated host's clocks go on while it is suspended, so the time is not enough alone.
  ++samples_;
  return (samples_ > patience_s_ && now.tv_sec - since_s_ >= patience_s_) ||
         (all_samples_ > limit_s_ && now.tv_sec - start_s_ >= limit_s_);
}

}  // namespace reprise
