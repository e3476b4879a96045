#include "debug/process_layout.h"

#include <elf.h>
#include <fmt/core.h>

#include <set>

namespace reprise {
namespace {

constexpr uint64_t kLoaderPageBytes = 4096;

/// Segments can share a page of the file, so only the one with the code is unambiguous.
std::optional<uint64_t> load_bias(const ElfFile& elf, const MappedFile& mapping) {
  for (const ElfSegment& segment : elf.segments()) {
    const bool is_code = segment.type == PT_LOAD && (segment.flags & PF_X) != 0;
    if (is_code && segment.offset / kLoaderPageBytes * kLoaderPageBytes == mapping.offset &&
        mapping.end - mapping.start >= segment.contents.size()) {
      return mapping.start + (segment.offset - mapping.offset) - segment.address;
    }
  }
  return std::nullopt;
}

uint64_t segment_address(const LoadedObject& object, uint32_t type) {
  for (const ElfSegment& segment : object.elf->segments()) {
    if (segment.type == type) return object.bias + segment.address;
  }
  return 0;
}

}  // namespace

ProcessLayout::ProcessLayout(const TaskState& task, Symbolizer& symbolizer) {
  std::set<std::string> seen;
  for (const MappedFile& mapping : task.mappings) {
    const Module* module = symbolizer.module(mapping.path);
    const std::optional<uint64_t> bias = module ? load_bias(module->elf(), mapping) : std::nullopt;
    if (!bias || !seen.insert(mapping.path).second) continue;
    LoadedObject object{mapping.path, &module->elf(), *bias};
    if (program_.elf == nullptr && module->elf().is_executable()) {
      program_ = std::move(object);
    } else {
      libraries_.push_back(std::move(object));
    }
  }
}

std::string ProcessLayout::auxiliary_vector() const {
  std::vector<uint64_t> words;
  if (program_.elf != nullptr) {
    words = {AT_ENTRY, program_.bias + program_.elf->entry(), AT_PAGESZ, kLoaderPageBytes};
    const fs::path interpreter = program_.elf->linkage().interpreter;
    for (const LoadedObject& library : libraries_) {
      if (fs::path(library.path).filename() != interpreter.filename()) continue;
      words.insert(words.end(), {AT_BASE, library.bias});
    }
  }
  words.insert(words.end(), {AT_NULL, 0});
  return std::string(text_of(array_bytes(words)));
}

std::string ProcessLayout::library_list() const {
  std::string xml = R"(<library-list-svr4 version="1.0">)";
  for (const LoadedObject& library : libraries_) {
    // gdb needs the link map's address only to be unique.
    const uint64_t dynamic = segment_address(library, PT_DYNAMIC);
    xml += fmt::format(R"(<library name="{}" lm="{:#x}" l_addr="{:#x}" l_ld="{:#x}" lmid="0x0"/>)",
                       xml_attribute(library.path), dynamic, library.bias, dynamic);
  }
  return xml + "</library-list-svr4>";
}

std::string xml_attribute(std::string_view text) {
  std::string value;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&' || c == '"') {
      value += fmt::format("&#{};", static_cast<int>(c));
    } else {
      value += c >= ' ' && c <= '~' ? c : '?';
    }
  }
  return value;
}

}  // namespace reprise
