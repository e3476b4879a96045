#pragma once

#include <map>

#include "fuzzer/mutators/input_mutator.h"
#include "fuzzer/volleys/exemplars.h"

namespace reprise {

/// Fields to go through value by value.
///
/// Where one name in a field has reached new code, the names beside it in the program probably
/// will too: they are the other commands, or the rest of an enumeration. The same holds for the
/// numbers beside a number. A *vein* follows such a list in one direction for as long as it pays.
class Veins {
 public:
  using Id = uint64_t;

  struct Haul {
    Id vein;
    Exemplar* exemplar;
    std::vector<Bytes> variants;
  };

  /// Both outlive it.
  Veins(const InputModel& model, const InputMutator& inputs);

  /// Starts at each word of a seed's request that the program holds.
  void open_at_words(Exemplar& seed);
  /// Starts where `find` differs from the request that it is a variant of.
  void open_at_change(Exemplar& find, ByteView parent);

  /// Up to `count` variants from the vein that has paid best.
  std::optional<Haul> dig(size_t count);
  /// One of its variants reached new code.
  void reward(Id vein);

 private:
  struct Vein {
    Exemplar* exemplar;
    Extent field;
    const std::vector<Bytes>* values;
    size_t place;
    size_t step;      ///< 1 or -1.
    size_t patience;  ///< How many more values to try without a find.
  };

  void open_at_word(Exemplar& exemplar, Extent field, size_t patience);
  void open(Vein vein);

  const InputModel& model_;
  const InputMutator& inputs_;
  std::vector<Bytes> byte_values_;
  std::map<Id, Vein> veins_;
  Id next_id_ = 0;
};

}  // namespace reprise
