#include "workspace/analysis/follow_up.h"

#include "base/log.h"
#include "base/text.h"
#include "workspace/analysis/guest_programs.h"
#include "workspace/analysis/service_contact.h"

namespace reprise {
namespace {

struct Sanitizer {
  std::string_view name;
  std::string_view symbol;
};

/// The sanitizer without which no fault is of this kind.
std::optional<Sanitizer> sanitizer_for(std::string_view kind) {
  if (kind == "use-of-uninitialized-value") return Sanitizer{"MemorySanitizer", "__msan_init"};
  if (kind == "data-race") return Sanitizer{"ThreadSanitizer", "__tsan_init"};
  if (kind == "memory-leak") return Sanitizer{"LeakSanitizer", "__lsan_do_leak_check"};
  if ((is_bad_access(kind) && !is_any_of(kind, {"segmentation-fault", "bus-error", "SEGV"})) ||
      is_any_of(kind, {"alloc-dealloc-mismatch", "new-delete-type-mismatch", "memcpy-param-overlap",
                       "negative-size-param", "bad-free"})) {
    return Sanitizer{"AddressSanitizer", "__asan_init"};
  }
  if (is_any_of(kind, {"signed-integer-overflow", "unsigned-integer-overflow", "invalid-shift",
                       "index-out-of-bounds", "misaligned-pointer", "pointer-overflow",
                       "invalid-value", "float-cast-overflow", "implicit-conversion",
                       "insufficient-object-size", "undefined-behavior"}))
    return Sanitizer{"UndefinedBehaviorSanitizer", "__ubsan_handle_add_overflow"};
  return std::nullopt;
}

std::string doubt_about_build(const Precedent& precedent, OpenBuild& build) {
  const TargetSettings& target = build.session.settings();
  const Bytes& input = precedent.inputs[0].input;
  if (target.takes_input() && input.size() > target.max_input_bytes)
    return fmt::format("this build takes only {} bytes of its input", target.max_input_bytes);
  const std::optional<Sanitizer> sanitizer = sanitizer_for(precedent.finding.kind);
  if (sanitizer && !defines_symbol(build, sanitizer->symbol))
    return fmt::format("only {} sees it, and this build has none", sanitizer->name);

  ServiceContact contact(target);
  if (!contact.owes_replies()) return "";
  // A fix may well refuse the input or hang up on it, but a service that does neither is not there.
  const Outcome run = build.session.executor().run({.input = input});
  contact.note(run);
  return contact.has_reacted() ? "" : contact.shortfall();
}

}  // namespace

Recheck look_for(const Precedent& precedent, TargetBuilds& builds, uint64_t most_runs) {
  const ReportedFinding& old = precedent.finding;
  OpenBuild* build = builds.for_kind(old.kind);
  if (build == nullptr) {
    return {.result = Recheck::Result::unclear,
            .summary = "a snapshot cannot be checked for leaks"};
  }
  Recheck result =
      recheck(old.fingerprint, precedent.inputs, old.plan, build->runnable(), most_runs);
  if (result.result != Recheck::Result::fixed) return result;
  result.summary = precedent.doubt.empty() ? doubt_about_build(precedent, *build) : precedent.doubt;
  if (!result.summary.empty()) result.result = Recheck::Result::unclear;
  return result;
}

Precedent precedent_of(const KeptFinding& kept, const std::string& target) {
  Precedent precedent{.inputs = kept.inputs, .doubt = kept.doubt};
  if (kept.doubt.empty()) precedent.doubt = doubt_about_target(kept.target, target);
  static_cast<FindingFacts&>(precedent.finding) = kept;
  precedent.finding.status = kept.fixed ? FindingStatus::fixed : FindingStatus::open;
  precedent.finding.first_seen = kept.first_seen;
  precedent.finding.callers = callers_in(kept.inputs);
  return precedent;
}

std::string doubt_about_target(const std::string& found_in, const std::string& target) {
  if (found_in.empty() || printable(found_in) == printable(target)) return "";
  return fmt::format("it was found in the target {}, and this is {}", printable(found_in),
                     printable(target));
}

}  // namespace reprise
