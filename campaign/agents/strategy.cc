// The strategy agent: gives each target its seeds and dictionary, and shares out the time.

#include "autoharness/steps.h"
#include "campaign/agents/allotment.h"
#include "campaign/agents/project_folder.h"
#include "campaign/agents/target_files.h"

namespace reprise::campaign {
namespace {

Project with_targets(const Job& job) {
  ProjectFolder folder(job, job.content().prepare());
  Project& project = folder.project;
  const std::string& subject = project.subject().name();
  for (const proto::BuiltTarget& built : project.built().targets()) {
    Target& target = *project.add_targets();
    target.set_name((subject.empty() ? "" : subject + ".") + built.harness().name());
    target.set_subject(subject);
    target.set_weight(project.subject().weight());
    target.set_coverage_build(built.coverage_build());
    target.set_source_folder(built.source_folder());
    target.set_harness_file(built.harness().file());
    (*project.mutable_material())[target.name()] = add_material(folder.path(), built);
    job.check_stop();
    target.set_archive(job.store_folder(path_below(folder.path(), built.folder())));
  }
  project.clear_work();
  return project;
}

}  // namespace

Conclusion strategy_agent(const Job& job) {
  Content reply;
  if (job.content().has_allot()) {
    *reply.mutable_allotted() = allot_slices(job.content().allot());
  } else {
    *reply.mutable_prepared() = with_targets(job);
  }
  return reply_with(std::move(reply));
}

}  // namespace reprise::campaign
