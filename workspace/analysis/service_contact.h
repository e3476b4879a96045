#pragma once

#include "model/outcome.h"
#include "model/target_settings.h"

namespace reprise {

/// Tells from runs whether any input got through to the service that an [input] table names. It
/// goes by the driver's transcript, and by the service's coverage where no reply is owed.
class ServiceContact {
 public:
  explicit ServiceContact(const TargetSettings& target);

  void note(const Outcome& outcome);

  /// Always, for a harness.
  bool is_made() const { return is_made_; }
  /// Whether the transcript alone would have shown contact, with no coverage measured.
  bool owes_replies() const { return owes_replies_; }
  /// Whether the service did anything at all about an input, if only to turn it away.
  bool has_reacted() const {
    return is_made_ || ((has_hung_up_ || !refusal_.empty()) && !has_spoken_tls_);
  }
  /// For people: what came back instead.
  std::string shortfall() const;

 private:
  void note_reply(std::string_view reply);

  bool is_made_ = true;
  bool is_http_ = false;
  bool owes_replies_ = false;
  bool has_hung_up_ = false;
  bool has_spoken_tls_ = false;
  std::string refusal_;  ///< The start of a reply that shows no contact.
};

}  // namespace reprise
