#include "workspace/analysis/repeat_check.h"

#include "base/user_file.h"
#include "fuzzer/corpus/seeds.h"
#include "triage/divergence.h"

namespace reprise {

void check_that_runs_repeat(const fs::path& folder, OpenBuild& build, bool search_saw_difference,
                            bool may_run) {
  constexpr size_t kCheckedEntries = 4;
  Executor& executor = build.session.executor();
  const auto warn = [&](const std::string& name, const Testcase* testcase) {
    warn_of_differing_runs(name, testcase, executor, build.session.sysroot(), build.symbolizer);
  };
  const std::vector<fs::path> files = list_input_files(folder / "queue");
  const size_t count = may_run ? std::min(files.size(), kCheckedEntries) : 0;
  for (size_t i = 0; i < count; ++i) {
    // The latest entries get furthest.
    const fs::path& file = files[files.size() - 1 - i * files.size() / count];
    Testcase testcase = load_plan_of(file);
    testcase.input = read_start_of(file, REPRISE_MAX_INPUT_BYTES);
    if (executor.run(testcase).digest != executor.run(testcase).digest)
      return warn(file, &testcase);
  }
  if (search_saw_difference) warn("one test case", nullptr);
}

}  // namespace reprise
