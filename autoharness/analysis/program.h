#pragma once

#include <map>
#include <optional>

#include "autoharness/source_facts.pb.h"
#include "autoharness/text.h"
#include "base/files.h"

namespace reprise::source {

inline constexpr uint32_t kFactsVersion = 1;

/// The code that depends on some data.
struct Reach {
  struct Use {
    uint32_t branches = 0;
    uint32_t pointer_uses = 0;
    uint32_t copies = 0;

    double weight() const { return branches + 1.5 * pointer_uses + 4.0 * copies; }
  };

  /// By index in Facts.functions.
  std::map<int, Use> functions;
  /// Of the longest among the shortest chains of calls to them.
  uint32_t depth = 0;

  Use total() const;
  void add(const Reach& other);
};

/// A repository's facts, with the questions that cross from function to function.
class Program {
 public:
  explicit Program(facts::Facts facts);

  /// From and to the file `facts` of a work folder.
  static Program load(const fs::path& work);
  void save(const fs::path& work) const;

  const facts::Facts& facts() const { return facts_; }
  const auto& functions() const { return facts_.functions(); }
  const facts::Unit& unit_of(const facts::Function& function) const;
  const facts::Function* find(const std::string& key) const;

  /// Null if the type is incomplete.
  const facts::Definition* definition(const facts::Type& type) const;

  /// The slot's traits, with those of every parameter that it is passed on to as it is.
  uint32_t traits(const facts::Function& function, int slot) const;
  std::vector<int64_t> constants(const facts::Function& function, int slot) const;

  /// Follows data from some slots through arguments, objects and globals.
  Reach reach(const facts::Function& function, const std::vector<int>& slots) const;

  /// The function and all that it may call.
  std::vector<const facts::Function*> call_closure(const facts::Function& function) const;

  /// Function.success, or that of the function whose result it returns.
  std::string success_test(const facts::Function& function) const;

  /// Whether a harness can name it.
  bool is_callable(const facts::Function& function) const;

  /// Whether it seems meant for the library's own use, and so may have rules that its callers keep.
  bool is_internal(const facts::Function& function) const;
  bool has_callers(const facts::Function& function) const;

 private:
  using Place = std::pair<int, int>;  ///< A function's index, and a slot of it.

  int index_of(const facts::Function& function) const { return indexes_.at(function.key()); }
  std::optional<Place> place_of(const facts::Pass& pass) const;
  std::vector<const facts::Slot*> aliases(const facts::Function& function, int slot) const;

  facts::Facts facts_;
  std::map<std::string, int> indexes_;
  std::multimap<std::string, Place> users_of_globals_;
  std::vector<bool> has_callers_;
  bool has_include_folder_ = false;
  std::string main_header_;  ///< The stem of the header that is named as the repository is.
};

}  // namespace reprise::source
