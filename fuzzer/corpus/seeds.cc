#include "fuzzer/corpus/seeds.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/user_file.h"
#include "protocols/models/packet_capture.h"

namespace reprise {
namespace {

constexpr size_t kMaxInputFiles = 1'000'000;
constexpr uint64_t kMaxSeedGib = 4;
constexpr FileLimit kCaptureFileLimit{"a packet capture", kMaxCaptureMib};
constexpr size_t kMaxSeedWarnings = 10;

struct InputListing {
  std::vector<fs::path> files;
  std::vector<fs::path> skipped;  ///< Links to folders or to nothing, pipes, sockets and devices.
};

/// AFL++ keeps an output folder for each instance, so one may lie at any depth. Only links to those
/// are followed, and none inside a queue, so there can be no loop.
void list_folder(const fs::path& folder, bool in_queue, InputListing& listing) {
  const bool has_queue = !in_queue && is_output_folder(folder);
  const fs::path listed = has_queue ? folder / "queue" : folder;
  in_queue |= has_queue;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(listed), {});
  std::ranges::sort(entries, {}, [](const auto& entry) -> auto& { return entry.path().native(); });
  for (const fs::directory_entry& entry : entries) {
    std::error_code broken_link;
    if (entry.path().filename().native().starts_with('.')) continue;
    if (entry.is_regular_file(broken_link)) {
      listing.files.push_back(entry.path());
    } else if (entry.is_directory(broken_link) &&
               (!entry.is_symlink() || (!in_queue && is_output_folder(entry.path())))) {
      list_folder(entry.path(), in_queue, listing);
    } else {
      listing.skipped.push_back(entry.path());
    }
    if (listing.files.size() > kMaxInputFiles) {
      throw UsageError(fmt::format("{}: brings the inputs to more than {} files; name fewer",
                                   listed.native(), kMaxInputFiles));
    }
  }
}

InputListing list_inputs(const fs::path& path) {
  try {
    if (!fs::exists(path)) throw UsageError(path.string() + ": no such file or folder");
    if (!fs::is_directory(path)) return {{path}};
    InputListing listing;
    list_folder(path, false, listing);
    return listing;
  } catch (const fs::filesystem_error& error) {
    const fs::path& culprit = error.path1().empty() ? path : error.path1();
    throw UsageError(culprit.string() + ": " + error.code().message());
  }
}

class SeedLoader {
 public:
  SeedLoader(size_t max_input_bytes, const InputModel* model)
      : max_input_bytes_(max_input_bytes), model_(model) {}

  std::vector<NamedTestcase> load(std::span<const fs::path> paths, size_t* unusable) && {
    for (const fs::path& path : paths) {
      const InputListing listing = list_inputs(path);
      for (const fs::path& other : listing.skipped) {
        warn(other.string() + ": is no plain file or folder; left out");
      }
      for (const fs::path& file : listing.files) {
        for (Bytes& input : inputs_in(file)) add(file, std::move(input));
      }
    }
    if (warnings_ > kMaxSeedWarnings) {
      log_warning("{} more seeds were cut or left out", warnings_ - kMaxSeedWarnings);
    }
    if (unusable != nullptr) *unusable = unusable_;
    return std::move(seeds_);
  }

 private:
  void warn(const std::string& message) {
    if (++warnings_ <= kMaxSeedWarnings) log_warning("{}", printable(message));
  }

  /// One that is too long is cut short, but stays too long.
  std::vector<Bytes> inputs_in(const fs::path& file) {
    if (model_ == nullptr) return {read_start_of(file, max_input_bytes_ + 1)};
    Bytes contents = read_start_of(file, REPRISE_MAX_INPUT_BYTES + 1);
    if (contents.size() > REPRISE_MAX_INPUT_BYTES) {
      if (!is_packet_capture(text_of(contents))) return {contents};
      contents = read_user_file(file, kCaptureFileLimit);
    }
    try {
      return model_->import_seed(contents);
    } catch (const UsageError& error) {
      warn(fmt::format("{}: {}; left out", file.native(), error.what()));
      ++unusable_;
      return {};
    }
  }

  void add(const fs::path& file, Bytes input) {
    if (input.size() > max_input_bytes_) {
      warn(fmt::format("{}: longer than the target's limit of {} bytes; {}", file.native(),
                       max_input_bytes_, model_ != nullptr ? "left out" : "using its start"));
      unusable_ += model_ != nullptr;
      if (model_ != nullptr) return;
      input.resize(max_input_bytes_);
    }
    Testcase testcase = load_plan_of(file);
    testcase.input = std::move(input);
    if (!seen_.insert(hash_testcase(testcase)).second) return;
    total_bytes_ += testcase.input.size();
    if (total_bytes_ > kMaxSeedGib << 30) {
      throw UsageError(fmt::format("{}: brings the inputs to more than {} GiB; name fewer",
                                   file.native(), kMaxSeedGib));
    }
    seeds_.push_back({file.filename(), std::move(testcase)});
  }

  size_t max_input_bytes_;
  const InputModel* model_;
  std::vector<NamedTestcase> seeds_;
  std::set<uint64_t> seen_;
  uint64_t total_bytes_ = 0;
  size_t warnings_ = 0;
  size_t unusable_ = 0;
};

}  // namespace

std::vector<fs::path> list_input_files(const fs::path& path) { return list_inputs(path).files; }

std::vector<NamedTestcase> load_seeds(std::span<const fs::path> paths, size_t max_input_bytes,
                                      const InputModel* model, size_t* unusable) {
  return SeedLoader(max_input_bytes, model).load(paths, unusable);
}

}  // namespace reprise
