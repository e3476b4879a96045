#include "fuzzer/feedback/domain.h"

// Each NAME stands for the function add_NAME_domain, in the file domains/NAME.cc.
#define REPRISE_DOMAIN_FILES(X) \
  X(blocks)                     \
  X(nearness)                   \
  X(edges)                      \
  X(states)                     \
  X(hit_counts)

namespace reprise {

#define REPRISE_DECLARE(name) void add_##name##_domain(const FeedbackOptions&, Domains&);
REPRISE_DOMAIN_FILES(REPRISE_DECLARE)
#undef REPRISE_DECLARE

Domains make_domains(const FeedbackOptions& options) {
  Domains domains;
#define REPRISE_ADD(name) add_##name##_domain(options, domains);
  REPRISE_DOMAIN_FILES(REPRISE_ADD)
#undef REPRISE_ADD
  return domains;
}

}  // namespace reprise
