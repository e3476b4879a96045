#pragma once

#include "binary/symbolizer.h"
#include "model/outcome.h"

namespace reprise {

/// A program or library in a process.
struct LoadedObject {
  std::string path;
  const ElfFile* elf = nullptr;
  uint64_t bias = 0;  ///< What the loader added to the file's addresses.
};

/// Where a process has its program and libraries, as gdb asks for it. It comes from the kernel's
/// mappings, not from the loader's lists, which a bug may have overwritten.
class ProcessLayout {
 public:
  /// Borrows the symbolizer's files.
  ProcessLayout(const TaskState& task, Symbolizer& symbolizer);

  /// Its path is empty if the snapshot does not hold the program.
  const LoadedObject& program() const { return program_; }

  /// The entries of the auxiliary vector that place the program and its interpreter.
  std::string auxiliary_vector() const;

  /// A "library-list-svr4" document.
  std::string library_list() const;

 private:
  LoadedObject program_;
  std::vector<LoadedObject> libraries_;
};

/// `text` as the value of an XML attribute. Bytes outside printable ASCII become "?".
std::string xml_attribute(std::string_view text);

}  // namespace reprise
