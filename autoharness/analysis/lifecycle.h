#pragma once

#include "autoharness/analysis/parameters.h"

namespace reprise::source {

/// A function, and the slot where it takes or gives an object; -1 for its result.
struct ObjectFunction {
  const facts::Function* function = nullptr;
  int slot = -1;

  explicit operator bool() const { return function != nullptr; }
};

/// How the library's objects are made, used and destroyed, going by types and by the verbs in
/// names.
class Lifecycles {
 public:
  explicit Lifecycles(const Program& program);

  const Program& program() const { return program_; }
  const std::vector<Parameter>& parameters(const facts::Function& function) const;

  /// Functions that return a new object, constructors among them. The likeliest comes first.
  std::vector<ObjectFunction> creators(const facts::Type& record) const;

  /// A function that prepares an object which the caller holds.
  ObjectFunction initialiser(const facts::Type& record) const;

  /// For an object on the heap, or else for one that the caller holds.
  ObjectFunction destroyer(const facts::Type& record, bool is_on_heap) const;

  /// A few functions, other than `after`, that need nothing but the object and go through it: those
  /// that print or copy it, or that parse what it was given. Those that reach most come first.
  std::vector<ObjectFunction> consumers(const facts::Type& record,
                                        const facts::Function& after) const;

  /// The object that a function keeps its input in, for a later call to work on; else -1.
  int fed_object(const facts::Function& function) const;

 private:
  std::vector<ObjectFunction> takers(const facts::Type& record) const;

  const Program& program_;
  std::map<std::string, std::vector<Parameter>> parameters_;
  /// By the record's key.
  std::multimap<std::string, ObjectFunction> takers_;
  std::multimap<std::string, ObjectFunction> givers_;
};

bool names_creation(const facts::Function& function);
bool names_destruction(const facts::Function& function);
bool names_parsing(const facts::Function& function);

}  // namespace reprise::source
