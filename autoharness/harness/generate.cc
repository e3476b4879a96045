#include <algorithm>
#include <set>

#include "autoharness/analysis/ranking.h"
#include "autoharness/harness/misuse.h"
#include "autoharness/harness/model.h"
#include "autoharness/harness/writer.h"
#include "autoharness/material/seeds.h"
#include "autoharness/steps.h"
#include "autoharness/tree.h"
#include "base/error.h"
#include "base/log.h"

namespace reprise::source {
namespace {

constexpr uint32_t kDefaultHarnesses = 6;
constexpr int kChoosingPasses = 3;
constexpr int kMostListedDrops = 20;
constexpr size_t kTrialSeeds = 8;
constexpr size_t kLargestTrialSeed = 4096;
/// A function gets a harness if this much of what it reaches is new, as a share or as a weight.
constexpr double kNewShare = 0.3;
constexpr double kNewWeight = 60;
constexpr double kLeastWeight = 4;
/// Of the best score: below this, a setter or a getter is not worth a share of the time.
constexpr double kLeastIncidentalShare = 0.15;

class Generation {
 public:
  Generation(const fs::path& work, const proto::SourceOptions& options,
             const std::string& model_key)
      : work_(work),
        options_(options),
        model_key_(model_key),
        program_(Program::load(work)),
        lifecycles_(program_),
        ranked_(rank_functions(lifecycles_)),
        sandbox_(work / "build", program_.facts().name(), options) {}

  /// Empty if the library's undefined arithmetic stops a harness, and UBSan may be left out.
  std::optional<proto::HarnessSet> run(const std::string& sanitizers) && {
    set_.set_sanitizers(sanitizers);
    Toolchain toolchain(sandbox_, program_.facts(), sanitizers);
    const Vetting vetting(lifecycles_, toolchain, options_.accel());
    add_existing();
    size_t room = !options_.functions().empty()  ? ranked_.size()
                  : options_.max_harnesses() > 0 ? options_.max_harnesses()
                                                 : kDefaultHarnesses;
    for (int pass = 0; pass < kChoosingPasses; ++pass) {
      std::vector<Prospect> prospects = choose(room);
      if (prospects.empty()) break;
      if (pass == 0) {
        for (const std::string& note : toolchain.build_library()) set_.add_notes(note);
      }
      const Words seeds = trial_seeds(prospects[0]);
      if (!options_.model_url().empty()) {
        write_with_model(lifecycles_, vetting, sandbox_.tree(), options_, model_key_, prospects,
                         seeds);
      }
      vetting.write_from_types(prospects, seeds);
      if (options_.sanitizers().empty() && sanitizers == "address,undefined" &&
          std::ranges::any_of(prospects, &Prospect::trips_ubsan)) {
        return std::nullopt;
      }
      for (const Prospect& prospect : prospects) room -= record(prospect) ? 1 : 0;
    }
    if (ranked_.empty() && set_.harnesses().empty()) {
      set_.add_notes(
          "No function that a harness could call takes a buffer, string, stream or plain struct.");
    }
    return std::move(set_);
  }

 private:
  std::string unused_name(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; !names_.insert(name).second; ++number)
      name = fmt::format("{}-{}", wanted, number);
    return name;
  }

  void add_existing() {
    const facts::Facts& facts = program_.facts();
    const auto add = [&](const std::string& name, const std::string& file) {
      proto::Harness& harness = *set_.add_harnesses();
      harness.set_name(unused_name(safe_name(name)));
      harness.set_origin("existing");
      harness.set_file(file);
    };
    for (const std::string& fuzzer : facts.script_fuzzers()) add(fuzzer, "");
    for (const facts::Unit& unit : facts.units()) {
      if (unit.role() == facts::Unit::HARNESS && facts.script_fuzzers().empty() &&
          !is_vendored_path(unit.file())) {
        add(fs::path(unit.file()).stem(), unit.file());
      }
    }
    for (const facts::Function& function : program_.functions()) {
      const facts::Unit& unit = program_.unit_of(function);
      if (function.short_name() == "LLVMFuzzerTestOneInput" && function.parameter_count() > 0 &&
          unit.error().empty() && !is_vendored_path(unit.file())) {
        covered_.add(program_.reach(function, {0}));
        called_by_existing_.insert(function.callees().begin(), function.callees().end());
      }
    }
  }

  static bool adds_enough(const Candidate& candidate, const Reach& covered) {
    double fresh = 0;
    uint32_t copies = 0;
    for (const auto& [index, use] : candidate.reach.functions) {
      if (covered.functions.contains(index)) continue;
      fresh += use.weight();
      copies += use.copies;
    }
    return fresh >= kNewWeight ||
           (fresh >= kLeastWeight &&
            (copies > 0 || fresh >= kNewShare * candidate.reach.total().weight()));
  }

