#include "autoharness/harness/vetting.h"

#include <algorithm>

#include "autoharness/harness/misuse.h"
#include "autoharness/harness/writer.h"
#include "base/hash.h"
#include "base/log.h"

namespace reprise::source {
namespace {

/// A harness that does as little as it can beyond the one call, with the same buffers.
constexpr unsigned kCautious = kNoNulls | kNoConsumers | kOneValue | kNotEmpty;

/// In order of how much they give up.
const std::vector<unsigned>& mends() {
  static const std::vector<unsigned> list = {
      kNoNulls,
      kNotEmpty,
      kRoomy,
      kTerminated,
      kNonZero,
      kNoCleanUp,
      kNoConsumers,
      kOneValue,
      kCautious,
      kCautious | kNonZero,
      kCautious | kTerminated | kRoomy | kNoCleanUp,
      kCautious | kTerminated | kRoomy | kNoCleanUp | kNonZero};
  return list;
}

void note_failures(const std::vector<TrialFailure>& failures, Words& notes) {
  if (!failures.empty()) {
    notes.push_back("In its trial it met what seems a bug of the library's: " +
                    failures[0].summary);
  }
}

}  // namespace

struct Vetting::Version {
  size_t prospect = 0;
  unsigned cautions = 0;
  std::string text;
  std::string file;
  Product object;
  std::vector<TrialFailure> failures;
};

facts::Unit harness_unit(const Program& program, const facts::Function& function,
                         const std::string& stem) {
  const facts::Unit& own = program.unit_of(function);
  facts::Unit unit;
  unit.set_file(fmt::format("{}/{}{}", kHarnessFolder, stem, own.is_cxx() ? ".cc" : ".c"));
  unit.set_is_cxx(own.is_cxx());
  unit.add_flags("-iquote.");
  for (const std::string& flag : own.flags()) {
    // The harness needs fmemopen, and C99 or C++11.
    const bool is_old =
        flag == "-ansi" || (flag.starts_with("-std=") &&
                            (!own.is_cxx() || flag.ends_with("98") || flag.ends_with("03")));
    if (!is_old) unit.add_flags(flag);
  }
  if (!own.is_cxx() && std::ranges::any_of(own.flags(), [](const std::string& flag) {
        return flag.starts_with("-std=") && (flag.ends_with("2x") || flag.ends_with("23"));
      })) {
    unit.add_flags("-std=gnu23");
  }
  return unit;
}

std::vector<Vetting::Version> Vetting::versions_of(const Prospect& prospect, size_t index,
                                                   unsigned base,
                                                   const std::vector<unsigned>& cautions) const {
  std::vector<Version> versions;
  for (const unsigned each : cautions) {
    const std::string text = write_harness(lifecycles_, *prospect.function, base | each).text;
    if (!text.empty() && std::ranges::count(versions, text, &Version::text) == 0) {
      versions.push_back({.prospect = index, .cautions = base | each, .text = text});
    }
  }
  return versions;
}

void Vetting::build(std::vector<Version>& versions, const std::vector<Prospect>& prospects) const {
  const Sandbox& sandbox = toolchain_.sandbox();
  sandbox.in_parallel(versions.size(), [&](size_t i) {
    Version& version = versions[i];
    const Prospect& prospect = prospects[version.prospect];
    const bool is_first = i == 0 || versions[i - 1].prospect != version.prospect;
    // The first has the target's own name, so that its object serves the target too.
    const std::string stem =
        is_first ? prospect.name : fmt::format("{}.{}", prospect.name, version.cautions);
    const facts::Unit unit = harness_unit(lifecycles_.program(), *prospect.function, stem);
    version.file = unit.file();
    write_file(sandbox.tree() / unit.file(), bytes_of(version.text));
    version.object = toolchain_.compile(unit);
    if (!version.object) return;
    if (Product program = toolchain_.link({version.object.file}); !program) {
      version.object = std::move(program);
    } else if (!is_first) {
      fs::remove(sandbox.tree() / program.file);
    }
  });
}

void Vetting::try_out(std::vector<Version>& versions, const Trial::Inputs& inputs_by_prospect,
                      bool explores) const {
  std::vector<Version*> built;
  for (Version& version : versions) {
    if (version.object) built.push_back(&version);
  }
  for (size_t first = 0; first < built.size(); first += Trial::kMostHarnesses) {
    const auto batch =
        std::span(built).subspan(first, std::min(Trial::kMostHarnesses, built.size() - first));
    Words objects;
    Trial::Inputs inputs;
    for (const Version* version : batch) {
      objects.push_back(version->object.file);
      inputs.push_back(inputs_by_prospect[version->prospect]);
    }
    const Trial trial(toolchain_, objects, accel_);
    Trial::Failures failures = trial.run(inputs);
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!explores || fails_throughout(failures[i])) inputs[i].clear();
      batch[i]->failures = std::move(failures[i]);
    }
    failures = trial.explore(inputs);
    for (size_t i = 0; i < batch.size(); ++i) append(batch[i]->failures, failures[i]);
  }
}

