#pragma once

#include <map>

#include "model/outcome.h"

namespace reprise {

/// Something that a target says some run should do.
struct Property {
  std::string kind;  ///< "always", "sometimes" or "reachable".
  std::string name;
  bool met = false;  ///< For "always": it was reached, and held there.
};

/// Gathers what runs say of their properties. One that need not be reached is left out.
class PropertyTally {
 public:
  void note(const Outcome& outcome);

  /// Those never met come first. Names are printable.
  std::vector<Property> properties() const;

 private:
  std::map<std::pair<std::string, std::string>, bool> met_;  ///< By kind and name.
};

}  // namespace reprise
