#include <malloc.h>

#include "cli/command_line.h"
#include "cli/commands.h"

namespace reprise {
namespace {

/// In the order of `reprise --help`.
std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(cc_command());
  commands.push_back(cxx_command());
  commands.push_back(cargo_command());
  commands.push_back(targets_command());
  commands.push_back(fuzz_command());
  commands.push_back(run_inputs_command());
  commands.push_back(replay_command());
  commands.push_back(minimize_command());
  commands.push_back(export_command());
  commands.push_back(analyze_command());
  commands.push_back(regress_command());
  commands.push_back(monitor_command());
  commands.push_back(snapshot_command());
  commands.push_back(corpus_command());
  commands.push_back(auto_command());
  commands.push_back(campaign_command());
  commands.push_back(doctor_command());
  commands.push_back(bench_command());
  commands.push_back(bench_here_command());
  commands.push_back(engine_command());
  return commands;
}

}  // namespace
}  // namespace reprise

int main(int argc, char** argv) {
  // Left alone, these grow to the largest file read, and each worker's heap then keeps as much.
  constexpr int kKeptHeapBytes = 2 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kKeptHeapBytes);
  ::mallopt(M_TRIM_THRESHOLD, kKeptHeapBytes);

  return reprise::run_command_line(reprise::all_commands(), argc, argv);
}
