#pragma once

#include <memory>

#include "model/outcome.h"

namespace reprise {

/// One kind of feedback: it turns an outcome into features, and says what a new one is worth.
///
/// To add one, derive from this in a file in domains/, and add a line to domains/registry.cc.
class Domain {
 public:
  static constexpr Feature kFeatures = 1 << 23;

  struct Traits {
    std::string_view name;
    double reward = 0;  ///< What a new feature earns the stage and the edits that led to it.
    /// A new feature is real progress. Its entry is saved at once, and studied.
    bool is_progress = false;
    /// No later run shows the feature again, so its entry can be neither trimmed nor replaced.
    bool shows_once = false;
    bool is_gradual = false;  ///< A small change is the likeliest to bring the next feature.
    /// The corpus has room for `free_entries`, and beyond them for this share of its size.
    double corpus_share = 1;
    size_t free_entries = 0;
    /// The most of all selections that its entries get, beside those of other kinds of progress.
    double selection_share = 1;
  };

  explicit Domain(Traits traits) : traits_(traits) {}
  virtual ~Domain() = default;

  const Traits& traits() const { return traits_; }

  /// Appends the features that the run shows. They count modulo kFeatures. A failed run is shown
  /// only to a domain with `shows_once`.
  virtual void extract(const Outcome& outcome, std::vector<Feature>& features) = 0;

 private:
  Traits traits_;
};

using Domains = std::vector<std::unique_ptr<Domain>>;

/// What decides which domains a campaign has.
struct FeedbackOptions {
  bool counts_hits = true;
  /// The code under test is a service, so what the guest tells are its replies and not its states.
  bool hears_replies = false;
  bool value_profile = false;
};

/// In order of rank: an entry belongs to the first in which it was new.
Domains make_domains(const FeedbackOptions& options);

}  // namespace reprise
