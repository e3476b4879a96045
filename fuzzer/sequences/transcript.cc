#include "fuzzer/sequences/transcript.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "model/records.h"

namespace reprise {
namespace {

/// How replies with no numeric status tend to say no.
constexpr std::string_view kRefusals[] = {"err",     "fail",    "bad",  "denied", "invalid",
                                          "unknown", "refused", "not ", "not_",   "no "};

Reply read_reply(std::string_view text) {
  if (text.starts_with("HTTP/")) take_until(text, " ");
  const std::string_view status = text.substr(0, text.find_first_of(" -"));
  if (status.size() == 3 && to_number(status)) {
    return {std::string(status), std::string(text), status[0] >= '4'};
  }
  const std::string start = lowered(text.substr(0, 24)) + " ";
  const auto says = [&](std::string_view word) { return contains(start, word); };
  return {"", std::string(text), std::ranges::any_of(kRefusals, says)};
}

}  // namespace

std::vector<Reply> replies_in(const Outcome& outcome) {
  std::vector<Reply> replies;
  std::map<uint16_t, size_t> last_sent;  // By connection.
  for (const auto& [kind, connection, contents] : records_in(outcome)) {
    if (kind == REPRISE_RECORD_CONNECTED) last_sent.erase(connection);
    if (kind == REPRISE_RECORD_REPLY && last_sent.contains(connection))
      replies[last_sent[connection]] = read_reply(contents);
    if (kind != REPRISE_RECORD_SENT) continue;
    last_sent[connection] = replies.size();
    replies.emplace_back();
  }
  return replies;
}

}  // namespace reprise
