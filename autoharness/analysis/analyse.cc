#include <algorithm>
#include <cmath>

#include "autoharness/analysis/indexing.h"
#include "autoharness/analysis/ranking.h"
#include "autoharness/build/own_build.h"
#include "autoharness/build/toolchain.h"
#include "autoharness/steps.h"
#include "autoharness/tree.h"
#include "base/error.h"
#include "base/log.h"

namespace reprise::source {
namespace {

constexpr int kMostRankedFunctions = 100;

void choose_sanitizers(const Program& program, const proto::SourceOptions& options,
                       proto::SourceAnalysis& analysis) {
  const auto choose = [&](const std::string& sanitizers, const std::string& reason) {
    analysis.set_sanitizers(sanitizers);
    analysis.set_sanitizers_reason(reason);
  };
  if (!options.sanitizers().empty()) return choose(options.sanitizers(), "as asked");
  if (!program.facts().script_fuzzers().empty()) {
    return choose("address", "a build.sh expects one sanitizer at a time");
  }
  for (const facts::Function& function : program.functions()) {
    if (std::ranges::any_of(function.callees(),
                            [](const std::string& key) { return key.ends_with("@swapcontext"); })) {
      return choose("undefined", fmt::format("{} switches stacks, which misleads AddressSanitizer",
                                             function.name()));
    }
  }
  choose("address,undefined", "nothing in the source stands in the way of either");
}

}  // namespace
}  // namespace reprise::source

namespace reprise {

proto::SourceAnalysis analyse_source(const fs::path& work, const proto::Checkout& checkout,
                                     const proto::SourceOptions& options) {
  using namespace source;
  const std::string name = safe_name(checkout.name());
  if (std::ranges::none_of(list_files(work / "source"), [](const std::string& file) {
        return is_source(file) || is_header(file);
      })) {
    throw UsageError(fmt::format("{} has no C or C++ files", name));
  }
  const std::string script_sanitizers =
      options.sanitizers().empty() ? "address" : options.sanitizers();
  variant_flags(script_sanitizers);  // Refuses a bad list before the long part.
  make_empty(work / "build");
  const Sandbox sandbox(work / "build", name, options);
  copy_for_build(work / "source", sandbox);

  Words notes;
  facts::Facts facts = learn_build(sandbox, script_sanitizers, notes);
  index_functions(sandbox, facts, notes);
  facts.set_version(kFactsVersion);
  facts.set_name(name);
  const Program program(std::move(facts));
  program.save(work);

  proto::SourceAnalysis analysis;
  analysis.set_name(name);
  analysis.set_build_system(program.facts().build_system());
  analysis.set_sandbox(sandbox.kind());
  analysis.set_function_count(program.functions().size());
  for (const std::string& note : notes) analysis.add_notes(note);
  choose_sanitizers(program, options, analysis);
  for (const Candidate& candidate : rank_functions(Lifecycles(program))) {
    if (analysis.functions_size() == kMostRankedFunctions) break;
    proto::RankedFunction& ranked = *analysis.add_functions();
    ranked.set_name(candidate.function->name());
    ranked.set_signature(candidate.function->signature());
    ranked.set_file(candidate.function->file());
    ranked.set_line(candidate.function->line());
    ranked.set_score(std::round(candidate.score * 10) / 10);
    for (const std::string& reason : candidate.reasons) ranked.add_reasons(reason);
  }
  return analysis;
}

}  // namespace reprise
