#include "model/outcome.h"

namespace reprise {
namespace {

constexpr std::array<std::string_view, 6> kVerdictNames = {"ok",       "crash",  "hang",
                                                           "deadlock", "memory", "logic"};

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  return kVerdictNames.at(static_cast<size_t>(verdict));
}

void Outcome::add_blocks_of(const Outcome& other) {
  new_blocks.insert(new_blocks.end(), other.new_blocks.begin(), other.new_blocks.end());
  new_block_offsets.insert(new_block_offsets.end(), other.new_block_offsets.begin(),
                           other.new_block_offsets.end());
}

}  // namespace reprise
