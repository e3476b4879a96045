#include "fuzzer/corpus/output_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "base/error.h"
#include "base/log.h"
#include "base/sync.h"
#include "base/unfinished.h"
#include "base/user_file.h"
#include "fuzzer/corpus/queue_writer.h"
#include "fuzzer/corpus/seeds.h"
#include "fuzzer/feedback/sketches.h"
#include "model/codec.h"

namespace reprise {
namespace {

/// A plan file is this, a version byte, and a proto::Testcase without the input.
constexpr std::string_view kPlanMagic = "reprise plan\n";
constexpr uint8_t kPlanVersion = 1;
constexpr size_t kMaxSetAside = 32;

/// Nothing if the file is damaged.
std::optional<Testcase> read_plan(const fs::path& file) {
  const Bytes contents = read_file(file);
  const std::string_view text = text_of(contents);
  const auto refuse = [&](std::string_view cause) {
    return UsageError(fmt::format("{}: {}", file.string(), cause));
  };
  if (!text.starts_with(kPlanMagic) || text.size() == kPlanMagic.size()) return std::nullopt;
  if (contents[kPlanMagic.size()] > kPlanVersion) {
    throw refuse("written by a newer version of Reprise; upgrade to use this folder");
  }
  const std::string_view body = text.substr(kPlanMagic.size() + 1);
  proto::Testcase message;
  if (body.empty() || !message.ParseFromArray(body.data(), body.size())) return std::nullopt;
  try {
    return decode(message);
  } catch (const UsageError& error) {
    throw refuse(error.what());
  }
}

std::string damaged_plan_text(const fs::path& file) {
  return file.string() + ": damaged, so its input runs without its schedule and faults";
}

QueueWriter::Files queue_files_of(const Testcase& testcase) {
  if (testcase.is_only_input()) return {testcase.input, {}};
  proto::Testcase message;
  encode(testcase, message);
  message.clear_input();
  const std::string header = std::string(kPlanMagic) + static_cast<char>(kPlanVersion);
  return {testcase.input, to_bytes(header + message.SerializeAsString())};
}

}  // namespace

OutputFolder::OutputFolder(fs::path path) : path_(std::move(path)) {
  try {
    make_folders(path_ / "queue");
  } catch (const HostError& error) {
    throw UsageError(
        fmt::format("{}: cannot be the output folder: {}", path_.string(), error.what()));
  }
  lock_ = Fd(::open((path_ / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (!lock_)
    throw UsageError(fmt::format("{}: cannot write: {}", path_.string(), std::strerror(errno)));
  if (::flock(lock_.get(), LOCK_EX | LOCK_NB) < 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + path_.string());
    throw UsageError(path_.string() +
                     ": in use by another reprise; stop it, or choose another folder");
  }
  for (const char* part :
       {"", "queue", "plans", "findings", "snapshots", "watchdog/queue", "watchdog/plans"}) {
    remove_abandoned_work(path_ / part);
    // A run that was killed may have named files that are not on the disk yet.
    if (fs::is_directory(path_ / part)) sync_path(path_ / part);
  }
  writer_ = std::make_unique<QueueWriter>(path_);
}

OutputFolder::~OutputFolder() = default;

std::vector<NamedTestcase> OutputFolder::load_queue() const {
  flush();
  if (fs::is_directory(path_ / "plans")) {
    for (const fs::path& file : list_input_files(path_ / "plans")) {
      if (!read_plan(file)) set_aside_damaged(path_, file, damaged_plan_text(file));
    }
  }
  std::vector<NamedTestcase> queue = read_queue(path_);
  for (const NamedTestcase& entry : queue) writer_->note_stored(entry.name);
  return queue;
}

std::vector<NamedTestcase> read_queue(const fs::path& folder) {
  std::vector<NamedTestcase> queue;
  for (const fs::path& file : list_input_files(folder / "queue")) {
    queue.push_back({file.lexically_relative(folder / "queue"), load_plan_of(file)});
    queue.back().testcase.input = read_start_of(file, REPRISE_MAX_INPUT_BYTES);
  }
  return queue;
}

void OutputFolder::save(const std::string& name, const Testcase& testcase) const {
  writer_->save(name, queue_files_of(testcase));
}

void OutputFolder::flush() const { writer_->flush(); }

size_t OutputFolder::stored_entries() const { return writer_->stored_count(); }

fs::path OutputFolder::set_aside(const Testcase& testcase) const {
  fs::path inputs = path_ / "watchdog" / "queue";
  if (!fs::exists(inputs) || list_input_files(inputs).size() < kMaxSetAside) {
    QueueWriter writer(inputs.parent_path());
    writer.save(hex64(hash_testcase(testcase)), queue_files_of(testcase));
    writer.flush();
  }
  return inputs;
}

Testcase load_plan_of(const fs::path& file) {
  const fs::path folder = fs::absolute(file).lexically_normal().parent_path();
  const fs::path plan = folder.parent_path() / "plans" / file.filename();
  if (folder.filename() != "queue" || !fs::exists(plan)) return {};
  const std::optional<Testcase> testcase = read_plan(plan);
  if (!testcase) log_warning("{}", printable(damaged_plan_text(plan)));
  return testcase.value_or(Testcase{});
}

bool is_output_folder(const fs::path& folder) {
  return fs::is_directory(folder / "queue") && fs::exists(folder / "fuzzer_stats");
}

uint64_t hash_testcase(const Testcase& testcase) {
  // A sum, because the order in which triggers are listed makes no difference to the run.
  uint64_t plan = testcase.entropy;
  const auto add = [&](Point at, uint64_t action, uint64_t value) {
    plan += hash_pair(hash_pair(at.site, at.hit), hash_pair(action, value));
  };
  for (const Switch& item : testcase.schedule.switches) {
    const uint64_t direction = uint64_t{item.task} << 48 | uint64_t{item.to} << 32 | item.option;
    add(item.at, REPRISE_SWITCH + direction, item.delay_us);
  }
  for (const Fault& fault : testcase.faults) add(fault.at, fault.kind, fault.value);
  for (const Priority& item : testcase.schedule.priorities) plan += hash_pair(item.tid, item.level);
  return hash64(testcase.input, plan);
}

}  // namespace reprise
