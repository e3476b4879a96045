#include "cli/commands.h"
#include "executor/engine.h"

namespace reprise {

Command engine_command() {
  return {.name = "engine", .run = []() -> int { serve_engine(*open_host_channel()); }};
}

}  // namespace reprise
