#include "executor/errand.h"

#include "agents/abi/errand.h"
#include "model/codec.h"

namespace reprise {
namespace {

constexpr size_t kMostErrandOutputBytes = 16 << 20;

}  // namespace

void run_errand(Runner& runner, const proto::EngineRequest::Errand& errand,
                proto::ErrandResult& result) {
  const PhysicalAddress size_address = REPRISE_IN_SHARED(header) + REPRISE_ERRAND_OFFSET;
  const PhysicalAddress bytes_address = size_address + offsetof(reprise_errand_piece, bytes);
  GuestMemory& memory = runner.guest().memory();
  runner.begin(decode(errand.testcase()), {});
  runner.guest().write<uint64_t>(REPRISE_IN_CONTROL(errand_ns), errand.at_ns() + 1);

  ByteView order = bytes_of(errand.order());
  while (result.output().size() < kMostErrandOutputBytes) {
    const Stop stop = runner.run_to_end();
    // A deadlock may be just what the command is to look at.
    if (stop.is(REPRISE_STOP_LOCK_WAIT)) continue;
    if (!stop.is(REPRISE_STOP_ERRAND)) return;
    result.set_has_begun(true);
    const auto size = memory.read<uint32_t>(size_address);
    if (stop.report.code == REPRISE_ERRAND_FETCH) {
      const ByteView piece =
          order.first(std::min<size_t>(order.size(), REPRISE_ERRAND_PIECE_BYTES));
      order = order.subspan(piece.size());
      memory.write(bytes_address, piece);
      runner.guest().write<uint32_t>(size_address, piece.size());
    } else if (stop.report.code == REPRISE_ERRAND_PRINT) {
      result.mutable_output()->append(
          text_of(memory.view(bytes_address, std::min(size, REPRISE_ERRAND_PIECE_BYTES))));
    } else {
      result.set_has_ended(true);
      result.set_exit_code(size % 256);
      return;
    }
  }
}

}  // namespace reprise
