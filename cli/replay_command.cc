#include <fcntl.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/shared_arguments.h"
#include "debug/gdb_stub.h"
#include "debug/instruction_trace.h"
#include "triage/block_trace.h"
#include "triage/divergence.h"
#include "triage/finding_runner.h"
#include "triage/stored_finding.h"
#include "triage/timeline.h"
#include "workspace/run_output.h"
#include "workspace/session.h"

namespace reprise {
namespace {

struct ReplayArguments {
  std::string finding;
  std::string accel;
  uint64_t repeat = 1;
  bool json = false;
  std::string trace;
  std::optional<uint64_t> instructions;
  std::string gdb;
};

Fd create_trace_file(const std::string& path) {
  Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) throw UsageError(fmt::format("--trace {}: {}", path, std::strerror(errno)));
  return file;
}

class Replayer {
 public:
  Replayer(const StoredFinding& finding, const ReplayArguments& arguments)
      : finding_(finding),
        arguments_(arguments),
        session_(finding.snapshot_file(), arguments.accel),
        symbolizer_(session_.sysroot()) {
    if (session_.snapshot_id() != finding.recorded().snapshot_id) {
      log_warning("{}: this is not the snapshot that it was recorded on", arguments.finding);
    }
  }

  /// Returns the exit code.
  int replay() {
    const Finding& recorded = finding_.recorded();
    const FindingRunner runner(recorded, {session_.executor(), symbolizer_, session_.settings()});
    uint64_t exact = 0;
    uint64_t reproduced = 0;
    uint64_t clean = 0;
    for (uint64_t i = 0; i < arguments_.repeat; ++i) {
      // Moments are costly, and only the first run is shown in full.
      const Outcome run = execute({.events = EventDetail::record, .moments = i == 0});
      print(run, i == 0);
      const bool same_digest = run.digest == recorded.run.digest;
      if (!same_digest && exact == i) explain_divergence(run);
      exact += same_digest;
      clean += run.verdict == Verdict::ok;
      reproduced +=
          run.is_finding() && (same_digest || runner.shows_fault(finding_.testcase(), run));
    }
    log_info("reproduced in {} of {} runs, {} with the recorded digest", reproduced,
             arguments_.repeat, exact);
    if (reproduced == arguments_.repeat) return kExitFinding;
    return clean == arguments_.repeat ? kExitOk : kExitFailure;
  }

  void write_trace(const Fd& file) {
    if (!arguments_.instructions) {
      const Outcome run = execute({.events = EventDetail::trace, .moments = true});
      write_block_trace(run, symbolizer_, file.get(), arguments_.trace);
    } else if (!write_instruction_trace(*session_.debug(finding_.testcase()), symbolizer_,
                                        *arguments_.instructions, file.get(), arguments_.trace)) {
      log_info("{} stops at {} instructions; the run has more", arguments_.trace,
               *arguments_.instructions);
    }
  }

  void debug(RemoteListener& listener) {
    const Outcome run = execute({});
    const std::unique_ptr<Debuggee> debuggee = session_.debug(finding_.testcase());
    serve_gdb([&] { return listener.accept(); }, *debuggee, run, session_.sysroot());
  }

 private:
  Outcome execute(const RunOptions& options) {
    return session_.executor().run(finding_.testcase(), options);
  }

  void print(const Outcome& run, bool is_first) {
    if (arguments_.json) {
      print_output(run_json(run, symbolizer_));
    } else if (is_first) {
      const Timeline timeline = build_timeline(finding_.testcase(), run, symbolizer_);
      print_output("Timeline:\n" + format_stints(abridged_stints(timeline)) + "\n" +
                   describe_run(run, symbolizer_));
    }
  }

  void explain_divergence(const Outcome& run) {
    const Outcome& recorded = finding_.recorded().run;
    log_warning("the replay diverged: digest {} ({}), but {} ({}) was recorded", hex64(run.digest),
                verdict_name(run.verdict), hex64(recorded.digest), verdict_name(recorded.verdict));
    log_info("first difference: {}", first_difference(recorded, run, symbolizer_));
    if (finding_.testcase() != finding_.recorded().testcase) return;
    for (const std::string& user : hardware_random_users(session_.sysroot(), symbolizer_)) {
      log_info("possible cause, if it runs without asking CPUID: {}", user);
    }
  }

  const StoredFinding& finding_;
  const ReplayArguments& arguments_;
  Session session_;
  Symbolizer symbolizer_;
};

int replay_finding(const ReplayArguments& arguments) {
  if (arguments.repeat == 0) throw UsageError("--repeat must be at least 1");
  if (arguments.instructions && arguments.trace.empty()) {
    throw UsageError("--instructions needs --trace FILE");
  }
  const StoredFinding finding(arguments.finding);
  std::optional<RemoteListener> listener;
  if (!arguments.gdb.empty()) listener.emplace(arguments.gdb);
  const Fd trace = arguments.trace.empty() ? Fd() : create_trace_file(arguments.trace);

  Replayer replayer(finding, arguments);
  const int exit_code = replayer.replay();
  if (trace) replayer.write_trace(trace);
  if (listener) replayer.debug(*listener);
  return exit_code;
}

}  // namespace

Command replay_command() {
  const auto arguments = std::make_shared<ReplayArguments>();
  return {
      "replay",
      "Run a finding again, check it against its recording and show its timeline",
      {{"FINDING", &arguments->finding, "A finding's folder, or an exported finding", true},
       {"--repeat", &arguments->repeat, "Run it this many times"},
       {"--json", &arguments->json, "Print one JSON object per run, and nothing else"},
       {"--trace", &arguments->trace, "Write a listing of the blocks that ran to this file"},
       {"--instructions", &arguments->instructions,
        "Have --trace list instructions, at most this many"},
       {"--gdb", &arguments->gdb, "Wait for gdb on HOST:PORT, or on loopback with :PORT or PORT"},
       accel_argument(arguments->accel)},
      [arguments] { return replay_finding(*arguments); }};
}

}  // namespace reprise
