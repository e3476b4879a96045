#pragma once

#include "binary/elf_file.h"

namespace reprise {

/// The keywords that the basic block at file offset `offset` uses: short strings without spaces
/// whose address it takes or that a table of its lists, and text that it holds in immediates. A
/// parser compares its input with such words, and a program that was not instrumented cannot report
/// those comparisons. `with_numbers` adds the bytes of each other constant that it compares with.
std::vector<std::string> words_of_block(const ElfFile& file, uint32_t offset,
                                        bool with_numbers = false);

}  // namespace reprise
