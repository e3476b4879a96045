#include "protocols/models/transcript.h"

#include <algorithm>

#include "base/text.h"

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

std::vector<Reply> replies_in_transcript(std::string_view output) {
  std::vector<Reply> replies;
  for (const std::string_view line : split_lines(output)) {
    // "[driver] 0> MESSAGE" or "[driver] 0< REPLY", perhaps after a service's unfinished line.
    const std::string_view entry = text_after(line, "[driver] ");
    if (entry.size() < 3) continue;
    if (entry[1] == '>') replies.emplace_back();
    if (entry[1] == '<' && !replies.empty()) replies.back() = read_reply(entry.substr(3));
  }
  return replies;
}

}  // namespace reprise
