#pragma once

#include <unordered_map>
#include <utility>

#include "base/bytes.h"
#include "base/rng.h"
#include "protocols/models/script_grammar.h"

namespace reprise {

/// Steers the search of scripts past the causes of known findings.
///
/// A run ends at its first failure, so a shallow fault would hide all that comes after it in a
/// script. Each line, and each operation, is therefore left out of new scripts about as often as it
/// has been blamed when played; never always, since it may have a second fault. And a script that
/// failed is run again without the line.
class Detours {
 public:
  /// Every run counts, whatever became of it.
  void note_run(ByteView script);
  /// `line` is blamed for the failure of `script`.
  void note_failure(ByteView script, std::string_view line);

  /// May take lines out of `script`, but none of those that it starts with in common with `parent`.
  void steer(Bytes& script, ByteView parent, Rng& rng) const;

  std::vector<Bytes> take_retries() { return std::exchange(retries_, {}); }

 private:
  struct Tally {
    double played = 0;
    double blamed = 0;
  };

  double blamed_share(const std::string& key, double doubt) const;

  /// By operation, by operation with "&", and by each line that has been blamed. Never iterated.
  std::unordered_map<std::string, Tally> tallies_;
  std::vector<Bytes> retries_;
  bool has_failures_ = false;
};

}  // namespace reprise
