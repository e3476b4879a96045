#include "binary/go_program.h"

#include "base/text.h"

namespace reprise {

bool is_instrumented_go(const ElfFile& file) { return has_go_function(file, "repriseSnapshot"); }

bool has_go_function(const ElfFile& file, std::string_view name) {
  std::optional<ElfSection> table = file.section(".gopclntab");
  if (!table) table = file.section(".data.rel.ro.gopclntab");
  return table && contains(text_of(table->contents), "." + std::string(name) + '\0');
}

}  // namespace reprise
