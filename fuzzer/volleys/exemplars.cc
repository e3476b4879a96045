#include "fuzzer/volleys/exemplars.h"

#include <bit>

#include "base/hash.h"
#include "fuzzer/sequences/weighted_pick.h"

namespace reprise {
namespace {

constexpr size_t kMaxExemplars = 8192;
constexpr size_t kMaxExemplarBytes = 4096;
constexpr size_t kMessagesBefore = 6;
constexpr size_t kMessagesAfter = 2;

}  // namespace

void Exemplar::take(const Exchange& exchange) {
  message = exchange.message;
  if (!exchange.reply) return;
  reply_kind = kind_of(*exchange.reply);
  complaint = Complaint(message, *exchange.reply);
}

Exemplar Exemplars::cut_from(std::span<const Exchange> exchanges, size_t index) {
  Exemplar exemplar;
  exemplar.take(exchanges[index]);
  const size_t end = std::min(exchanges.size(), index + 1 + kMessagesAfter);
  for (size_t i = index - std::min(index, kMessagesBefore); i < end; ++i) {
    if (i == index || exchanges[i].message.size() > kMaxExemplarBytes) continue;
    (i < index ? exemplar.before : exemplar.after).push_back(exchanges[i].message);
  }
  return exemplar;
}

size_t Exemplars::worth_of(size_t new_blocks) {
  const size_t size_class = std::bit_width(new_blocks);
  return 2 + size_class * size_class;
}

Exemplar* Exemplars::add(Exemplar exemplar) {
  if (exemplars_.size() == kMaxExemplars || exemplar.message.size() > kMaxExemplarBytes ||
      !known_.insert(hash64(exemplar.message)).second) {
    return nullptr;
  }
  return &exemplars_.emplace_back(std::move(exemplar));
}

Exemplar& Exemplars::select(Rng& rng) {
  return pick_weighted(rng, exemplars_, [](const Exemplar& one) {
    // Each edit of a long message is less likely to matter.
    const size_t wear = 16 + one.message.size() / 32 + one.spent_messages;
    const double odds = static_cast<double>(one.worth) / static_cast<double>(wear);
    return odds * odds * odds;
  });
}

const Bytes& Exemplars::pick_donor(Rng& rng) const {
  // The early ones are the seeds' own, and well formed.
  return exemplars_[rng.below(1 + rng.below(exemplars_.size()))].message;
}

}  // namespace reprise
