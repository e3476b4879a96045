#include "executor/remote/packed_runs.h"

#include "agents/abi/burst.h"
#include "base/error.h"
#include "model/codec.h"

namespace reprise {
namespace {

struct PackedTestcase {
  uint32_t is_message = 0;
  uint32_t shared_prefix = 0;
  uint32_t input_bytes = 0;
};

struct PackedOutcome {
  uint16_t is_message = 0;
  uint16_t is_rejected = 0;
  uint32_t kept_blocks = 0;
  uint64_t digest = 0;
  uint64_t virtual_ns = 0;
  uint32_t dirty_pages = 0;
  uint32_t feature_bytes = 0;
};

ByteView take_packed(ByteView& rest, size_t size) {
  REPRISE_ASSERT(size <= rest.size());
  return std::exchange(rest, rest.subspan(size)).first(size);
}

template <typename Record>
Record take_packed(ByteView& rest) {
  return load<Record>(take_packed(rest, sizeof(Record)).data());
}

}  // namespace

void pack_testcases(std::span<const Testcase> testcases, proto::EngineRequest::Run& request) {
  std::string& packed = *request.mutable_packed();
  for (const Testcase& testcase : testcases) {
    const bool is_message = !testcase.is_only_input();
    if (is_message) encode(testcase, *request.add_testcases());
    const ByteView input = is_message ? ByteView() : testcase.input;
    const PackedTestcase record{is_message, testcase.shared_prefix,
                                static_cast<uint32_t>(input.size())};
    packed.append(text_of(object_bytes(record))).append(text_of(input));
  }
}

std::vector<Testcase> unpack_testcases(const proto::EngineRequest::Run& request) {
  std::vector<Testcase> testcases;
  testcases.reserve(REPRISE_BURST_RUNS);
  int messages = 0;
  for (ByteView rest = bytes_of(request.packed()); !rest.empty();) {
    const auto record = take_packed<PackedTestcase>(rest);
    Testcase& testcase = testcases.emplace_back();
    const ByteView input = take_packed(rest, record.input_bytes);
    testcase.input.assign(input.begin(), input.end());
    if (record.is_message != 0) testcase = decode(request.testcases(messages++));
    testcase.shared_prefix = record.shared_prefix;
  }
  return testcases;
}

void pack_outcomes(std::span<const Outcome> outcomes, proto::EngineReply& reply) {
  std::string& packed = *reply.mutable_packed_outcomes();
  for (const Outcome& outcome : outcomes) {
    const bool is_message = outcome.shortcut != Shortcut::burst;
    if (is_message) encode(outcome, *reply.add_outcomes());
    const ByteView features = is_message ? ByteView() : array_bytes(outcome.features);
    const PackedOutcome record{is_message,
                               outcome.is_rejected,
                               outcome.kept_blocks,
                               outcome.digest,
                               outcome.virtual_ns,
                               outcome.dirty_pages,
                               static_cast<uint32_t>(features.size())};
    packed.append(text_of(object_bytes(record))).append(text_of(features));
  }
}

std::vector<Outcome> unpack_outcomes(const proto::EngineReply& reply) {
  std::vector<Outcome> outcomes;
  outcomes.reserve(REPRISE_BURST_RUNS);
  int messages = 0;
  for (ByteView rest = bytes_of(reply.packed_outcomes()); !rest.empty();) {
    const auto record = take_packed<PackedOutcome>(rest);
    if (record.is_message != 0) {
      outcomes.push_back(decode(reply.outcomes(messages++)));
      continue;
    }
    outcomes.push_back({.digest = record.digest,
                        .virtual_ns = record.virtual_ns,
                        .busy_ns = record.virtual_ns,
                        .dirty_pages = record.dirty_pages,
                        .shortcut = Shortcut::burst,
                        .is_rejected = record.is_rejected != 0,
                        .kept_blocks = record.kept_blocks,
                        .features = array_from<Feature>(take_packed(rest, record.feature_bytes))});
  }
  return outcomes;
}

}  // namespace reprise
