#include "guest_images/debian/deb_file.h"

#include <algorithm>

namespace reprise {

std::vector<fs::path> deb_files_in(const fs::path& folder) {
  std::vector<fs::path> files(fs::directory_iterator(folder), {});
  std::erase_if(files, [](const fs::path& file) { return file.extension() != ".deb"; });
  std::ranges::sort(files);
  return files;
}

void visit_deb(const fs::path& deb, const std::string& part, const EntryVisitor& visit) {
  visit_archive(deb, [&](const std::string& member, const FileEntry& entry) {
    if (member.starts_with("/" + part + ".tar")) visit_archive(entry.contents, deb, visit);
  });
}

}  // namespace reprise
