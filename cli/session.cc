#include "cli/session.h"

#include <mutex>

#include "base/log.h"
#include "cli/accel.h"
#include "cli/snapshot_cache.h"
#include "cli/watched_blocks.h"

namespace reprise {

/// The VM starts when it is first needed, so that bad files are reported without waiting for it.
struct Session::State {
  std::string accel_flag;
  std::optional<Accel> accel;
  std::vector<fs::path> seeds;
  std::vector<fs::path> dictionaries;
  std::optional<SnapshotFile> snapshot;
  std::unique_ptr<Engine> engine;
  bool loaded = false;
  std::once_flag ram_is_read;
  std::optional<SavedRam> ram;
  std::vector<CodeBlocks> watched_blocks;

  const SavedRam& shared_ram() {
    std::call_once(ram_is_read, [this] { ram = snapshot->read_ram(); });
    return *ram;
  }

  Engine& started_engine(uint64_t ram_bytes) {
    if (!accel) accel = choose_accel(accel_flag);
    if (!engine) engine = std::make_unique<Engine>(engine_host(*accel, ram_bytes));
    return *engine;
  }
};

Session::Session(const std::string& target, const std::string& accel)
    : state_(new State{.accel_flag = accel}) {
  const fs::path extension = fs::path(target).extension();
  if (looks_like_snapshot(target) || extension == ".snapshot" || extension == ".snap") {
    state_->snapshot.emplace(target);
  } else {
    const KernelPackage kernel = kernel_package();
    const GuestImage image = build_image(target, kernel);
    state_->seeds = image.seeds;
    state_->dictionaries = image.dictionaries;
    state_->snapshot = cached_snapshot(image, kernel, [&]() -> Engine& {
      return state_->started_engine(image.settings.memory_mib * kMib);
    });
  }
  if (!state_->accel) state_->accel = choose_accel(accel);
}

Session::~Session() = default;

const TargetSettings& Session::settings() const { return state_->snapshot->header().settings; }

const fs::path& Session::snapshot_file() const { return state_->snapshot->path(); }

const std::string& Session::snapshot_id() const { return state_->snapshot->id(); }

fs::path Session::sysroot() const { return cached_sysroot(*state_->snapshot); }

const std::vector<fs::path>& Session::seeds() const { return state_->seeds; }

const std::vector<fs::path>& Session::dictionaries() const { return state_->dictionaries; }

Engine& Session::engine() {
  Engine& engine = state_->started_engine(state_->snapshot->header().ram.ram_bytes);
  if (!state_->loaded) {
    engine.load(state_->snapshot->header(), state_->shared_ram());
    state_->loaded = true;
    log_debug("the snapshot is loaded");
  }
  return engine;
}

const std::vector<CodeBlocks>& Session::watch_blocks() {
  state_->watched_blocks = blocks_to_watch(settings(), sysroot(), engine().loaded_code());
  if (state_->watched_blocks.empty()) return state_->watched_blocks;
  size_t count = 0;
  for (const CodeBlocks& file : state_->watched_blocks) count += file.offsets.size();
  log_info("watching {} blocks in {} uninstrumented files", count, state_->watched_blocks.size());
  engine().watch_blocks(state_->watched_blocks);
  return state_->watched_blocks;
}

Executor& Session::executor() { return engine(); }

std::unique_ptr<Debuggee> Session::debug(const Testcase& testcase) {
  return engine().debug(testcase);
}

std::unique_ptr<Executor> Session::new_worker() const {
  const Snapshot& snapshot = state_->snapshot->header();
  auto worker = std::make_unique<Engine>(engine_host(*state_->accel, snapshot.ram.ram_bytes));
  worker->load(snapshot, state_->shared_ram());
  worker->watch_blocks(state_->watched_blocks);
  return worker;
}

}  // namespace reprise
