#pragma once

#include "fuzzer/feedback/domain.h"

namespace reprise {

/// An entry's place in the corpus.
using EntryId = uint32_t;
inline constexpr EntryId kNoEntry = UINT32_MAX;

/// A domain's place in the order of rank.
using DomainId = uint8_t;

/// Every feature of every domain that was reached so far: how many runs showed it, and which entry
/// stands for it.
///
/// The feature space is large and mostly unused, so its pages are made on first use.
class Coverage {
 public:
  struct Record {
    uint32_t runs = 0;
    EntryId owner = kNoEntry;
  };

  /// What one run's features amount to.
  struct Tally {
    std::optional<DomainId> new_in;  ///< The first domain with a feature that no run has shown.
    double reward = 0;
    size_t new_blocks = 0;  ///< Those that no other worker has reported.
    uint32_t owned_by_parent = 0;
  };

  explicit Coverage(Domains domains);

  /// Counts a run, which was derived from `parent`. One that the harness rejected shows nothing.
  Tally add_run(const Outcome& outcome, EntryId parent);

  /// The features of the last run that an entry can own. Each is a key for `at`.
  const std::vector<Feature>& latest() const { return latest_; }
  /// All such features, in the order found.
  const std::vector<Feature>& features() const { return features_; }

  Record& at(Feature key) {
    std::unique_ptr<Page>& page = pages_[key / kPageFeatures];
    if (!page) [[unlikely]]
      add_page(page);
    return (*page)[key % kPageFeatures];
  }

  size_t domain_count() const { return domains_.size(); }
  const Domain::Traits& traits(DomainId id) const { return domains_[id]->traits(); }
  /// How many features the domain of that name has shown.
  size_t count(std::string_view domain) const;

 private:
  static constexpr size_t kPageFeatures = 512;
  using Page = std::array<Record, kPageFeatures>;

  static void add_page(std::unique_ptr<Page>& page);

  Domains domains_;
  std::vector<size_t> counts_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<Feature> features_;
  std::vector<Feature> latest_;
};

}  // namespace reprise
