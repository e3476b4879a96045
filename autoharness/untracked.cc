#include "autoharness/untracked.h"

namespace reprise::source {
namespace {

constexpr std::string_view kNameEnd("\0", 1);

fs::path untracked_list_of(const fs::path& files) { return files.string() + ".untracked"; }

}  // namespace

void UntrackedFiles::record(const fs::path& files, const Words& names) {
  write_file(untracked_list_of(files), bytes_of(join(names, kNameEnd)));
}

UntrackedFiles::UntrackedFiles(fs::path files) : files_(std::move(files)) {
  if (!fs::exists(untracked_list_of(files_))) return;
  const Bytes list = read_file(untracked_list_of(files_));
  for (std::string& name : split(text_of(list), kNameEnd)) names_.insert(std::move(name));
}

void UntrackedFiles::remove_from(Words& seeds) const {
  for (const std::string& name : names_) {
    std::error_code absent;
    if (std::ranges::count(seeds, fs::file_size(files_ / name, absent), &std::string::size) == 0)
      continue;
    const Bytes contents = read_file(files_ / name);
    std::erase(seeds, text_of(contents));
  }
}

}  // namespace reprise::source
