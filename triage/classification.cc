#include "triage/classification.h"

#include <fmt/core.h>

#include "base/text.h"
#include "triage/faulting_code.h"

namespace reprise {
namespace {

struct Rule {
  std::string_view key;  ///< A kind, or a phrase in the detail.
  std::string_view category;
  int priority;
  int cwe;
  std::string_view reason;
};

constexpr std::string_view kCorrupts = "it corrupts memory";
constexpr std::string_view kDangles = "it uses memory that may belong to something else by now";
constexpr std::string_view kStops = "it stops the program, with no sign of corrupted memory";
constexpr std::string_view kUndefined = "its behaviour is undefined";
constexpr std::string_view kExhausts = "it can use up the memory";
constexpr std::string_view kStalls = "the program stops making progress";
constexpr std::string_view kKernel = "it takes down the kernel";

constexpr Rule kRulesByKind[] = {
    {"heap-use-after-free", "crash", 0, 416, kDangles},
    {"stack-use-after-return", "crash", 0, 825, kDangles},
    {"stack-use-after-scope", "crash", 0, 825, kDangles},
    {"double-free", "crash", 0, 415, kCorrupts},
    {"bad-free", "crash", 0, 763, kCorrupts},
    {"heap-corruption", "crash", 0, 119, kCorrupts},
    {"negative-size-param", "crash", 0, 119, kCorrupts},
    {"stack-smashing", "crash", 0, 121, kCorrupts},
    {"buffer-overflow", "crash", 0, 120, kCorrupts},
    {"index-out-of-bounds", "crash", 0, 129, "the access out of bounds may be a write"},
    {"insufficient-object-size", "crash", 0, 119, "the access out of bounds may be a write"},
    {"kernel-panic", "crash", 0, 0, kKernel},
    {"machine-fault", "crash", 0, 0, kKernel},
    {"alloc-dealloc-mismatch", "crash", 1, 762, kUndefined},
    {"new-delete-type-mismatch", "crash", 1, 762, kUndefined},
    {"memcpy-param-overlap", "crash", 1, 475, kUndefined},
    {"use-of-uninitialized-value", "crash", 1, 457, kUndefined},
    {"data-race", "crash", 1, 362, kUndefined},
    {"lock-order-inversion", "hang", 2, 833, "another schedule can deadlock"},
    {"signed-integer-overflow", "crash", 1, 190, kUndefined},
    {"unsigned-integer-overflow", "crash", 1, 190, "a number wraps around"},
    {"implicit-conversion", "crash", 1, 681, "a number changes its value"},
    {"float-cast-overflow", "crash", 1, 681, kUndefined},
    {"division-by-zero", "crash", 1, 369, kUndefined},
    {"invalid-shift", "crash", 1, 1335, kUndefined},
    {"null-pointer-use", "crash", 1, 476, kUndefined},
    {"pointer-overflow", "crash", 1, 823, kUndefined},
    {"function-type-mismatch", "crash", 1, 843, kUndefined},
    {"dynamic-type-mismatch", "crash", 1, 843, kUndefined},
    {"misaligned-pointer", "crash", 1, 758, kUndefined},
    {"invalid-value", "crash", 1, 758, kUndefined},
    {"unreachable", "crash", 1, 758, kUndefined},
    {"missing-return", "crash", 1, 758, kUndefined},
    {"undefined-behavior", "crash", 1, 758, kUndefined},
    {"arithmetic-error", "crash", 1, 369, kStops},
    {"stack-overflow", "crash", 1, 674, kStops},
    {"assertion-failure", "crash", 1, 617, kStops},
    {"abort", "crash", 1, 617, kStops},
    {"uncaught-exception", "crash", 1, 248, kStops},
    {"busy-hang", "hang", 2, 835, kStalls},
    {"idle-hang", "hang", 2, 0, kStalls},
    {"deadlock", "hang", 2, 833, kStalls},
    {"memory-leak", "memory", 2, 401, kExhausts},
    {"out-of-memory", "memory", 2, 770, kExhausts},
    {"allocation-size-too-big", "memory", 2, 789, kExhausts},
    {"calloc-overflow", "memory", 2, 789, kExhausts}};

/// Rust and Go check for themselves, and say what went wrong in prose.
constexpr Rule kRulesForPanics[] = {{"all goroutines are asleep", "hang", 2, 833, kStalls},
                                    {"out of memory", "memory", 2, 770, kExhausts},
                                    {"capacity overflow", "memory", 2, 789, kExhausts},
                                    {"stack overflow", "crash", 1, 674, kStops},
                                    {"out of bounds", "crash", 1, 129, kStops},
                                    {"out of range", "crash", 1, 129, kStops},
                                    {"with overflow", "crash", 1, 190, kStops},
                                    {"divide by zero", "crash", 1, 369, kStops},
                                    {"divisor of zero", "crash", 1, 369, kStops},
                                    {"nil pointer", "crash", 1, 476, kStops},
                                    {"nil map", "crash", 1, 476, kStops},
                                    {"concurrent map", "crash", 1, 362, kStops},
                                    {"assertion", "crash", 1, 617, kStops},
                                    {"", "crash", 1, 248, kStops}};

constexpr Rule kRulesForOopses[] = {{"NULL pointer dereference", "crash", 0, 476, kKernel},
                                    {"use-after-free", "crash", 0, 416, kKernel},
                                    {"divide error", "crash", 0, 369, kKernel},
                                    {"kernel BUG at", "crash", 0, 617, kKernel},
                                    {"stack guard page", "crash", 0, 674, kKernel},
                                    {"unable to handle page fault", "crash", 0, 119, kKernel},
                                    {"general protection fault", "crash", 0, 119, kKernel},
                                    {"", "crash", 0, 0, kKernel}};

constexpr std::pair<int, std::string_view> kCweTitles[] = {
    {119, "access outside a buffer"},
    {120, "copy without a size check"},
    {121, "stack buffer overflow"},
    {122, "heap buffer overflow"},
    {125, "out-of-bounds read"},
    {129, "unchecked array index"},
    {190, "integer overflow"},
    {248, "uncaught exception"},
    {362, "race condition"},
    {369, "division by zero"},
    {401, "memory leak"},
    {415, "double free"},
    {416, "use after free"},
    {457, "uninitialised variable"},
    {475, "undefined input to an API"},
    {476, "null pointer dereference"},
    {617, "reachable assertion"},
    {674, "uncontrolled recursion"},
    {681, "wrong numeric conversion"},
    {755, "mishandled exceptional condition"},
    {758, "reliance on undefined behaviour"},
    {762, "mismatched allocation and release"},
    {763, "release of an invalid pointer"},
    {770, "allocation without limit"},
    {787, "out-of-bounds write"},
    {789, "allocation of excessive size"},
    {823, "pointer offset out of range"},
    {825, "use of an expired pointer"},
    {833, "deadlock"},
    {835, "endless loop"},
    {843, "type confusion"},
    {1335, "wrong bit shift"}};

/// The last rule matches anything.
Rule rule_by_phrase(std::span<const Rule> rules, std::string_view detail) {
  return *std::ranges::find_if(rules, [&](const Rule& rule) { return contains(detail, rule.key); });
}

Rule rule_for_access(std::string_view kind, BadAccess access) {
  switch (access) {
    case BadAccess::null:
      return {kind, "crash", 1, 476, kStops};
    case BadAccess::read:
      return {kind, "crash", 1, 125, "it reads out of bounds, which can leak data"};
    case BadAccess::write: {
      const int cwe = kind.starts_with("heap-") ? 122 : contains(kind, "stack-") ? 121 : 787;
      return {kind, "crash", 0, cwe, "it writes out of bounds"};
    }
    case BadAccess::jump:
      return {kind, "crash", 0, 119, "it jumps through a corrupted address"};
    default:
      return {kind, "crash", 1, 119, kStops};
  }
}

BadAccess access_in_sanitizer_report(std::string_view output) {
  const std::string_view report = text_from_last(output, "ERROR: AddressSanitizer: ");
  if (contains(report, "address points to the zero page")) return BadAccess::null;
  const bool writes = contains(report, "\nWRITE of size") || contains(report, "a WRITE memory");
  return writes ? BadAccess::write : BadAccess::read;
}

Rule rule_for_logic(const Diagnosis& diagnosis, const Outcome& outcome, Circumstances needs) {
  const int cwe = needs.schedule ? 362 : needs.faults ? 755 : 0;
  if (!outcome.tasks.empty() && outcome.tasks[0].name == "driver") {
    return {diagnosis.kind, "logic", 3, cwe, "a reply is not as the service's description says"};
  }
  return {diagnosis.kind, "logic", 2, cwe, "it breaks an invariant that the target states"};
}

Rule rule_for(const Diagnosis& diagnosis, const Outcome& outcome, Symbolizer& symbolizer,
              Circumstances needs) {
  const std::string_view kind = diagnosis.kind;
  if (diagnosis.verdict == Verdict::logic) return rule_for_logic(diagnosis, outcome, needs);
  if (kind == "kernel-oops") return rule_by_phrase(kRulesForOopses, diagnosis.detail);
  if (kind == "rust-panic" || kind == "go-panic") {
    return rule_by_phrase(kRulesForPanics, diagnosis.detail);
  }
  const Rule* rule = std::ranges::find(kRulesByKind, kind, &Rule::key);
  const bool is_known = rule != std::end(kRulesByKind);
  // An uncaught std::bad_alloc, for one.
  if (diagnosis.verdict == Verdict::memory && (!is_known || rule->category != "memory")) {
    return {kind, "memory", 2, 789, kExhausts};
  }
  if (is_known) return *rule;
  if (kind == "segmentation-fault" || kind == "bus-error") {
    return rule_for_access(kind, access_at_fault(outcome, symbolizer));
  }
  if (is_bad_access(kind)) return rule_for_access(kind, access_in_sanitizer_report(outcome.output));
  // Only a traceback gives frames that have a line and no module.
  const bool has_traceback =
      !diagnosis.stack.empty() && diagnosis.stack[0].module.empty() && diagnosis.stack[0].line != 0;
  if (outcome.cause == Cause::reported) {
    return {kind, "crash", 1, has_traceback ? 248 : 0, "a service fails on the request"};
  }
  return {kind, "crash", 1, has_traceback ? 248 : 0, kStops};
}

std::string cwe_name(int number) { return number == 0 ? "" : fmt::format("CWE-{}", number); }

}  // namespace

Classification classify(const Diagnosis& diagnosis, const Outcome& outcome, Symbolizer& symbolizer,
                        Circumstances needs) {
  const Rule rule = rule_for(diagnosis, outcome, symbolizer, needs);
  return {std::string(rule.category), fmt::format("P{}", rule.priority), cwe_name(rule.cwe),
          std::string(rule.reason)};
}

std::string_view cwe_title(std::string_view cwe) {
  for (const auto& [number, title] : kCweTitles) {
    if (cwe_name(number) == cwe) return title;
  }
  return "";
}

bool is_bad_access(std::string_view kind) {
  return kind.ends_with("-buffer-overflow") ||
         is_any_of(kind, {"segmentation-fault", "bus-error", "SEGV", "unknown-crash",
                          "heap-use-after-free", "stack-buffer-underflow", "container-overflow",
                          "use-after-poison", "stack-use-after-return", "stack-use-after-scope"});
}

}  // namespace reprise
