#include "triage/faulting_code.h"

#include <fmt/core.h>

#include <csignal>

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/instructions.h"

namespace reprise {
namespace {

constexpr size_t kInstructionsBefore = 6;
constexpr size_t kInstructionsAfter = 3;
constexpr uint64_t kNullPagesEnd = 64 << 10;

/// Lists `code`, which lies at `start`, around the instruction that holds the byte at `fault`.
std::vector<ListedInstruction> list_around(ByteView code, uint64_t start, uint64_t fault,
                                           const Module* module) {
  std::vector<uint64_t> addresses;
  size_t after = 0;
  for (size_t at = 0, size = 0; at < code.size() && after < kInstructionsAfter; at += size) {
    size = instruction_length(code.subspan(at));
    if (size == 0) break;
    addresses.push_back(start + at);
    after += start + at > fault;
  }
  if (addresses.size() == after) return {};
  const size_t faulting = addresses.size() - after - 1;
  if (fault - addresses[faulting] >= kMaxInstructionBytes) return {};

  const Disassembler disassembler;
  std::vector<ListedInstruction> listing;
  for (size_t i = faulting - std::min(faulting, kInstructionsBefore); i < addresses.size(); ++i) {
    std::string text = disassembler.text(code.subspan(addresses[i] - start), addresses[i]);
    if (module != nullptr && text.starts_with("call 0x")) {
      if (const ElfSymbol* callee = module->function_at(leading_number(text.substr(7), 16))) {
        text += fmt::format(" <{}>", function_name(std::string(callee->name)));
      }
    }
    listing.push_back({fmt::format("{:#x}", addresses[i]), std::move(text), i == faulting});
  }
  return listing;
}

/// An oops has "Code: 48 89 <8b> 07 ...". Where the instructions before the mark start is unknown.
std::vector<ListedInstruction> instructions_in_oops(std::string_view output) {
  const std::string_view report = text_after(output, "RIP: 0010:");
  std::string_view text = text_after(text_before(text_after(report, "Code: "), "\n"), "<");
  Bytes code;
  for (; !text.empty(); text = text_after(text, " ")) code.push_back(leading_number(text, 16));
  const uint64_t offset = leading_number(text_after(text_before(report, "\n"), "+0x"), 16);
  return list_around(code, offset, offset, nullptr);
}

bool is_canonical(uint64_t address) { return (address + (uint64_t{1} << 47)) >> 48 == 0; }

}  // namespace

std::vector<ListedInstruction> faulting_instructions(const Diagnosis& diagnosis,
                                                     const Outcome& outcome,
                                                     Symbolizer& symbolizer) {
  if (outcome.cause == Cause::kernel_panic) return instructions_in_oops(outcome.output);
  Stack stack = diagnosis.stack;
  if (outcome.cause == Cause::signal && outcome.code != SIGABRT && !outcome.tasks.empty()) {
    const TaskState& task = outcome.tasks[0];
    Stack innermost = symbolizer.frames_at(address_space(task), task.registers[kRip]);
    if (!innermost[0].module.empty()) stack = std::move(innermost);
  }
  const Module* module = stack.empty() ? nullptr : symbolizer.module(stack[0].module);
  if (module == nullptr) return {};
  const uint64_t fault = stack[0].address;
  if (const ElfSymbol* function = module->function_at(fault)) {
    return list_around(module->code_at(function->address), function->address, fault, module);
  }
  // A caller's address is the last byte of its call, most often one of five.
  const bool is_caller = outcome.cause != Cause::signal || outcome.code == SIGABRT;
  const uint64_t start = is_caller ? fault - 4 : fault;
  const ByteView code = module->code_at(start);
  if (code.empty() || (is_caller && code[0] != 0xe8)) return {};
  return list_around(code, start, fault, module);
}

BadAccess access_at_fault(const Outcome& outcome, Symbolizer& symbolizer) {
  if (outcome.tasks.empty()) return BadAccess::unknown;
  const TaskState& task = outcome.tasks[0];
  const uint64_t fault = outcome.fault_address;
  if (fault == task.registers[kRip])
    return fault < kNullPagesEnd ? BadAccess::null : BadAccess::jump;
  if (fault != 0 && fault < kNullPagesEnd) return BadAccess::null;

  // The CPU names no address for one that is not canonical, so 0 need not mean a null pointer.
  const InstructionEffects effects = effects_of(
      symbolizer.constant_bytes_at(address_space(task), task.registers[kRip]), task.registers);
  for (const MemoryOperand& operand : effects.memory) {
    if (fault == 0 && operand.address == 0) return BadAccess::null;
    if (fault == 0 ? !is_canonical(operand.address) : fault - operand.address < operand.size) {
      return operand.is_written ? BadAccess::write : BadAccess::read;
    }
  }
  return effects.jumps && fault == 0 ? BadAccess::jump : BadAccess::unknown;
}

}  // namespace reprise
