#include "agents/driver/observer.h"

#include <algorithm>

#include "agents/driver/guest_calls.h"
#include "agents/driver/replies.h"
#include "base/hash.h"
#include "protocols/encoding.h"
#include "protocols/http_message.h"

namespace reprise {
namespace {

std::string excerpt(std::string_view message, Protocol protocol, size_t most_bytes = 80) {
  std::string text(message.substr(0, most_bytes + 1));
  if (protocol == Protocol::http) {
    const HttpMessage http(message);
    text.assign(trimmed(http.start_line)).append(" ").append(http.body.substr(0, most_bytes));
  }
  if (text.size() > most_bytes) text.replace(most_bytes, kNowhere, "...");
  return escaped(trimmed(text));
}

}  // namespace

void Observer::begin_run(bool needs_captures, Words known_faults) {
  known_faults_ = std::move(known_faults);
  in_run_ = true;
  capturing_ = needs_captures;
}

void Observer::sending(uint32_t connection, std::string_view message) {
  note(connection, '>', excerpt(message, spec_.protocol));
  concurrent_success_.clear();
  print_transcript();
}

void Observer::received(uint32_t connection, std::string_view request, std::string_view reply,
                        bool closed) {
  // The search learns from the words of a refusal.
  send_record(REPRISE_RECORD_REPLY, connection, excerpt(reply, spec_.protocol, 200));
  note(connection, '<', excerpt(reply, spec_.protocol));
  if (capturing_) captures_.learn(reply);
  if (!in_run_) return;

  const std::string code = reply_code(reply, spec_);
  count(code);
  // Pairs of codes trace the service's states. What follows a space is detail, and a code that
  // starts with ~ is only a hash: pairs of those would be too many.
  if (!code.starts_with('~')) {
    const std::string kind = code.substr(0, code.find(' '));
    count(previous_code_ + " then " + kind);
    previous_code_ = kind;
  }

  if (spec_.protocol != Protocol::http || request.empty()) return;
  if (code.starts_with('2')) count_success(request, code);
  const RestOracle::Judgement judgement = oracle_.judge(request, reply, closed);
  if (!judgement.feature.empty()) count(judgement.feature);
  if (judgement.fault.empty()) return;
  if (std::ranges::count(known_faults_, judgement.fault) != 0)
    return note(connection, ':', "known: " + escaped(judgement.fault));
  print_transcript();
  end_with(REPRISE_CALL_FAIL, judgement.fault);
}

/// Two requests that take effect side by side are where a search of schedules can find a race, and
/// the service's code runs no differently until it has.
void Observer::count_success(std::string_view request, std::string_view code) {
  const std::string success = std::string(take_until(request, " ")).append(code.substr(0, 3));
  if (!concurrent_success_.empty()) count(concurrent_success_ + " beside " + success);
  concurrent_success_ = success;
}

void Observer::happened(uint32_t connection, std::string_view event) {
  send_record(REPRISE_RECORD_LINK_EVENT, connection, event);
  note(connection, ':', event);
  if (in_run_) count(event);
}

void Observer::note(uint32_t connection, char direction, std::string_view text) {
  transcript_.append("[driver] ").append(std::to_string(connection));
  transcript_.append({direction, ' '}).append(text).append("\n");
}

void Observer::print_transcript() {
  if (!transcript_.empty() && write(STDERR_FILENO, transcript_.data(), transcript_.size()) >= 0) {
    transcript_.clear();
  }
}

void Observer::count(std::string_view feature) {
  uint64_t hash = 1;
  for (const uint8_t byte : feature) hash = mix64(hash + byte);
  // Once a run: hit counts would reward conversations for being long.
  if (std::find(counted_.begin(), counted_.end(), hash) != counted_.end()) return;
  counted_.push_back(hash);
  syscall(REPRISE_SYSCALL, REPRISE_CALL_FEATURE, hash, 0);
}

}  // namespace reprise