/// A failure that is the version's own fault. `others` may hold other versions of the same harness,
/// which ran the same inputs.
const TrialFailure* Vetting::misuse_in(const Version& version, const std::vector<Version>& others) {
  if (fails_throughout(version.failures)) return version.failures.data();
  const auto goes_away = [&](const TrialFailure& failure, unsigned allowed) {
    return std::ranges::any_of(others, [&](const Version& other) {
      const unsigned added = other.cautions & ~version.cautions;
      return other.prospect == version.prospect && other.object && added != 0 &&
             (added & ~allowed) == 0 &&
             std::ranges::count(other.failures, failure.input, &TrialFailure::input) == 0;
    });
  };
  for (const TrialFailure& failure : version.failures) {
    if (is_harness_fault(failure, version.file) ||
        (is_null_access(failure) && goes_away(failure, kNoNulls)) ||
        (is_refusal(failure) && goes_away(failure, kCautious | kNonZero))) {
      return &failure;
    }
  }
  return nullptr;
}

void Vetting::write_from_types(std::vector<Prospect>& prospects, const Words& seeds) const {
  std::vector<Version> drafts;
  for (size_t i = 0; i < prospects.size(); ++i) {
    if (!prospects[i].text.empty()) continue;
    std::vector<Version> versions = versions_of(prospects[i], i, 0, {0});
    if (versions.empty()) {
      prospects[i].notes.push_back(
          fmt::format("Its types are not enough: {}.",
                      write_harness(lifecycles_, *prospects[i].function, 0).obstacle));
    }
    append(drafts, versions);
  }
  build(drafts, prospects);
  for (Version& draft : drafts) {
    Prospect& prospect = prospects[draft.prospect];
    const std::string error = first_error(draft.object.errors);
    for (const unsigned cautions : {unsigned{kUnitIncludes}, kNoConsumers | kNoCleanUp,
                                    kUnitIncludes | kNoConsumers | kNoCleanUp}) {
      if (draft.object) break;
      std::vector<Version> other = versions_of(prospect, draft.prospect, 0, {cautions});
      build(other, prospects);
      if (!other.empty() && other[0].object) draft = other[0];
    }
    if (!draft.object) prospect.notes.push_back("It does not build: " + error);
  }

  Words first_inputs = probe_inputs();
  append(first_inputs, seeds);
  try_out(drafts, Trial::Inputs(prospects.size(), first_inputs), true);

  // A draft that may be at fault is compared with more careful versions, on the same inputs.
  std::vector<Version> versions;
  Trial::Inputs inputs(prospects.size(), probe_inputs());
  for (const Version& draft : drafts) {
    Prospect& prospect = prospects[draft.prospect];
    if (!draft.object) continue;
    if (misuse_in(draft, {}) == nullptr && std::ranges::none_of(draft.failures, is_refusal) &&
        std::ranges::none_of(draft.failures, is_null_access)) {
      prospect.text = draft.text;
      note_failures(draft.failures, prospect.notes);
      continue;
    }
    for (const TrialFailure& failure : draft.failures)
      inputs[draft.prospect].push_back(failure.input);
    std::vector<unsigned> cautions = {0};
    append(cautions, mends());
    append(versions, versions_of(prospect, draft.prospect, draft.cautions, cautions));
  }
  build(versions, prospects);
  try_out(versions, inputs, false);

  std::map<size_t, std::pair<const Version*, const TrialFailure*>> first_misuses;
  for (const Version& version : versions) {
    Prospect& prospect = prospects[version.prospect];
    if (!prospect.text.empty() || !version.object) continue;
    if (const TrialFailure* misuse = misuse_in(version, versions)) {
      first_misuses.insert({version.prospect, {&version, misuse}});
      continue;
    }
    prospect.text = version.text;
    if (const auto first = first_misuses.find(version.prospect); first != first_misuses.end()) {
      prospect.notes.push_back(fmt::format("Mended: it {}. The first draft met {}",
                                           describe_cautions(version.cautions),
                                           first->second.second->summary));
      first_misuses.erase(first);
    }
    note_failures(version.failures, prospect.notes);
  }
  for (const auto& [index, first] : first_misuses) {
    prospects[index].trips_ubsan = is_undefined_arithmetic(*first.second);
    prospects[index].notes.push_back(fmt::format(
        "Every version of it fails {}: {}",
        fails_throughout(first.first->failures) ? "on nearly any input" : "by its own fault",
        first.second->summary));
  }
}

Words Vetting::objections(std::vector<Prospect>& prospects, const Words& texts,
                          const Words& seeds) const {
  constexpr size_t kLongestObjection = 4000;
  std::vector<Version> versions;
  for (size_t i = 0; i < texts.size(); ++i) {
    if (!texts[i].empty()) versions.push_back({.prospect = i, .text = texts[i]});
  }
  build(versions, prospects);
  Words inputs = probe_inputs();
  append(inputs, seeds);
  try_out(versions, Trial::Inputs(prospects.size(), inputs), true);

  Words objections(prospects.size());
  for (const Version& version : versions) {
    std::string& objection = objections[version.prospect];
    const TrialFailure* misuse = misuse_in(version, {});
    // With no careful version to compare with, a refusal counts against the harness.
    const auto refusal = std::ranges::find_if(version.failures, is_refusal);
    if (misuse == nullptr && refusal != version.failures.end()) misuse = &*refusal;
    if (!version.object) {
      objection = fmt::format("It does not build: {}\n{}", first_error(version.object.errors),
                              version.object.errors);
    } else if (misuse != nullptr) {
      objection = fmt::format("It misuses the library: {}\n{}", misuse->summary, misuse->output);
    } else {
      note_failures(version.failures, prospects[version.prospect].notes);
    }
    objection = printable(objection.substr(0, kLongestObjection));
  }
  return objections;
}

}  // namespace reprise::source
