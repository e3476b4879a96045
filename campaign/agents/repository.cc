// The repository agent: clones or updates a repository, at a commit.

#include "autoharness/steps.h"
#include "base/resources.h"
#include "campaign/agents/engine_command.h"
#include "campaign/agents/project_folder.h"
#include "campaign/digests.h"

namespace reprise::campaign {

Conclusion repository_agent(const Job& job) {
  ProjectFolder folder(job, job.content().check_out());
  Project& project = folder.project;
  *project.mutable_checkout() = check_out(folder.path(), project.subject().repository());
  project.set_recipe(sha256_of(project.checkout().content_hash() + message_json(project.subject()) +
                               sha256_of_file(own_executable()) +
                               sha256_of_file(engine_program())));
  Content reply;
  *reply.mutable_checked_out() = folder.stored();
  return reply_with(std::move(reply));
}

}  // namespace reprise::campaign
