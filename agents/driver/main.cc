// The harness of a target with an [input] table: it plays each input to the guest's services.

#include <malloc.h>
#include <sys/mman.h>

#include <csignal>

#include "agents/driver/guest_calls.h"
#include "agents/driver/guest_files.h"
#include "agents/driver/player.h"
#include "agents/runtime/include/reprise.h"
#include "base/error.h"
#include "base/whole_file.h"

namespace {

/// How much the driver allocates depends on the whole input. With the heap grown beforehand that
/// takes no system call, so a run's start is the same whatever its ending.
void grow_heap() {
  constexpr int kHeapBytes = 2 << 20;
  mallopt(M_MMAP_THRESHOLD, 2 * kHeapBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  void* volatile block = malloc(kHeapBytes);
  free(block);
}

}  // namespace

int main() {
  using namespace reprise;
  // Unlike SIG_IGN, a handler does not pass to the commands that the driver runs.
  std::signal(SIGPIPE, [](int) {});
  try {
    const InputSpec spec(read_whole(kInputSpecPath));
    Player player(spec);
    grow_heap();
    // Takes the driver's page faults once, instead of in every run.
    mlockall(MCL_CURRENT);
    size_t size = 0;
    const uint8_t* input = reprise_snapshot(&size);
    player.run({reinterpret_cast<const char*>(input), size});
    reprise_done();
  } catch (const UsageError& error) {
    end_with(REPRISE_CALL_REFUSE, std::string("[input]: ") + error.what());
  }
}
