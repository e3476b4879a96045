#pragma once

#include <unistd.h>

#include <cstdint>
#include <string_view>

#include "agents/abi/records.h"

namespace reprise {

/// Lets the services run until none has for `quiet_ms`. False if that takes over `limit_ms`.
inline bool wait_until_idle(uint64_t quiet_ms, uint64_t limit_ms) {
  return syscall(REPRISE_SYSCALL, REPRISE_CALL_WAIT_IDLE, quiet_ms * 1'000'000,
                 limit_ms * 1'000'000) == 1;
}

inline void send_record(reprise_record_kind kind, uint32_t connection, std::string_view text = {}) {
  syscall(REPRISE_SYSCALL, REPRISE_CALL_RECORD, text.data(),
          REPRISE_RECORD_TAG(kind, connection, text.size()));
}

/// See REPRISE_CALL_RESTART.
inline void restart_run() { syscall(REPRISE_SYSCALL, REPRISE_CALL_RESTART, 0, 0); }

/// `call` is REPRISE_CALL_FAIL or REPRISE_CALL_REFUSE.
[[noreturn]] inline void end_with(reprise_call call, std::string_view text) {
  syscall(REPRISE_SYSCALL, call, text.data(), text.size());
  _exit(1);
}

}  // namespace reprise
