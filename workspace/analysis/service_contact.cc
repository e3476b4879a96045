#include "workspace/analysis/service_contact.h"

#include "base/log.h"
#include "base/text.h"
#include "model/records.h"
#include "protocols/input_spec.h"

namespace reprise {
namespace {

bool ran_service_code(const Outcome& outcome) {
  return !outcome.new_blocks.empty() ||
         std::ranges::any_of(outcome.features, [](Feature one) { return one < kFirstToldFeature; });
}

}  // namespace

ServiceContact::ServiceContact(const TargetSettings& target) {
  // The driver has seen at the start that a command runs, and takes its input.
  if (target.workload.kind != Workload::conversation) return;
  const InputSpec spec(target.workload.input_table);
  is_made_ = false;
  is_http_ = spec.protocol == Protocol::http;
  owes_replies_ = is_http_ || spec.protocol == Protocol::dns || spec.protocol == Protocol::smtp ||
                  spec.protocol == Protocol::jsonrpc;
}

void ServiceContact::note(const Outcome& outcome) {
  if (is_made_) return;
  for (const auto& [kind, connection, contents] : records_in(outcome)) {
    if (kind == REPRISE_RECORD_REPLY) note_reply(contents);
    has_hung_up_ |= kind == REPRISE_RECORD_LINK_EVENT && contents == "closed";
  }
  const bool is_silent_by_design = !owes_replies_ && !has_spoken_tls_ && ran_service_code(outcome);
  is_made_ |= is_silent_by_design || outcome.is_finding();
}

void ServiceContact::note_reply(std::string_view reply) {
  if (starts_with_any(reply, {"\\x15\\x03", "\\x16\\x03"})) {
    has_spoken_tls_ = true;
    return;
  }
  const std::string_view status = text_after(reply, " ").substr(0, 3);
  if (!is_http_ || (reply.starts_with("HTTP/") && !is_any_of(status, {"400", "401", "407"}))) {
    is_made_ = true;
  } else if (refusal_.empty() || status != "400") {
    refusal_ = reply;
  }
}

std::string ServiceContact::shortfall() const {
  if (has_spoken_tls_)
    return "the service answered only in TLS, so no request reached it; set tls = true under "
           "[input]";
  if (!refusal_.empty())
    return fmt::format("the service refused every request, as with '{}'", printable(refusal_));
  return has_hung_up_
             ? "the service hung up on every request without a reply; it may want TLS (tls = true)"
             : "the service never answered a request";
}

}  // namespace reprise
