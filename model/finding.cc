#include "model/finding.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/hash.h"
#include "model/codec.h"
#include "model/finding.pb.h"

namespace reprise {
namespace {

constexpr FileFormat kRecordFormat{"RPRSFIND", 1, "a finding's record"};

struct Envelope {
  char magic[8];
  uint64_t version;
  uint64_t size;
  uint64_t checksum;
};

}  // namespace

Bytes FileFormat::seal(ByteView contents) const {
  Envelope envelope{{}, version, contents.size(), hash64(contents)};
  magic.copy(envelope.magic, sizeof envelope.magic);
  Bytes bytes(sizeof envelope + contents.size());
  store(bytes.data(), envelope);
  std::copy(contents.begin(), contents.end(), bytes.begin() + sizeof envelope);
  return bytes;
}

ByteView FileFormat::open(ByteView bytes, const std::string& file) const {
  if (!text_of(bytes).starts_with(magic)) {
    throw UsageError(fmt::format("{}: not {}", file, description));
  }
  const std::string truncated = file + ": truncated; copy it again";
  if (bytes.size() < sizeof(Envelope)) throw UsageError(truncated);
  const auto envelope = load<Envelope>(bytes.data());
  if (envelope.version > version) {
    throw UsageError(fmt::format("{}: format version {} is newer than {}; upgrade Reprise", file,
                                 envelope.version, version));
  }
  const ByteView contents = bytes.subspan(sizeof envelope);
  if (contents.size() < envelope.size) throw UsageError(truncated);
  if (contents.size() > envelope.size || hash64(contents) != envelope.checksum) {
    throw UsageError(file + ": corrupt (its checksum does not match); copy it again");
  }
  return contents;
}

Bytes serialize_finding(const Finding& finding) {
  proto::Finding message;
  encode(finding.testcase, *message.mutable_testcase());
  proto::Outcome& run = *message.mutable_run();
  encode(finding.run, run);
  run.clear_dirty_pages();
  run.clear_ram_hash();
  run.clear_comparisons();
  run.clear_moments();
  message.set_snapshot_id(finding.snapshot_id);
  message.set_signature(finding.identity.signature);
  for (const std::string& place : finding.identity.loop) message.add_loop(place);
  return kRecordFormat.seal(bytes_of(message.SerializeAsString()));
}

Finding parse_finding(ByteView bytes, const std::string& file) {
  const ByteView contents = kRecordFormat.open(bytes, file);
  proto::Finding message;
  if (!message.ParseFromArray(contents.data(), static_cast<int>(contents.size()))) {
    throw UsageError(file + ": corrupt (it does not parse)");
  }
  try {
    return {decode(message.testcase()),
            decode(message.run()),
            message.snapshot_id(),
            {message.signature(), {message.loop().begin(), message.loop().end()}}};
  } catch (const UsageError& error) {
    throw UsageError(file + ": " + error.what());
  }
}

}  // namespace reprise
