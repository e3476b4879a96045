#include "executor/reset_cost.h"

#include <chrono>
#include <functional>

#include "base/error.h"
#include "hypervisor/boot/bare_guest.h"
#include "hypervisor/kvm/dirty_bitmap.h"
#include "hypervisor/kvm/self_test.h"
#include "snapshot/resetter.h"
#include "snapshot/saved_ram.h"

namespace reprise {
namespace {

using BenchClock = std::chrono::steady_clock;

struct Tally {
  std::chrono::duration<double, std::micro> time{};
  uint64_t rounds = 0;

  void add(const std::function<void()>& round, double seconds) {
    const auto start = BenchClock::now();
    const auto end = start + std::chrono::duration<double>(seconds);
    auto now = start;
    for (; now < end; now = BenchClock::now(), ++rounds) round();
    time += now - start;
  }
  double mean_us() const { return time.count() / static_cast<double>(rounds); }
};

void run_to_halt(Vcpu& vcpu) {
  Exit exit = Exit::signal;
  while (exit == Exit::signal) exit = vcpu.run();
  if (exit != Exit::halt) throw HostError("the benchmark's guest did not halt");
}

}  // namespace

ResetCost measure_reset_cost(uint32_t dirty_pages, uint64_t ram_bytes, double seconds) {
  GuestMemory bare_memory(ram_bytes);
  const Vm bare_vm(bare_memory);
  Vcpu bare_vcpu(bare_vm, standard_cpu_profile());
  bare_vcpu.start_at(load_page_toucher(bare_memory, dirty_pages));
  run_to_halt(bare_vcpu);

  SavedRam saved(ram_bytes);
  for (const PageNumber page : bare_memory.touched_pages()) {
    saved.put({&page, 1}, {bare_memory.page(page), kPageBytes});
  }
  GuestMemory memory(ram_bytes, saved.file());
  const Vm vm(memory);
  Vcpu vcpu(vm, standard_cpu_profile());
  if (kvm_halts_in_haste()) vcpu.follow_halts_with(kBarePortWrite.value);
  Resetter resetter(vm, vcpu, memory, bare_vcpu.save());

  const PageNumber first = kTouchedPages.value / kPageBytes;
  const auto floor_round = [&] {
    run_to_halt(bare_vcpu);
    for (PageNumber page = first; page < first + dirty_pages; ++page) {
      bare_memory.write_page(page, memory.saved_page(page));
    }
  };
  const auto reset_round = [&] {
    run_to_halt(vcpu);
    resetter.reset(CpuChanges::registers);
  };
  floor_round();
  for (int i = 0; i < 3; ++i) reset_round();  // Until the hot set has settled.
  // In turns, so that both meet the same load on the host.
  constexpr int kTurns = 5;
  Tally floor;
  Tally reset;
  for (int turn = 0; turn < kTurns; ++turn) {
    floor.add(floor_round, seconds / kTurns / 2);
    reset.add(reset_round, seconds / kTurns / 2);
  }
  DirtyBitmap bitmap(ram_bytes);
  Tally reading;
  reading.add([&] { REPRISE_ASSERT(!bitmap.any_dirty()); }, seconds / kTurns / 2);
  return {floor.mean_us(), reset.mean_us(), reading.mean_us()};
}

}  // namespace reprise
