// The harness of a target with an [input] table: it plays each input to the guest's services.

#include <sys/mman.h>

#include <csignal>

#include "agents/driver/guest_calls.h"
#include "agents/driver/guest_files.h"
#include "agents/driver/player.h"
#include "agents/runtime/include/reprise.h"
#include "base/error.h"

int main() {
  using namespace reprise;
  // Unlike SIG_IGN, a handler does not pass to the commands that the driver runs.
  std::signal(SIGPIPE, [](int) {});
  try {
    const InputSpec spec(read_guest_file(kInputSpecPath));
    Player player(spec);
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
