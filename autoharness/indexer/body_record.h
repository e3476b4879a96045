#pragma once

#include <set>

#include "autoharness/indexer/cursors.h"
#include "autoharness/source_facts.pb.h"

namespace reprise::source {

/// Of a function's variables. Its parameters come first.
using Ids = std::set<int>;
inline constexpr int kNoVariable = -1;

struct Variable {
  int slot = -1;
  uint32_t traits = 0;
  std::set<int64_t> constants;
  Ids flows_to;
  Ids copied_to;  ///< Local variables that hold this pointer, or a number computed from this one.
  Ids borrowed_from;  ///< The objects into whose memory this pointer may lead.
};

struct Argument {
  std::string callee;  ///< The key of a function or of a pointer's type. Empty if unknown.
  int index = 0;
  Ids depends_on;
  int variable = kNoVariable;
};

/// A write to the memory that a variable reaches.
struct Write {
  int through = kNoVariable;
  Ids depends_on;
};

/// What a walk over one function's body has met, and how that is summed up by slot.
class BodyRecord {
 public:
  /// Writes the sums to the function.
  void finish();

 protected:
  explicit BodyRecord(facts::Function& function) : function_(function) {}

  void note_constant(int id, int64_t value);
  void note_string(CXCursor literal);

  facts::Function& function_;
  std::vector<Variable> variables_;
  std::vector<Ids> branches_;
  std::vector<Ids> pointer_uses_;
  std::vector<Ids> copies_;
  std::vector<Argument> arguments_;
  std::vector<Write> writes_;
  std::set<std::string> callees_;
  std::set<std::string> pointed_to_;
  std::set<std::string> tokens_;

 private:
  Ids closure(int start, Ids Variable::* edges) const;
  void follow_writes();
  void summarise(int id);
};

}  // namespace reprise::source
