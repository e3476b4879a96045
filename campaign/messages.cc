#include "campaign/messages.h"

#include <fmt/core.h>
#include <google/protobuf/util/json_util.h>
#include <sys/random.h>

#include <ctime>

#include "base/error.h"
#include "base/hash.h"
#include "campaign/calendar.h"
#include "model/pages/wording.h"

namespace reprise::campaign {
namespace {

const char* receiver_of(const Content& content) {
  switch (content.kind_case()) {
    case Content::kCheckOut:
      return "repository";
    case Content::kAnalyse:
      return "analysis";
    case Content::kGenerate:
      return "harness";
    case Content::kBuild:
      return "build";
    case Content::kPrepare:
    case Content::kAllot:
      return "strategy";
    case Content::kFuzz:
      return "execution";
    case Content::kTriage:
      return "results";
    case Content::kReport:
      return "reporting";
    default:
      return "orchestrator";
  }
}

}  // namespace

std::string message_json(const google::protobuf::Message& message, bool with_defaults) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = with_defaults;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok())
    throw HostError(fmt::format("cannot write a {}: {}", message.GetTypeName(), status.ToString()));
  return json;
}

void read_message(const std::string& json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = google::protobuf::util::JsonStringToMessage(json, &message, options);
  if (!status.ok())
    throw UsageError(fmt::format("a damaged {}: {}", message.GetTypeName(), status.ToString()));
}

Envelope envelope_for(Content content, std::string_view sender, uint32_t run) {
  REPRISE_ASSERT(content.kind_case() != Content::KIND_NOT_SET);
  Envelope envelope;
  envelope.set_version(kMessageVersion);
  envelope.set_task_id(random_name());
  envelope.set_sender(std::string(sender));
  envelope.set_receiver(receiver_of(content));
  envelope.set_type(Content::descriptor()->FindFieldByNumber(content.kind_case())->name());
  envelope.set_timestamp(utc_time(std::time(nullptr)));
  envelope.set_run(run);
  *envelope.mutable_content() = std::move(content);
  return envelope;
}

std::string random_name() {
  uint64_t bits = 0;
  if (::getrandom(&bits, sizeof bits, 0) != sizeof bits) throw_errno("getrandom");
  return hex64(bits);
}

}  // namespace reprise::campaign
