#include "fuzzer/stages/stage.h"

// Each NAME stands for the function add_NAME_stages, in the file stages/NAME.cc.
#define REPRISE_STAGE_FILES(X) \
  X(generate)                  \
  X(havoc)                     \
  X(comparison)                \
  X(sweep)                     \
  X(trim)                      \
  X(custom)                    \
  X(plan)                      \
  X(direct)                    \
  X(sequence)                  \
  X(volley)                    \
  X(tour)

namespace reprise {

#define REPRISE_DECLARE(name) void add_##name##_stages(SearchState& search, Stages& stages);
REPRISE_STAGE_FILES(REPRISE_DECLARE)
#undef REPRISE_DECLARE

Stages make_stages(SearchState& search) {
  Stages stages;
#define REPRISE_ADD(name) add_##name##_stages(search, stages);
  REPRISE_STAGE_FILES(REPRISE_ADD)
#undef REPRISE_ADD
  for (size_t arm = 0; arm < stages.size(); ++arm) stages[arm]->arm = arm;
  return stages;
}

}  // namespace reprise