  bool is_named(const facts::Function& function) const {
    return std::ranges::any_of(options_.functions(), [&](const std::string& name) {
      return name == function.name() || name == function.short_name();
    });
  }

  /// The best functions, each of which reaches code that none before it does.
  std::vector<Prospect> choose(size_t room) {
    for (const std::string& name : options_.functions()) {
      if (std::ranges::none_of(ranked_, [&](const Candidate& each) {
            return name == each.function->name() || name == each.function->short_name();
          })) {
        throw UsageError(
            fmt::format("{} has no function {} that takes input and that a harness could call",
                        program_.facts().name(), printable(name)));
      }
    }
    const bool has_public = std::ranges::any_of(
        ranked_, [&](const Candidate& each) { return !program_.is_internal(*each.function); });
    std::vector<Prospect> prospects;
    Reach covered = covered_;
    for (const Candidate& candidate : ranked_) {
      const facts::Function& function = *candidate.function;
      const bool is_helper = program_.is_internal(function) && has_public &&
                             (program_.has_callers(function) || is_vendored_path(function.file()));
      // An existing harness may reach it only on paper, as behind a format of its own.
      const bool is_best =
          &candidate == ranked_.data() && !called_by_existing_.contains(function.key());
      const bool is_slight =
          candidate.is_incidental && candidate.score < kLeastIncidentalShare * ranked_[0].score;
      const bool is_wanted =
          options_.functions().empty()
              ? !is_helper && !is_slight && (is_best || adds_enough(candidate, covered))
              : is_named(function);
      if (prospects.size() == room || !is_wanted || !tried_.insert(&function).second) continue;
      Prospect prospect{.function = &function,
                        .name = unused_name(target_name(lifecycles_, function))};
      const Draft draft = write_harness(lifecycles_, function, 0);
      if (draft.text.empty() && options_.model_url().empty()) {
        prospect.notes.push_back(fmt::format("Its types are not enough: {}.", draft.obstacle));
        record(prospect);
        continue;
      }
      covered.add(candidate.reach);
      prospects.push_back(std::move(prospect));
    }
    return prospects;
  }

  Words trial_seeds(const Prospect& best) const {
    Words seeds = find_seeds(work_ / "source", program_.facts().name(), best.name,
                             best.function->short_name());
    std::erase_if(seeds, [](const std::string& seed) { return seed.size() > kLargestTrialSeed; });
    seeds.resize(std::min(seeds.size(), kTrialSeeds));
    return seeds;
  }

  /// Returns whether it became a harness.
  bool record(const Prospect& prospect) {
    const bool is_kept = !prospect.text.empty();
    if (!is_kept && set_.dropped_size() >= kMostListedDrops) return false;
    proto::Harness& harness = is_kept ? *set_.add_harnesses() : *set_.add_dropped();
    harness.set_name(prospect.name);
    harness.set_origin(prospect.is_from_model ? "model" : "generated");
    harness.set_function(prospect.function->name());
    for (const std::string& note : prospect.notes) harness.add_notes(note);
    if (!is_kept) return false;
    covered_.add(std::ranges::find(ranked_, prospect.function, &Candidate::function)->reach);
    const facts::Unit unit = harness_unit(program_, *prospect.function, prospect.name);
    harness.set_file(unit.file());
    write_file(sandbox_.tree() / unit.file(), bytes_of(prospect.text));
    write_file(sandbox_.tree() / (unit.file() + ".unit"), bytes_of(unit.SerializeAsString()));
    return true;
  }

  const fs::path& work_;
  const proto::SourceOptions& options_;
  const std::string& model_key_;
  const Program program_;
  const Lifecycles lifecycles_;
  const std::vector<Candidate> ranked_;
  const Sandbox sandbox_;
  proto::HarnessSet set_;
  Reach covered_;
  std::set<const facts::Function*> tried_;
  std::set<std::string> called_by_existing_;
  std::set<std::string> names_;
};

}  // namespace
}  // namespace reprise::source

namespace reprise {

proto::HarnessSet generate_harnesses(const fs::path& work, const proto::SourceAnalysis& analysis,
                                     const proto::SourceOptions& options,
                                     const std::string& model_key) {
  if (auto set = source::Generation(work, options, model_key).run(analysis.sanitizers())) {
    return std::move(*set);
  }
  proto::HarnessSet set = *source::Generation(work, options, model_key).run("address");
  set.add_notes(
      "UBSan is left out, because the library overflows or shifts a signed number on nearly any "
      "input. To see where, ask for --sanitizers undefined.");
  return set;
}

}  // namespace reprise
