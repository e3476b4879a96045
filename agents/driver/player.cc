#include "agents/driver/player.h"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "agents/driver/guest_calls.h"
#include "agents/driver/input_steps.h"
#include "agents/driver/replies.h"
#include "base/error.h"
#include "protocols/encoding.h"
#include "protocols/http_message.h"

namespace reprise {
namespace {

/// Longer than a target's usual timeout, so that a service which spins is judged a hang.
constexpr uint64_t kBusyLimitMs = 10'000;
/// A service may pause while it dies: Go sleeps a millisecond at a time before it prints a panic.
constexpr uint64_t kLastQuietMs = 5;
constexpr uint64_t kLastLimitMs = 20;
/// Ends the wait for a reply that never stops.
constexpr int kMaxReadsPerReply = 64;

std::string_view content_of(std::string_view reply, const InputSpec& spec) {
  return take_prefixed(reply, spec.prefix);
}

bool is_one_request(std::string_view text) {
  const HttpMessage request(text);
  return request.complete && request.head.size() + request.body.size() == text.size();
}

bool announces_close(std::string_view reply) {
  const HttpMessage response(final_response(reply));
  return lowered(response.header("connection")) == "close";
}

}  // namespace

Player::Player(const InputSpec& spec) : spec_(spec), endpoint_(spec), observer_(spec) {
  for (const Json& file : spec.table["opening"]) {
    for (Step& step : parse_conversation(unescaped(file.text), spec)) {
      if (step.has_message()) opening_.push_back(std::move(step));
    }
  }
  for (const Json& file : spec.table["warm_up"])
    play(parse_conversation(unescaped(file.text), spec));
  if (spec.takes_whole_input() && spec.transport == Transport::standard_input && !spec.greeting &&
      opening_.empty()) {
    endpoint_.command()->start_and_hold();
  } else if (spec.transport != Transport::file) {
    spare_ = connect(0);
  }
  numbered_ = {};
  if (!wait_until_idle(spec.quiet_ms, kBusyLimitMs)) {
    throw UsageError("the guest never goes idle: a service spins, or wakes within quiet_ms");
  }
  collect(0);
  if (spare_) conclude(*spare_, false);
  accepted_at_snapshot_ = endpoint_.accepts_clients();
  observer_.print_transcript();
  if (spec.transport == Transport::standard_input && !endpoint_.command()->is_held() &&
      !(spare_ && spare_->link)) {
    throw UsageError(std::string(kCommandIgnoresInput));
  }
}

void Player::run(std::string_view input) {
  const auto has_placeholder = [](const Step& step) { return contains(step.message, "{{"); };
  InputSteps steps(input, spec_);
  const bool captures = std::ranges::any_of(steps.all(), has_placeholder) ||
                        std::ranges::any_of(opening_, has_placeholder);
  observer_.begin_run(captures, known_faults_in(input));
  const Command* command = endpoint_.command();
  const bool is_held = command != nullptr && command->is_held();
  if (input.empty() && (is_held || spec_.transport == Transport::file)) {
    run_command({});
    await_replies();
  } else if (is_held && steps.all().size() == 1 && steps.all()[0].verb == Step::Verb::send) {
    run_command(steps.all()[0]);
    await_replies();
  } else {
    for (size_t next = 0; next < steps.all().size(); next = play_group(steps.all(), next)) {
      if (steps.pass_boundary(next) && !captures &&
          std::ranges::any_of(steps.all(), has_placeholder)) {
        restart_run();
      }
    }
  }
  finish();
  wait_until_idle(kLastQuietMs, kLastLimitMs);
  // A request may rightly go unanswered, but not so that nobody else is served either.
  const auto is_stuck = [](const Connection& one) { return one.link && one.is_unanswered; };
  if (accepted_at_snapshot_ && std::ranges::any_of(connections_, is_stuck))
    endpoint_.wait_until_served();
}

void Player::play(const Conversation& conversation) {
  for (size_t next = 0; next < conversation.size();) next = play_group(conversation, next);
  finish();
}

size_t Player::play_group(const Conversation& conversation, size_t first) {
  size_t end = first + 1;
  while (end < conversation.size() && conversation[end - 1].verb == Step::Verb::push) ++end;
  // Opening a connection may wait for the service, which would undo the concurrency.
  if (conversation[first].verb == Step::Verb::push && spec_.transport != Transport::file) {
    for (size_t i = first; i < end && conversation[i].has_message(); ++i) {
      connect(conversation[i].number);
    }
  }
  for (size_t i = first; i < end; ++i) play_step(conversation[i]);
  return end;
}

void Player::play_step(const Step& step) {
  if (step.verb == Step::Verb::sleep) {
    poll(nullptr, 0, allowed_wait_ms(step.number));
  } else if (step.verb == Step::Verb::close) {
    Connection* connection = numbered_[step.number];
    if (connection && connection->is_writable()) connection->link->end_writing();
  } else if (spec_.transport == Transport::file) {
    run_command(step);
  } else {
    Connection* connection = connect(step.number);
    send_record(REPRISE_RECORD_SENT, step.number);
    if (connection) {
      transmit(*connection, step.message);
      connection->awaited = step.verb != Step::Verb::part;
    }
  }
  if (step.verb != Step::Verb::push) await_replies();
}

void Player::run_command(const Step& step) {
  const std::string contents = observer_.captures().fill(step.message);
  send_record(REPRISE_RECORD_SENT, step.number);
  observer_.sending(step.number, contents);
  Command& command = *endpoint_.command();
  Connection* connection = adopt(
      command.is_held() ? command.release(contents) : command.start_on_file(contents, step.number),
      step.number);
  if (connection) connection->awaited = true;
}

void Player::finish() {
  const auto is_awaited = [](const Connection& connection) { return connection.awaited; };
  if (std::any_of(connections_.begin(), connections_.end(), is_awaited)) await_replies();
  bool any_ended = false;
  for (Connection* connection : std::exchange(numbered_, {})) {
    if (!connection || !connection->is_writable() || spec_.transport == Transport::udp) continue;
    connection->link->end_writing();
    connection->awaited = spec_.transport == Transport::standard_input;
    any_ended = true;
  }
  observer_.print_transcript();
  if (any_ended) await_replies();
  observer_.print_transcript();
}

Player::Connection* Player::adopt(std::unique_ptr<Link> link, uint32_t number) {
  if (!link) observer_.happened(number, "refused");
  return numbered_[number] = link ? &connections_.emplace_back(std::move(link), number) : nullptr;
}

Player::Connection* Player::connect(uint32_t number) {
  Connection*& connection = numbered_[number];
  if (!connection && spare_) {
    connection = std::exchange(spare_, nullptr);
    connection->number = number;
  }
  if (connection && connection->is_writable()) return connection;

  std::unique_ptr<Link> link = endpoint_.take_first_link();
  if (!adopt(link ? std::move(link) : endpoint_.open(), number)) return nullptr;
  send_record(REPRISE_RECORD_CONNECTED, number);
  if (spec_.greeting || endpoint_.speaks_tls()) {
    connection->awaited = spec_.greeting;
    await_replies();
  }
  for (const Step& step : opening_) {
    transmit(*connection, step.message);
    connection->awaited = step.verb == Step::Verb::send;
    await_replies();
  }
  return connection;
}

void Player::transmit(Connection& connection, const std::string& message) {
  const std::string filled = observer_.captures().fill(message);
  observer_.sending(connection.number, filled);
  if (spec_.protocol == Protocol::http) connection.request += filled;
  const std::string framed = with_prefix(filled, spec_.prefix);
  for (std::string_view rest = framed; connection.is_writable();) {
    pollfd room{.fd = connection.link->write_fd(), .events = POLLOUT};
    const ssize_t written = connection.link->send(rest);
    if (written < 0 && errno != EAGAIN) break;
    take(rest, std::max<ssize_t>(written, 0));
    if (rest.empty()) return;
    // The service may be waiting for room for its own output.
    collect(0);
    if (connection.is_writable() && poll(&room, 1, allowed_wait_ms(spec_.reply_ms)) != 1) break;
  }
  connection.in_step = false;
}

void Player::await_replies() {
  const auto is_owed = [&](const Connection& connection) {
    // Once its input has ended, a command's answer is its exit.
    const bool ends = spec_.table["command"] && !connection.is_writable();
    return connection.awaited && connection.link &&
           (ends ||
            !is_whole_reply(content_of(connection.reply, spec_), connection.request, spec_));
  };
  for (int reads = 0; reads < kMaxReadsPerReply; ++reads) {
    wait_until_idle(spec_.quiet_ms, kBusyLimitMs);
    collect(0);
    if (more_to_read_) continue;
    if (std::none_of(connections_.begin(), connections_.end(), is_owed)) break;
    observer_.print_transcript();
    if (collect(spec_.reply_ms)) continue;

    // An HTTP server that still waits would take the next request for the rest of this one.
    bool any_ended = false;
    for (Connection& connection : connections_) {
      if (spec_.protocol == Protocol::http && is_owed(connection) && connection.is_writable()) {
        connection.link->end_writing();
        any_ended = true;
      }
    }
    if (!any_ended) break;
  }
  for (Connection& connection : connections_) conclude(connection, false);
}

bool Player::collect(uint64_t patience_ms) {
  std::vector<pollfd> watched;
  for (const Connection& connection : connections_) {
    if (connection.link) watched.push_back({connection.link->read_fd(), POLLIN | POLLRDHUP});
  }
  more_to_read_ = false;
  if (poll(watched.data(), watched.size(), allowed_wait_ms(patience_ms)) <= 0) return false;
  auto state = watched.begin();
  for (Connection& connection : connections_) {
    const int events = connection.link ? state++->revents : 0;
    if (events == 0) continue;
    const Link::Arrival arrival = connection.link->receive(connection.reply, events, buffer_);
    if (arrival == Link::Arrival::more) {
      more_to_read_ = true;
    } else if (arrival == Link::Arrival::closed) {
      conclude(connection, true);
      observer_.happened(connection.number, connection.link->ending());
      connection.link.reset();
    }
  }
  return true;
}

void Player::conclude(Connection& connection, bool closed) {
  const bool was_awaited = std::exchange(connection.awaited, false);
  if (connection.reply.empty()) {
    connection.is_unanswered |= was_awaited;
    if (was_awaited && !closed) observer_.happened(connection.number, "no reply");
    return;
  }
  connection.is_unanswered = false;
  const std::string request = std::exchange(connection.request, {});
  const std::string reply = std::exchange(connection.reply, {});
  if (spec_.protocol == Protocol::http) {
    connection.in_step = connection.in_step && is_one_request(request);
    if (!closed && announces_close(reply)) connection.link->end_writing();
  }
  observer_.received(connection.number, connection.in_step ? request : std::string_view(),
                     content_of(reply, spec_), closed);
}

int Player::allowed_wait_ms(uint64_t wanted_ms) {
  const uint64_t allowed_ms = std::min(wanted_ms, wait_budget_ms_);
  wait_budget_ms_ -= allowed_ms;
  return static_cast<int>(allowed_ms);
}

}  // namespace reprise
