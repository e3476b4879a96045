// The analysis agent: ranks a repository's functions, with reasons.

#include "autoharness/steps.h"
#include "campaign/agents/project_folder.h"

namespace reprise::campaign {

Conclusion analysis_agent(const Job& job) {
  ProjectFolder folder(job, job.content().analyse());
  *folder.project.mutable_analysis() =
      analyse_source(folder.path(), folder.project.checkout(), folder.options());
  Content reply;
  *reply.mutable_analysed() = folder.stored();
  return reply_with(std::move(reply));
}

}  // namespace reprise::campaign
