#include "fuzzer/sequences/exchanges.h"

#include "fuzzer/sequences/transcript.h"
#include "fuzzer/sequences/words.h"

namespace reprise {

std::vector<Exchange> exchanges_of(const InputModel& model, ByteView input,
                                   const Outcome& outcome) {
  const auto messages_before = [&](size_t offset) {
    return model.messages(input.first(std::min(offset, input.size()))).size();
  };
  std::vector<Exchange> exchanges;
  for (Bytes& message : model.messages(input)) exchanges.push_back({std::move(message)});
  std::vector<Reply> replies = replies_in(outcome);
  if (replies.size() == exchanges.size()) {
    for (size_t i = 0; i < replies.size(); ++i) exchanges[i].reply = std::move(replies[i]);
  }
  if (outcome.verdict != Verdict::ok) {
    const size_t done = outcome.boundaries.empty() ? 0 : messages_before(outcome.boundaries.back());
    exchanges.resize(std::min(done, exchanges.size()));
  }
  const std::vector<uint32_t>& offsets = outcome.new_block_offsets;
  for (size_t i = 0, index = 0; i < std::min(offsets.size(), outcome.new_blocks.size()); ++i) {
    if (i == 0 || offsets[i] != offsets[i - 1]) index = messages_before(offsets[i]);
    if (index < exchanges.size()) exchanges[index].new_blocks.push_back(outcome.new_blocks[i]);
  }
  return exchanges;
}

std::string kind_of(const Reply& reply) { return reply.code + without_ids(reply.text, 5); }

Bytes join_within(const InputModel& model, std::vector<Bytes>& messages, size_t max_input_bytes) {
  Bytes input = model.join(messages);
  while (input.size() > max_input_bytes && messages.size() > 1) {
    messages.resize(messages.size() * 3 / 4);
    input = model.join(messages);
  }
  return input;
}

}  // namespace reprise
