// Counts work, not time. benchmarks/large_corpus.py times the same with 100,000 files.

#include <atomic>
#include <fstream>

#include "fuzzer/corpus/distill.h"
#include "fuzzer/corpus/seeds.h"
#include "fuzzer/fuzzer.h"
#include "tests/guest_images/scratch_folder.h"

namespace {

std::atomic<uint64_t> allocated_bytes;

}  // namespace

void* operator new(size_t size) {
  allocated_bytes += size;
  void* block = std::malloc(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }

namespace reprise {
namespace {

/// Each input has a feature of its own, so every one is worth keeping.
class HashingExecutor : public Executor {
 public:
  std::vector<Outcome> run_some(std::span<const Testcase> testcases,
                                const RunOptions& /*options*/) override {
    std::vector<Outcome> outcomes;
    for (const Testcase& testcase : testcases) {
      const auto feature = static_cast<Feature>(8 + hash64(testcase.input) % (kFeatureCount - 8));
      outcomes.push_back({.busy_ns = 1000, .features = {0, feature}});
    }
    runs += testcases.size();
    return outcomes;
  }

  uint64_t runs = 0;
};

class LargeCorpus : public ScratchFolderTest {
 protected:
  using Work = std::map<std::string, uint64_t>;

  Work work_for(size_t files) {
    const fs::path seeds = at("seeds" + std::to_string(files));
    fs::create_directory(seeds);
    for (size_t i = 0; i < files; ++i) std::ofstream(seeds / std::to_string(i)) << i;
    const OutputFolder output(seeds.string() + ".out");
    HashingExecutor executor;
    const auto fuzz = [&](std::vector<NamedTestcase> first) {
      Fuzzer fuzzer({.seeds = std::move(first)}, {.runs = files}, output, nullptr);
      fuzzer.work(executor);
      EXPECT_EQ(fuzzer.statistics().entries, files);
    };
    Work work;
    const auto count = [&](const std::string& name, const std::function<void()>& job) {
      const Work before = totals(executor);
      job();
      for (const auto& [kind, total] : totals(executor))
        work[name + kind] = total - before.at(kind);
    };
    count("seeds", [&] { fuzz(load_seeds({&seeds, 1}, 64, nullptr)); });
    count("resume", [&] { fuzz({}); });
    count("corpus", [&] {
      const auto specimens = measure_specimens(load_seeds({&seeds, 1}, 64, nullptr), executor);
      EXPECT_GT(distill(specimens, {}).size(), files * 9 / 10);
    });
    return work;
  }

 private:
  static Work totals(const HashingExecutor& executor) {
    return {{": runs", executor.runs}, {": bytes allocated", allocated_bytes}};
  }
};

TEST_F(LargeCorpus, TenTimesTheFilesTakeTenTimesTheWork) {
  const Work least = work_for(100);
  const Work few = work_for(500);
  const Work many = work_for(4100);
  for (const auto& [name, fixed] : least) {
    // A vector that doubles may be caught at its best in one and at its worst in the other.
    EXPECT_LT(many.at(name) - fixed, 15 * (few.at(name) - fixed)) << name;
  }
}

}  // namespace
}  // namespace reprise
