#pragma once

#include "agents/driver/captures.h"
#include "agents/driver/rest_oracle.h"
#include "base/text.h"

namespace reprise {

/// Turns what the player sees into records, a transcript for people, coverage, captured values and
/// findings.
class Observer {
 public:
  explicit Observer(const InputSpec& spec) : spec_(spec), captures_(spec), oracle_(spec) {}

  /// Until this call, replies are neither coverage nor findings.
  void begin_run(bool needs_captures, Words known_faults);

  const Captures& captures() const { return captures_; }

  /// Prints the transcript so far, because the message may end the run.
  void sending(uint32_t connection, std::string_view message);
  /// `request` is empty unless `reply` is known to answer it. Does not return from a finding.
  void received(uint32_t connection, std::string_view request, std::string_view reply, bool closed);
  /// Something other than a reply: "closed", "no reply".
  void happened(uint32_t connection, std::string_view event);
  void print_transcript();

 private:
  void note(uint32_t connection, char direction, std::string_view text);
  void count(std::string_view feature);
  void count_success(std::string_view request, std::string_view code);

  const InputSpec& spec_;
  Captures captures_;
  RestOracle oracle_;
  bool in_run_ = false;
  bool capturing_ = true;
  Words known_faults_;
  std::string transcript_;
  std::string previous_code_;
  std::string concurrent_success_;  ///< The last one since anything was sent.
  std::vector<uint64_t> counted_;
};

}  // namespace reprise
