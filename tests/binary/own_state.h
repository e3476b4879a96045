#pragma once

#include <ucontext.h>

#include <cinttypes>
#include <cstdio>

#include "base/files.h"
#include "model/outcome.h"

/// The caller's registers, stack and mappings, as the executor reports a guest's task; its sysroot
/// is "/". The innermost frame is this function's, whose name marks it as part of the runtime.
[[gnu::noinline]] inline reprise::TaskState reprise_own_state() {
  ucontext_t context;
  getcontext(&context);
  reprise::TaskState task{.tid = 7, .pid = 7, .name = "test"};
  constexpr int kDwarfOrder[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                 REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (size_t i = 0; i < task.registers.size(); ++i) {
    task.registers[i] = context.uc_mcontext.gregs[kDwarfOrder[i]];
  }

  const uint64_t rsp = task.registers[reprise::kRsp];
  const std::string maps = reprise::read_text_file("/proc/self/maps");
  for (size_t at = 0; at < maps.size(); at = maps.find('\n', at) + 1) {
    const std::string line = maps.substr(at, maps.find('\n', at) - at);
    reprise::MappedFile file;
    char access[5];
    std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64, &file.start, &file.end,
                access, &file.offset);
    if (rsp >= file.start && rsp < file.end) {
      task.stack.assign(reinterpret_cast<uint8_t*>(rsp), reinterpret_cast<uint8_t*>(file.end));
    } else if (access[2] == 'x' && line.find('/') != std::string::npos) {
      file.path = line.substr(line.find('/'));
      task.mappings.push_back(file);
    }
  }
  return task;
}
