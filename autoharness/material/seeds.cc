#include "autoharness/material/seeds.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "autoharness/tree.h"
#include "autoharness/untracked.h"

namespace reprise::source {
namespace {

constexpr size_t kLargestSeedBytes = 64 << 10;
constexpr size_t kMostSeedFiles = 200;
constexpr size_t kMostSeedStrings = 64;
constexpr size_t kMostArchivedSeeds = 2000;
constexpr size_t kShortestSeedString = 6;

bool is_code_or_prose(const fs::path& file) {
  const Words words = name_words(file.filename().native());
  return is_source(file) || is_header(file) || file.filename().native().starts_with('.') ||
         (!words.empty() && is_any_of(words[0], {"makefile", "readme", "license", "copying"})) ||
         is_any_of(file.filename().native(), {"CMakeLists.txt", "meson.build", "BUILD"}) ||
         is_any_of(file.extension().native(),
                   {".am", ".in",  ".mk",      ".cmake", ".sh",      ".bat",     ".rb",
                    ".py", ".pl",  ".md",      ".dict",  ".options", ".o",       ".a",
                    ".so", ".sln", ".vcxproj", ".gyp",   ".zip",     ".expected"});
}

/// Zero for a file that is no test data.
int seed_merit(const fs::path& file, const std::string& names, const std::string& target) {
  const std::string folder = file.parent_path();
  const std::string extension = join(name_words(file.extension().native()), "");
  const bool is_in_corpus = has_word(folder, {"corpus", "corpora", "seed", "seeds", "inputs"});
  const bool is_data =
      is_test_path(file) || has_word(folder, {"data", "testdata", "fixtures", "resources"});
  // As "json" is for a library or a function with that in its name.
  const bool is_own_format = extension.size() > 2 && contains(names, extension);
  if (is_vendored_path(file) || (!is_in_corpus && !is_own_format && is_code_or_prose(file)) ||
      is_source(file) || is_header(file) || (!is_in_corpus && !is_data) ||
      (has_word(folder, {"doc", "docs"}) && !is_own_format)) {
    return 0;
  }
  return 1 + (is_in_corpus ? 2 : 0) + (is_own_format ? 2 : 0) + (contains(folder, target) ? 4 : 0);
}

/// The string literals of C text, with neighbours joined as the compiler joins them.
Words string_literals(std::string_view text) {
  Words literals;
  bool continues = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    size_t length = 0;
    if (rest.starts_with("//") || rest.starts_with("#include")) {
      length = rest.find('\n');
    } else if (rest.starts_with("/*")) {
      length = rest.find("*/");
    } else if (rest.starts_with("R\"(")) {
      length = rest.find(")\"");
      if (length != std::string_view::npos) literals.emplace_back(rest.substr(3, length++ - 3));
    } else if (rest[0] == '"' || rest[0] == '\'') {
      for (length = 1; length < rest.size() && rest[length] != rest[0] && rest[length] != '\n';) {
        length += rest[length] == '\\' ? 2 : 1;
      }
      if (rest[0] == '"' && !continues) literals.emplace_back();
      if (rest[0] == '"') literals.back() += unescaped(rest.substr(1, length - 1));
      continues = rest[0] == '"';
    } else if (!contains(" \t\r\n\\", rest.substr(0, 1))) {
      continues = false;
    }
    i += std::min(length, rest.size());
  }
  return literals;
}

/// More like a document than like a message or a test's name.
bool looks_like_input(const std::string& text) {
  const auto is_mark = [](char c) { return c < ' ' || contains("{}[]<>=:;\"/&", {&c, 1}); };
  return text.size() >= kShortestSeedString && text.size() <= kLargestSeedBytes &&
         std::ranges::count_if(text, is_mark) >= 3 && !contains(text, "%s") &&
         !contains(text, "%d");
}

}  // namespace

Words find_seeds(const fs::path& files, const std::string& repository, const std::string& target,
                 const std::string& function) {
  const std::string names = join(name_words(repository + " " + target), "");
  std::vector<std::tuple<int, uintmax_t, std::string>> candidates;
  Words strings;
  const UntrackedFiles untracked(files);
  for (const std::string& file : list_files(files)) {
    if (untracked.has(file)) continue;
    const uintmax_t size = fs::file_size(files / file);
    if (const int merit = seed_merit(file, names, target);
        merit > 0 && size > 0 && size <= kLargestSeedBytes) {
      candidates.emplace_back(-merit, size, file);
    } else if (is_source(file) && !function.empty() && contains(file, "test")) {
      const std::string text = text_or_nothing(files / file);
      if (contains(text, function)) append(strings, string_literals(text));
    }
  }
  std::ranges::sort(candidates);
  std::erase_if(strings, [](const std::string& text) { return !looks_like_input(text); });

  Words seeds;
  std::set<std::string> seen;
  const auto add = [&](const std::string& seed) {
    if (seen.insert(seed).second) seeds.push_back(seed);
  };
  for (const auto& [merit, size, file] : candidates) {
    if (seeds.size() < kMostSeedFiles) add(text_or_nothing(files / file));
  }
  // Spread over all the tests, not only the first.
  const size_t step = strings.size() / kMostSeedStrings + 1;
  for (size_t i = 0; i < strings.size(); i += step) add(strings[i]);
  untracked.remove_from(seeds);
  return seeds;
}

Words seeds_in_archive(const fs::path& archive_file) {
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip(reader.get());
  Words seeds;
  if (archive_read_open_filename(reader.get(), archive_file.c_str(), 1 << 16) != ARCHIVE_OK)
    return seeds;
  archive_entry* entry = nullptr;
  while (seeds.size() < kMostArchivedSeeds &&
         archive_read_next_header(reader.get(), &entry) == ARCHIVE_OK) {
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    std::string seed(kLargestSeedBytes + 1, '\0');
    const la_ssize_t size = archive_read_data(reader.get(), seed.data(), seed.size());
    if (size > 0 && static_cast<size_t>(size) <= kLargestSeedBytes)
      seeds.push_back(seed.substr(0, size));
  }
  return seeds;
}

}  // namespace reprise::source
