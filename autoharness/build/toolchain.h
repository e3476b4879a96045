#pragma once

#include "autoharness/build/sandbox.h"
#include "autoharness/source_facts.pb.h"

namespace reprise::source {

/// In place of a list of sanitizers: a build that counts source lines.
inline constexpr const char* kCoverageVariant = "coverage";

/// The compiler's flags for a list of sanitizers, for "none", or for kCoverageVariant.
Words variant_flags(const std::string& sanitizers);

/// The unit's language, flags and file, for clang or libclang.
Words unit_arguments(const facts::Unit& unit);

/// A file that was made, relative to the repository's copy; or why it was not.
struct Product {
  std::string file;
  std::string errors;

  explicit operator bool() const { return !file.empty(); }
};

/// Compiles the library and harnesses in one variant, with `reprise cc` in the sandbox. Products
/// stay in the box, where a later step finds them. Programs name their sources relative to the
/// repository.
class Toolchain {
 public:
  Toolchain(const Sandbox& sandbox, const facts::Facts& facts, std::string sanitizers);

  const Sandbox& sandbox() const { return sandbox_; }

  /// Must come before `link`. Returns a note for each unit that does not compile, and is left out.
  Words build_library();

  Product compile(const facts::Unit& unit) const;

  /// Links objects with the library. It counts as made only if it has every symbol.
  Product link(const Words& objects) const;

  /// A copy of a harness's object in which its entry point has another name.
  Product with_entry_renamed(const std::string& object, const std::string& name) const;

 private:
  /// Runs `command`, with the output's path as its last word, unless it has been run.
  Product make(Words command, std::string_view contents, std::string_view extension) const;

  const Sandbox& sandbox_;
  const facts::Facts& facts_;
  std::string sanitizers_;
  std::string library_;
};

}  // namespace reprise::source
