#pragma once

#include "binary/module.h"

namespace reprise {

/// A file mapped into a process, by its guest path.
struct LoadedFile {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  std::string_view path;
};

using AddressSpace = std::vector<LoadedFile>;

/// Names addresses and unwinds stacks of a guest's processes. What it cannot find it leaves
/// unnamed; nothing that a guest supplies makes it throw. Not for use by two threads at once.
class Symbolizer {
 public:
  /// `root` holds the guest's programs and libraries at their guest paths.
  explicit Symbolizer(fs::path root) : root_(std::move(root)) {}

  /// Null if the guest has no such ELF file.
  Module* module(std::string_view path);

  /// The function at `address` and those that it is inlined into; at least one frame.
  Stack frames_at(const AddressSpace& space, uint64_t address);

  /// The bytes from `address` to the end of its segment, if that is one that no process changes.
  ByteView constant_bytes_at(const AddressSpace& space, uint64_t address);

  /// As far as `stack`, the memory from the stack pointer upwards, reaches. A caller's address is
  /// that of the last byte of its call instruction.
  Stack unwind(const AddressSpace& space, FrameRegisters registers, ByteView stack);

 private:
  struct Place {
    Module* module = nullptr;
    uint64_t address = 0;
  };
  Place locate(const AddressSpace& space, uint64_t address);

  fs::path root_;
  std::map<std::string, std::unique_ptr<Module>, std::less<>> modules_;
};

}  // namespace reprise
