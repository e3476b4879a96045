// The harness agent: finds a repository's own harnesses, and writes and tries more.

#include "autoharness/steps.h"
#include "campaign/agents/project_folder.h"

namespace reprise::campaign {

Conclusion harness_agent(const Job& job) {
  ProjectFolder folder(job, job.content().generate());
  const proto::SourceOptions options = folder.options();
  *folder.project.mutable_harnesses() =
      generate_harnesses(folder.path(), folder.project.analysis(), options,
                         job.site.secrets[options.model_key_variable()]);
  Content reply;
  *reply.mutable_generated() = folder.stored();
  return reply_with(std::move(reply));
}

}  // namespace reprise::campaign
