#include "binary/branches.h"

#include <Zydis/Zydis.h>

#include <set>

namespace reprise {
namespace {

constexpr std::string_view kEdgeHook = "__sanitizer_cov_trace_pc_guard";
constexpr size_t kLongestStretch = 64;

}  // namespace

/// One instruction.
struct BranchFinder::Step {
  enum Kind { plain, jump, branch, call, end };
  Kind kind = end;
  uint64_t address = 0;
  uint64_t next = 0;    ///< 0 if it does not decode.
  uint64_t target = 0;  ///< Where it jumps or calls, or the variable that it names.
};

/// Code up to its first conditional jump or call.
struct BranchFinder::Stretch {
  Step last;
  std::string_view callee;
};

BranchFinder::BranchFinder(const Module& module) : module_(module) {
  if (const auto symbol = module.elf().symbol("reprise_shared_memory")) {
    shared_memory_pointer_ = symbol->address;
  }
}

BranchFinder::Step BranchFinder::step_at(uint64_t address) const {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  const ByteView code = module_.code_at(address);
  ZydisDecodedInstruction instruction;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(),
                                                  &instruction))) {
    return {};
  }
  Step step{Step::plain, address, address + instruction.length};
  const bool is_direct = instruction.raw.imm[0].is_relative != 0;
  if ((instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0) {
    step.target =
        step.next + (is_direct ? instruction.raw.imm[0].value.s : instruction.raw.disp.value);
  }
  const ZydisInstructionCategory category = instruction.meta.category;
  if (category == ZYDIS_CATEGORY_COND_BR) step.kind = Step::branch;
  if (category == ZYDIS_CATEGORY_UNCOND_BR) step.kind = is_direct ? Step::jump : Step::end;
  if (category == ZYDIS_CATEGORY_CALL) step.kind = Step::call;
  if (category == ZYDIS_CATEGORY_RET) step.kind = Step::end;
  return step;
}

BranchFinder::Stretch BranchFinder::stretch_from(uint64_t address) const {
  for (size_t i = 0; i < kLongestStretch; ++i) {
    const Step step = step_at(address);
    if (step.kind == Step::plain || step.kind == Step::jump) {
      address = step.kind == Step::plain ? step.next : step.target;
      continue;
    }
    const ElfSymbol* callee = step.kind == Step::call ? module_.function_at(step.target) : nullptr;
    return {step, callee ? callee->name : ""};
  }
  return {};
}

/// If an edge's hook stands at `arm`, its call. A hook in line is a conditional
/// jump around the call.
std::optional<BranchFinder::Step> BranchFinder::edge_hook_at(uint64_t arm,
                                                             bool hooks_in_line) const {
  const Stretch first = stretch_from(arm);
  if (!hooks_in_line) {
    return first.callee == kEdgeHook ? std::optional(first.last) : std::nullopt;
  }
  if (first.last.kind != Step::branch) return std::nullopt;
  for (const uint64_t way : {first.last.target, first.last.next}) {
    if (const auto call = edge_hook_at(way, false)) return call;
  }
  return std::nullopt;
}

std::vector<Branch> BranchFinder::branches_in(const ElfSymbol& function) const {
  std::vector<Branch> branches;
  bool has_hooks = false;
  bool hooks_in_line = false;
  for (uint64_t at = function.address; at - function.address < function.size;) {
    const Step step = step_at(at);
    if (step.next == 0) return {};
    if (step.kind == Step::branch) branches.push_back({at, {step.target, step.next}});
    const ElfSymbol* callee = step.kind == Step::call ? module_.function_at(step.target) : nullptr;
    has_hooks |= callee != nullptr && callee->name == kEdgeHook;
    hooks_in_line |= step.target != 0 && step.target == shared_memory_pointer_;
    at = step.next;
  }
  if (!has_hooks) return branches;

  // Every edge of the source has a hook. Of the added checks only UBSan's have them too.
  const auto hook_of = [&](uint64_t arm) -> uint64_t {
    const std::optional<Step> call = edge_hook_at(arm, hooks_in_line);
    return call && !stretch_from(call->next).callee.starts_with("__ubsan_handle_") ? call->address
                                                                                   : 0;
  };
  std::vector<Branch> own;
  std::set<uint64_t> hooks;
  for (const Branch& branch : branches) {
    const std::array arms = {hook_of(branch.arms[0]), hook_of(branch.arms[1])};
    // Both ways of a jump inside a hook lead to the same edge.
    if (arms[0] == 0 || arms[1] == 0 || arms[0] == arms[1]) continue;
    // The compiler may copy a jump into the slow path of a hook before it.
    if (hooks.contains(arms[0]) && hooks.contains(arms[1])) continue;
    hooks.insert(arms.begin(), arms.end());
    own.push_back({branch.address, arms, true});
  }
  return own;
}

}  // namespace reprise
