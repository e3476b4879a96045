#include "workspace/bench/private_memory.h"

#include <fcntl.h>

#include <fstream>
#include <thread>

#include "base/error.h"
#include "base/fd.h"
#include "base/log.h"

namespace reprise {
namespace {

/// Nothing once the process has ended.
std::optional<double> own_private_mib(int pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == "RssAnon:" && status >> kib) return kib / 1024;
  }
  return std::nullopt;
}

double private_mib_of_children(int pid) {
  double mib = 0;
  std::error_code ended;
  for (fs::directory_iterator thread(fmt::format("/proc/{}/task", pid), ended), end; thread != end;
       thread.increment(ended)) {
    std::ifstream children(thread->path() / "children");
    for (int child = 0; children >> child;) mib += own_private_mib(child).value_or(0);
  }
  return mib;
}

}  // namespace

std::vector<double> sample_private_memory(SpawnOptions options) {
  const TemporaryFolder scratch;
  const fs::path log_path = scratch.path() / "log";
  const Fd log = Fd::checked(::open(log_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
                             "cannot write " + log_path.string());
  options.error_fd = log.get();
  Subprocess process(options);
  std::vector<double> samples;
  while (const std::optional<double> mib = own_private_mib(process.pid())) {
    samples.push_back(*mib + private_mib_of_children(process.pid()));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  if (process.wait() != 0 || samples.empty()) {
    throw HostError("fuzzing did not end cleanly:\n" +
                    printable(last_lines(read_text_file(log_path), 12)));
  }
  // The last sample may have met the process as it was freeing its memory.
  if (samples.size() > 1) samples.pop_back();
  return samples;
}

}  // namespace reprise
