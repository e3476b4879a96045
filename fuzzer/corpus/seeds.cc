#include "fuzzer/corpus/seeds.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"

namespace reprise {
namespace {

/// Does not read the rest of a huge file.
Bytes read_start_of(const fs::path& file, size_t max_bytes) {
  std::error_code error;
  const uintmax_t size = fs::file_size(file, error);
  if (error || size <= max_bytes) return read_file(file);
  const Fd fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) throw UsageError(file.string() + ": " + std::strerror(errno));
  Bytes start(max_bytes);
  start.resize(read_fully(fd.get(), start, file.native()));
  return start;
}

std::vector<Bytes> import_seed_file(const fs::path& file, const InputModel& model) {
  const Bytes contents = read_file(file);
  try {
    return model.import_seed(contents);
  } catch (const UsageError& error) {
    log_warning("{}: {}; left out", file.string(), error.what());
    return {};
  }
}

}  // namespace

std::vector<fs::path> list_input_files(const fs::path& path) {
  try {
    if (!fs::exists(path)) throw UsageError(path.string() + ": no such file or folder");
    if (!fs::is_directory(path)) return {path};
    if (is_output_folder(path)) return list_input_files(path / "queue");
    std::vector<fs::path> files;
    for (auto item = fs::recursive_directory_iterator(path); item != fs::end(item); ++item) {
      std::error_code ignored;
      if (item->path().filename().native().starts_with('.')) {
        item.disable_recursion_pending();
      } else if (item->is_directory(ignored) && is_output_folder(item->path())) {
        // AFL++ keeps one for each instance.
        item.disable_recursion_pending();
        std::ranges::copy(list_input_files(item->path()), std::back_inserter(files));
      } else if (item->is_regular_file(ignored)) {
        files.push_back(item->path());
      }
    }
    std::ranges::sort(files);
    return files;
  } catch (const fs::filesystem_error& error) {
    throw UsageError(path.string() + ": " + error.code().message());
  }
}

std::vector<NamedTestcase> load_seeds(std::span<const fs::path> paths, size_t max_input_bytes,
                                      const InputModel* model) {
  std::vector<NamedTestcase> seeds;
  std::set<uint64_t> seen;
  for (const fs::path& path : paths) {
    for (const fs::path& file : list_input_files(path)) {
      std::vector<Bytes> inputs =
          model != nullptr ? import_seed_file(file, *model)
                           : std::vector<Bytes>{read_start_of(file, max_input_bytes + 1)};
      for (Bytes& input : inputs) {
        if (input.size() > max_input_bytes) {
          log_warning("{}: longer than the target's limit of {} bytes; {}", file.string(),
                      max_input_bytes, model != nullptr ? "left out" : "using its start");
          if (model != nullptr) continue;
          input.resize(max_input_bytes);
        }
        Testcase testcase = load_plan_of(file);
        testcase.input = std::move(input);
        if (!seen.insert(hash_testcase(testcase)).second) continue;
        seeds.push_back({file.filename(), std::move(testcase)});
      }
    }
  }
  return seeds;
}

}  // namespace reprise
