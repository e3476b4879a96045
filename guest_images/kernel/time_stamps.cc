#include "guest_images/kernel/time_stamps.h"

#include <elf.h>

#include <algorithm>

#include "binary/elf_file.h"
#include "binary/instructions.h"

namespace reprise {

void remove_time_stamps(std::span<uint8_t> code,
                        const std::function<size_t(size_t)>& start_before) {
  constexpr std::pair<std::string_view, std::string_view> kRewrites[] = {
      {"\x0f\x31", "\x31\xc0"}, {"\x0f\x01\xf9", "\x31\xc0\x90"}};
  const std::string_view text = text_of(code);
  for (const auto& [original, replacement] : kRewrites) {
    size_t boundary = 0;
    for (size_t at = text.find(original); at != text.npos; at = text.find(original, at + 1)) {
      boundary = std::max(boundary, start_before(at));
      while (boundary < at)
        boundary += std::max<size_t>(1, instruction_length(code.subspan(boundary)));
      if (boundary == at) std::ranges::copy(replacement, &code[at]);
    }
  }
}

Bytes without_time_stamps(Bytes module, const std::string& name) {
  constexpr std::string_view kSignatureMark = "~Module signature appended~\n";
  const Bytes original = module;
  const ElfFile file(original, name);
  for (const ElfSection& section : file.sections()) {
    if (!(section.flags & SHF_EXECINSTR)) continue;
    remove_time_stamps(std::span(module).subspan(section.offset, section.contents.size()),
                       [](size_t /*offset*/) { return size_t{0}; });
  }
  // Without its mark the signature is just bytes after the last section.
  if (module != original && text_of(module).ends_with(kSignatureMark)) {
    module.resize(module.size() - kSignatureMark.size());
  }
  return module;
}

}  // namespace reprise
