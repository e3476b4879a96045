#include "cli/watched_blocks.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/hash.h"
#include "base/resources.h"
#include "binary/blocks.h"

namespace reprise {
namespace {

/// Raised when find_blocks changes its answers.
constexpr uint64_t kBlockListRevision = 1;

/// New paths through these say little about the target, and would fill the corpus.
bool is_runtime_library(const fs::path& path) {
  constexpr std::string_view kPrefixes[] = {
      "ld-linux", "libc.so", "libm.so", "libstdc++.so", "libgcc_s.so", "libasan.so", "libubsan.so"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) {
    return path.filename().native().starts_with(prefix);
  });
}

/// The program that [input] starts in each run, and its libraries, which no process has mapped yet.
void add_command_files(const TargetSettings& target, const fs::path& sysroot,
                       std::set<std::string>& paths) {
  const auto spec = nlohmann::json::parse(target.input_spec, nullptr, false);
  if (!spec.contains("command") || spec["command"].empty() || !spec["command"][0].is_string())
    return;
  std::vector<std::string> wanted = {fs::path(spec["command"][0].get<std::string>()).filename()};
  std::multimap<std::string, fs::path> by_name;
  for (const auto& entry : fs::recursive_directory_iterator(sysroot)) {
    if (entry.is_regular_file()) by_name.emplace(entry.path().filename(), entry.path());
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    // A library's file name is its soname, often with more numbers after it.
    for (auto file = by_name.lower_bound(wanted[i]);
         file != by_name.end() && (file->first + ".").starts_with(wanted[i] + "."); ++file) {
      paths.insert("/" + file->second.lexically_relative(sysroot).string());
      const Bytes contents = read_file(file->second);
      for (const std::string& needed : ElfFile(contents, file->second).linkage().needed) {
        if (std::ranges::count(wanted, needed) == 0) wanted.push_back(needed);
      }
    }
  }
}

/// A module's file may have dashes where the kernel has underscores.
fs::path module_file(const fs::path& sysroot, const std::string& name) {
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(sysroot / "reprise/modules", absent)) {
    std::string stem = entry.path().stem();
    std::ranges::replace(stem, '-', '_');
    if (stem == name) return entry.path();
  }
  return {};
}

std::vector<uint32_t> cached_blocks(const ElfFile& file, ByteView contents) {
  const fs::path path =
      cache_folder() / "blocks" / ContentKey().add(kBlockListRevision).add(contents).hex();
  if (!fs::exists(path)) write_file(path, array_bytes(find_blocks(file)));
  return array_from<uint32_t>(read_file(path));
}

}  // namespace

std::vector<CodeBlocks> blocks_to_watch(const TargetSettings& target, const fs::path& sysroot,
                                        const std::vector<std::string>& loaded) {
  std::set<std::string> names(loaded.begin(), loaded.end());
  add_command_files(target, sysroot, names);
  std::vector<CodeBlocks> watched;
  for (const std::string& name : names) {
    const bool is_module = !name.starts_with('/');
    const fs::path path = is_module ? module_file(sysroot, name)
                                    : sysroot / fs::path(name).lexically_normal().relative_path();
    if (name.starts_with("/reprise/") || is_runtime_library(name) || !fs::is_regular_file(path))
      continue;
    const Bytes contents = read_file(path);
    const ElfFile file(contents, name);
    if (file.section(".reprise")) continue;
    CodeBlocks blocks{name, is_module ? find_module_blocks(file) : cached_blocks(file, contents)};
    if (blocks.offsets.empty()) continue;
    const ByteView code = is_module ? file.section(".text")->contents : ByteView(contents);
    std::erase_if(blocks.offsets, [&](uint32_t offset) { return offset >= code.size(); });
    for (const uint32_t offset : blocks.offsets)
      blocks.first_bytes += static_cast<char>(code[offset]);
    watched.push_back(std::move(blocks));
  }
  return watched;
}

}  // namespace reprise
