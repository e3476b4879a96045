#pragma once

#include <csignal>
#include <functional>

#include "model/executor.h"
#include "tests/binary/own_state.h"
#include "triage/diagnosis.h"

namespace reprise {

/// Tests fail in their own process, so one symbolizer serves them all.
inline Symbolizer& own_symbolizer() {
  static Symbolizer symbolizer("/");
  return symbolizer;
}

inline Outcome killed_by(int signal, TaskState task, std::string output = "") {
  return {.verdict = Verdict::crash,
          .cause = Cause::signal,
          .code = signal,
          .output = std::move(output),
          .tasks = {std::move(task)}};
}

/// Stands in for a guest with a function.
class ScriptedExecutor : public Executor {
 public:
  explicit ScriptedExecutor(std::function<Outcome(const Testcase&)> script)
      : script_(std::move(script)) {}

  std::vector<Outcome> run_some(std::span<const Testcase> testcases, const RunOptions&) override {
    ++runs;
    return {script_(testcases[0])};
  }

  int runs = 0;

 private:
  std::function<Outcome(const Testcase&)> script_;
};

}  // namespace reprise
