#include "autoharness/tree.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"

namespace reprise::source {
namespace {

constexpr uintmax_t kLargestTextBytes = 32 << 20;
/// Links to folders can multiply a tree's size.
constexpr size_t kMostLinkedFiles = 100'000;

/// Mends modes, removes devices, pipes and sockets, and lists the symbolic links.
void open_up(const fs::path& folder, std::vector<fs::path>& links) {
  constexpr fs::perms kKept = fs::perms::all & ~(fs::perms::group_write | fs::perms::others_write);
  fs::permissions(folder, (fs::status(folder).permissions() & kKept) | fs::perms::owner_all);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::file_status status = entry.symlink_status();
    if (fs::is_symlink(status)) {
      links.push_back(entry.path());
    } else if (fs::is_directory(status)) {
      open_up(entry.path(), links);
    } else if (fs::is_regular_file(status)) {
      fs::permissions(entry.path(), (status.permissions() & kKept) | fs::perms::owner_read |
                                        fs::perms::owner_write);
    } else {
      fs::remove(entry.path());
    }
  }
}

bool is_below(const fs::path& path, const fs::path& folder) {
  return path.native().starts_with(folder.native() + "/");
}

}  // namespace

Words make_plain(const fs::path& root) {
  const fs::path top = fs::canonical(root);
  std::vector<fs::path> links;
  open_up(top, links);
  std::ranges::sort(links);

  // A link may lead through others, so all are resolved before any is removed.
  std::vector<fs::path> targets;
  targets.reserve(links.size());
  std::error_code dangling;
  for (const fs::path& link : links) targets.push_back(fs::canonical(link, dangling));
  for (const fs::path& link : links) fs::remove(link);

  Words removed;
  size_t linked = 0;
  for (const bool folders : {false, true}) {
    for (size_t i = 0; i < links.size(); ++i) {
      const bool is_inside = is_below(targets[i], top) && !is_below(links[i], targets[i]);
      if ((is_inside && fs::is_directory(targets[i])) != folders) continue;
      if (!is_inside || linked > kMostLinkedFiles) {
        removed.push_back(links[i].lexically_relative(top));
      } else if (!folders) {
        link_or_copy(targets[i], links[i]);
      } else {
        fs::create_directory(links[i]);
        for (const std::string& file : list_files(targets[i])) {
          link_or_copy(targets[i] / file, links[i] / file);
          ++linked;
        }
      }
    }
  }
  return removed;
}

void make_empty(const fs::path& folder) {
  if (fs::is_directory(fs::symlink_status(folder))) {
    std::vector<fs::path> links;
    open_up(folder, links);
  }
  fs::remove_all(folder);
  fs::create_directories(folder);
}

Words list_files(const fs::path& root) {
  Words files;
  if (!fs::is_directory(root)) return files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (fs::is_regular_file(entry.symlink_status())) {
      files.push_back(entry.path().lexically_relative(root));
    }
  }
  std::ranges::sort(files);
  return files;
}

void copy_plain_file(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  fs::copy_file(from, to, fs::copy_options::overwrite_existing);
}

std::string text_or_nothing(const fs::path& file) {
  std::error_code unreadable;
  if (fs::file_size(file, unreadable) > kLargestTextBytes) return "";
  return std::string(text_of(read_file(file)));
}

bool is_header(const fs::path& file) {
  return is_any_of(file.extension().native(), {".h", ".hh", ".hpp", ".hxx", ".h++"});
}

bool is_cxx_source(const fs::path& file) {
  return is_any_of(file.extension().native(), {".cc", ".cpp", ".cxx", ".c++", ".C"});
}

bool is_source(const fs::path& file) { return file.extension() == ".c" || is_cxx_source(file); }

bool names_test(std::string_view name) {
  return has_word(name, {"test", "tests", "testing", "unittest", "unittests", "testsuite",
                         "example", "examples", "bench", "benchmark", "benchmarks", "demo", "demos",
                         "fuzz", "fuzzer", "fuzzers", "fuzzing"});
}

bool is_test_path(const fs::path& file) {
  const std::string folder = file.parent_path();
  return names_test(folder) || has_word(folder, {"doc", "docs", "samples", "contrib"}) ||
         has_word(file.stem().native(), {"test", "tests", "unittest"});
}

bool is_vendored_path(const fs::path& file) {
  return has_word(file.parent_path().native(), {"third", "thirdparty", "rdparty", "vendor",
                                                "vendored", "external", "extern", "deps"});
}

bool defines_function(std::string_view text, std::string_view name) {
  constexpr std::string_view kBlanks = " \t\r\n";
  constexpr size_t kNowhere = std::string_view::npos;
  for (size_t at = text.find(name); at != kNowhere; at = text.find(name, at + 1)) {
    const auto before = static_cast<unsigned char>(at == 0 ? ' ' : text[at - 1]);
    const size_t open = text.find_first_not_of(kBlanks, at + name.size());
    if (std::isalnum(before) != 0 || before == '_' || open == kNowhere || text[open] != '(')
      continue;
    const size_t end = text.find_first_of("{;", open);
    if (end != kNowhere && text[end] == '{') return true;
  }
  return false;
}

}  // namespace reprise::source
