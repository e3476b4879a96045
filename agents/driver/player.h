#pragma once

#include <array>
#include <list>

#include "agents/driver/endpoint.h"
#include "agents/driver/observer.h"
#include "protocols/conversation.h"

namespace reprise {

/// Plays conversations to a service.
///
/// After a message it waits for the guest to go idle. Only if the reply is not there by then does
/// it let timers run, until data comes or `reply_ms` of virtual time has passed.
class Player {
 public:
  /// Waits for the service, warms it up, and opens the connection that every run starts with, so
  /// that no run pays for the accept, the greeting and the opening messages. Throws UsageError.
  explicit Player(const InputSpec& spec);

  /// Plays one input, then ends its connections.
  void run(std::string_view input);

 private:
  struct Connection {
    std::unique_ptr<Link> link;  ///< Null once the service has hung up.
    uint32_t number = 0;
    std::string request;  ///< What was sent since the last reply.
    std::string reply;
    bool awaited = false;
    bool is_unanswered = false;  ///< Nothing has come since a reply was given up on.
    /// Every HTTP request so far was whole and alone, so replies can be matched to requests.
    bool in_step = true;

    bool is_writable() const { return link && link->write_fd() >= 0; }
  };

  void play(const Conversation& conversation);
  /// Plays the step at `first` and those concurrent with it. Returns the next one's index.
  size_t play_group(const Conversation& conversation, size_t first);
  void play_step(const Step& step);
  /// Gives the message to a command as a file.
  void run_command(const Step& step);
  void finish();

  Connection* adopt(std::unique_ptr<Link> link, uint32_t number);
  /// The open connection with this number, or a new one; null if the service refuses.
  Connection* connect(uint32_t number);
  void transmit(Connection& connection, const std::string& message);
  void await_replies();
  /// Reads what has come, waiting up to `patience_ms` for it. False if nothing did.
  bool collect(uint64_t patience_ms);
  /// Reports the reply, if there is one.
  void conclude(Connection& connection, bool closed);
  /// Takes up to `wanted_ms` from what a run may spend waiting.
  int allowed_wait_ms(uint64_t wanted_ms);

  const InputSpec& spec_;
  Endpoint endpoint_;
  Observer observer_;
  Conversation opening_;
  std::list<Connection> connections_;
  std::array<Connection*, kConnections> numbered_{};
  Connection* spare_ = nullptr;  ///< Opened before the snapshot, and not used yet.
  bool accepted_at_snapshot_ = false;
  bool more_to_read_ = false;
  /// Half the default idle limit, so that the driver's patience is never taken for a hang.
  uint64_t wait_budget_ms_ = 1'800'000;
  std::vector<char> buffer_ = std::vector<char>(64 << 10);
};

}  // namespace reprise
