// Recognises Go programs by the table of function names that even a stripped one has.
#pragma once

#include "binary/elf_file.h"

namespace reprise {

/// Whether `reprise go` built it.
bool is_instrumented_go(const ElfFile& file);

/// Whether it has a function with this name after its package's, such as "FuzzParse".
bool has_go_function(const ElfFile& file, std::string_view name);

}  // namespace reprise
