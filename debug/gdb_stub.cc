#include "debug/gdb_stub.h"

#include <csignal>

#include "base/hex.h"
#include "base/log.h"
#include "base/text.h"
#include "debug/debugged_process.h"
#include "debug/file_service.h"
#include "debug/process_layout.h"
#include "triage/diagnosis.h"

namespace reprise {
namespace {

constexpr const char* kRefusal = "E01";
constexpr const char* kUnsupported = "";

constexpr std::string_view kTargetDescription =
    R"(<?xml version="1.0"?><target version="1.0"><architecture>i386:x86-64</architecture>)"
    R"(<osabi>GNU/Linux</osabi></target>)";

/// gdb's order (rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, r8-r15, rip) as indices of UserRegisters.
constexpr size_t kGdbRegisterOrder[] = {0, 3, 2, 1, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

/// The protocol numbers signals as old Unix did; most agree with Linux.
int gdb_signal_number(int signal) {
  constexpr std::pair<int, int> kRenumbered[] = {{SIGBUS, 10},  {SIGSYS, 12},  {SIGXCPU, 24},
                                                 {SIGXFSZ, 25}, {SIGUSR1, 30}, {SIGUSR2, 31}};
  for (const auto& [linux_number, gdb_number] : kRenumbered) {
    if (signal == linux_number) return gdb_number;
  }
  return signal > 0 && signal <= SIGTERM ? signal : SIGTRAP;
}

/// The thread in "pPID.TID" or "TID"; 0 for any or all.
uint32_t thread_in(std::string_view id) {
  return leading_number(id.starts_with("p") ? text_after(id, ".") : id, 16);
}

class GdbStub {
 public:
  /// Finding the process can take longer than gdb waits for an answer, so that comes first.
  GdbStub(const GdbConnector& connect, Debuggee& debuggee, const Outcome& outcome,
          const fs::path& sysroot)
      : outcome_(outcome),
        symbolizer_(sysroot),
        files_(sysroot),
        process_(debuggee, outcome.tasks.empty() ? nullptr : outcome.tasks.data(), symbolizer_),
        connection_(connect()) {}

  void serve() {
    while (const std::optional<std::string> packet = connection_.receive()) {
      log_debug("gdb: {}", printable(*packet));
      if (*packet == "k") return;
      const bool leaving = starts_with_any(*packet, {"D", "vKill"});
      connection_.send(leaving ? "OK" : answer(*packet));
      if (leaving) return;
      if (*packet == "QStartNoAckMode") connection_.stop_acknowledging();
    }
  }

 private:
  std::string answer(std::string_view packet) {
    if (packet.empty()) return kUnsupported;
    const std::string_view rest = packet.substr(1);
    switch (packet[0]) {
      case '?':
        return stop_reply(SIGTRAP, "");
      case 'H':
        (rest.starts_with("c") ? stepped_ : selected_) =
            thread_in(rest.substr(rest.empty() ? 0 : 1));
        return "OK";
      case 'T':
        return find_thread(thread_in(rest)) ? "OK" : kRefusal;
      case 'g':
        return registers();
      case 'm':
        return memory(rest);
      case 'G':
      case 'P':
      case 'M':
      case 'X':
        return kRefusal;
      case 'Z':
      case 'z':
        return change_stop_condition(rest, packet[0] == 'Z');
      case 'c':
      case 'C':
        return move(0, Direction::forward);
      case 's':
      case 'S':
        return move(thread_to_step(), Direction::forward);
      case 'b':
        if (rest != "s" && rest != "c") return kUnsupported;
        return move(rest == "s" ? thread_to_step() : 0, Direction::backward);
      default:
        return answer_named(packet);
    }
  }

  std::string answer_named(std::string_view packet) {
    if (packet.starts_with("qSupported")) {
      multiprocess_ = contains(packet, "multiprocess+");
      return fmt::format(
          "PacketSize={:x};QStartNoAckMode+;multiprocess+;swbreak+;hwbreak+;ReverseStep+;"
          "ReverseContinue+;qXfer:features:read+;qXfer:exec-file:read+;qXfer:auxv:read+;"
          "qXfer:libraries-svr4:read+;qXfer:threads:read+",
          RemoteConnection::kPacketBytes);
    }
    if (packet == "QStartNoAckMode" || packet.starts_with("qSymbol")) return "OK";
    if (packet.starts_with("qAttached")) return "1";
    if (packet == "qC") return "QC" + thread_id(process_.stop().tid);
    if (packet == "vCont?") return "vCont;c;C;s;S";
    if (packet.starts_with("vCont;")) return continue_threads(text_after(packet, ";"));
    if (packet.starts_with("qXfer:")) return transfer(text_after(packet, ":"));
    if (packet.starts_with("vFile:")) return files_.answer(text_after(packet, ":"));
    return kUnsupported;
  }

  std::string thread_id(uint32_t tid) const {
    return multiprocess_ ? fmt::format("p{:x}.{:x}", process_.pid(), tid)
                         : fmt::format("{:x}", tid);
  }

  const TaskState* find_thread(uint32_t tid) const {
    const auto thread = std::ranges::find(process_.threads(), tid, &TaskState::tid);
    return thread != process_.threads().end() ? &*thread : nullptr;
  }

  uint32_t selected_thread() const { return selected_ != 0 ? selected_ : process_.stop().tid; }
  uint32_t thread_to_step() const { return stepped_ != 0 ? stepped_ : selected_thread(); }

  std::string registers() const {
    const TaskState* thread = find_thread(selected_thread());
    if (thread == nullptr) return kRefusal;
    std::string digits;
    for (const size_t index : kGdbRegisterOrder) {
      digits += to_hex(object_bytes(thread->registers[index]));
    }
    return digits + to_hex(object_bytes(thread->flags));
  }

  /// "ADDRESS,LENGTH".
  std::string memory(std::string_view range) {
    const size_t size =
        std::min(leading_number(text_after(range, ","), 16), RemoteConnection::kPacketBytes / 2);
    const Bytes bytes = process_.read(leading_number(range, 16), size);
    return bytes.empty() ? kRefusal : to_hex(bytes);
  }

  /// "TYPE,ADDRESS,LENGTH". Types 0 and 1 are breakpoints, and 2 watches for writes.
  std::string change_stop_condition(std::string_view condition, bool add) {
    const uint64_t type = leading_number(condition);
    const std::string_view range = text_after(condition, ",");
    const Watchpoint place{leading_number(range, 16), leading_number(text_after(range, ","), 16)};
    if (type > 2) return kUnsupported;
    if (add) {
      const bool added =
          type == 2 ? process_.add_watchpoint(place) : process_.add_breakpoint(place.address);
      return added ? "OK" : kRefusal;
    }
    if (type == 2) {
      process_.remove_watchpoint(place);
    } else {
      process_.remove_breakpoint(place.address);
    }
    return "OK";
  }

  /// The schedule decides which threads run, so all that counts is whether one is to step.
  std::string continue_threads(std::string_view actions) {
    for (; !actions.empty(); actions = text_after(actions, ";")) {
      if (!starts_with_any(actions, {"s", "S"})) continue;
      const uint32_t tid = thread_in(text_after(text_before(actions, ";"), ":"));
      return move(tid != 0 ? tid : thread_to_step(), Direction::forward);
    }
    return move(0, Direction::forward);
  }

  /// Steps thread `tid`, or resumes if that is 0.
  std::string move(uint32_t tid, Direction direction) {
    using Reason = DebugStop::Reason;
    const Reason last = process_.stop().reason;
    selected_ = 0;
    if (direction == Direction::forward && last == Reason::end) {
      return stop_reply(SIGTRAP, "replaylog:end;");
    }
    if (direction == Direction::backward && last == Reason::start) {
      return stop_reply(SIGTRAP, "replaylog:begin;");
    }
    if (tid != 0) {
      process_.step(tid, direction);
    } else {
      process_.resume(direction);
    }
    switch (process_.stop().reason) {
      case Reason::start:
        return stop_reply(SIGTRAP, "replaylog:begin;");
      case Reason::step:
        return stop_reply(SIGTRAP, "");
      case Reason::breakpoint:
        return stop_reply(SIGTRAP, "swbreak:;");
      case Reason::watchpoint:
        return stop_reply(SIGTRAP, fmt::format("watch:{:x};", process_.stop().watch_address));
      case Reason::end:
        break;
    }
    return announce_end();
  }

  std::string announce_end() {
    if (outcome_.verdict == Verdict::ok) return stop_reply(SIGTRAP, "replaylog:end;");
    const std::string line = "reprise: " + diagnose(outcome_, symbolizer_).summary + "\n";
    connection_.send("O" + to_hex(bytes_of(line)));
    // gdb would take SIGTRAP for the end of a step that it asked for, and silently go on.
    const bool signalled = outcome_.cause == Cause::signal;
    return signalled ? stop_reply(gdb_signal_number(outcome_.code), "")
                     : stop_reply(SIGTRAP, "replaylog:end;");
  }

  std::string stop_reply(int signal, std::string_view reason) const {
    return fmt::format("T{:02x}{}thread:{};", signal, reason, thread_id(process_.stop().tid));
  }

  /// "OBJECT:read:ANNEX:OFFSET,LENGTH".
  std::string transfer(std::string_view request) {
    const std::optional<std::string> whole = document(text_before(request, ":"));
    if (!whole || !contains(request, ":read:")) return kUnsupported;
    const std::string_view range = request.substr(request.rfind(':') + 1);
    const size_t offset = std::min<size_t>(leading_number(range, 16), whole->size());
    const std::string part = whole->substr(offset, leading_number(text_after(range, ","), 16));
    return (offset + part.size() < whole->size() ? "m" : "l") + part;
  }

  std::optional<std::string> document(std::string_view object) {
    if (object == "features") return std::string(kTargetDescription);
    if (object == "threads") {
      std::string xml = "<threads>";
      for (const TaskState& thread : process_.threads()) {
        xml += fmt::format(R"(<thread id="{}" name="{}"/>)", thread_id(thread.tid),
                           xml_attribute(thread.name));
      }
      return xml + "</threads>";
    }
    const ProcessLayout layout(process_.threads()[0], symbolizer_);
    if (object == "exec-file") return layout.program().path;
    if (object == "auxv") return layout.auxiliary_vector();
    if (object == "libraries-svr4") return layout.library_list();
    return std::nullopt;
  }

  const Outcome& outcome_;
  Symbolizer symbolizer_;
  FileService files_;
  DebuggedProcess process_;
  RemoteConnection connection_;
  bool multiprocess_ = false;
  uint32_t selected_ = 0;  ///< Whose registers gdb reads; 0 for the thread that stopped.
  uint32_t stepped_ = 0;
};

}  // namespace

void serve_gdb(const GdbConnector& connect, Debuggee& debuggee, const Outcome& outcome,
               const fs::path& sysroot) {
  GdbStub(connect, debuggee, outcome, sysroot).serve();
}

}  // namespace reprise
