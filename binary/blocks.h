#pragma once

#include "binary/elf_file.h"

namespace reprise {

/// The file offsets, in order, at which the basic blocks of a program or library start. It may be
/// stripped. Functions are taken from the unwind tables where there are any, which keeps clear of
/// data among the code; a function that does not decode cleanly is left out.
std::vector<uint32_t> find_blocks(const ElfFile& file);

/// The same for a kernel module, as offsets into its .text. Leaves out instructions that the kernel
/// may rewrite.
std::vector<uint32_t> find_module_blocks(const ElfFile& module);

}  // namespace reprise
