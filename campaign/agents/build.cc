// The build agent: makes a target of each harness.

#include "autoharness/steps.h"
#include "campaign/agents/project_folder.h"

namespace reprise::campaign {

Conclusion build_agent(const Job& job) {
  ProjectFolder folder(job, job.content().build());
  *folder.project.mutable_built() =
      build_targets(folder.path(), folder.project.harnesses(), folder.options());
  Content reply;
  *reply.mutable_built() = folder.stored();
  return reply_with(std::move(reply));
}

}  // namespace reprise::campaign
