#pragma once

#include <map>
#include <set>

#include "base/rng.h"
#include "fuzzer/sequences/exchanges.h"

namespace reprise {

/// The requests that a service is known to understand, and how it has answered each.
///
/// A request has *forms*: as it was found, and with one of its ids replaced by a placeholder, which
/// the driver fills from an earlier reply. Forms that get refused are sent less often.
/// What was accepted after which requests is a rough model of the service's states.
class Repertoire {
 public:
  /// The last two conditional requests that were accepted, each plus one. 0 is none.
  using Context = std::pair<uint16_t, uint16_t>;

  /// Does nothing if it is known, or there are too many. A seed's requests weigh most, and so does
  /// the first with a new verb.
  void add(const Bytes& message, bool is_from_seed);
  bool empty() const { return requests_.empty(); }
  size_t size() const { return requests_.size(); }
  bool knows(const Bytes& message) const { return places_.contains(message); }

  /// Learns from a whole conversation, and returns the places of the replies that were of a new
  /// kind for their request. Unknown messages are ignored.
  std::vector<size_t> note_replies(const std::vector<Exchange>& exchanges);

  /// The requests that one run draws on, and where its conversation stands.
  struct Walk {
    std::vector<size_t> swarm;
    bool avoids_refusals = false;
    Context context{};
  };
  /// Leaves out each request with about the probability `absent`, but never all.
  Walk start_walk(double absent, Rng& rng) const;
  const Bytes& next(Walk& walk, Rng& rng) const;

 private:
  struct Tally {
    uint32_t sent = 0;
    uint32_t accepted = 0;

    void add(bool is_accepted) {
      ++sent;
      accepted += is_accepted;
    }
    /// Near `prior` while little is known.
    double rate(double prior) const { return (accepted + prior) / (sent + 1); }
  };
  struct Form {
    Bytes message;
    Tally tally;
  };
  struct Request {
    std::vector<Form> forms;
    bool is_major = false;
    std::set<std::string> reply_kinds;
    Tally tally;
    std::map<Context, Tally> after;  ///< Also by the last alone, with 0 before it.

    /// Whether the service's state decides if it is accepted.
    bool is_conditional() const { return tally.accepted != 0 && tally.accepted != tally.sent; }
    double rate_after(Context context) const;
  };

  static const Bytes& pick_form(const Request& request, Rng& rng);

  std::vector<Request> requests_;
  std::map<Bytes, std::pair<size_t, size_t>> places_;  ///< The request and the form.
  std::set<std::string> verbs_;
};

}  // namespace reprise
