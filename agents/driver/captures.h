#pragma once

#include "protocols/input_spec.h"

namespace reprise {

/// Values from replies, for the placeholders in later messages.
///
/// `{{name}}` is the latest value called that, `{{name.2}}` the one before (or the oldest), and `*`
/// is any name. Case, `-` and `_` do not count in names. Failing that, one name may end with the
/// other: `petId` and `id`, `token` and `access_token`. A placeholder with no value stays as it is.
class Captures {
 public:
  explicit Captures(const InputSpec& spec) : spec_(spec) {}

  /// Takes JSON members, the HTTP headers that name things, and what the manifest's rules match.
  void learn(std::string_view reply);

  /// `message` with its placeholders filled and its lengths mended.
  std::string fill(const std::string& message) const;

 private:
  struct Value {
    std::string name;
    std::string text;
  };

  void add(std::string_view name, std::string_view text);
  void add_plain_ids(std::string_view text);
  void add_members(const Json& value, std::string_view name);
  const std::string* lookup(std::string_view placeholder) const;
  std::string substituted(std::string_view text) const;

  const InputSpec& spec_;
  std::vector<Value> values_;  ///< Oldest first, without repeats.
};

}  // namespace reprise
