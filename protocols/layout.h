#pragma once

#include <optional>

#include "protocols/json.h"

namespace reprise {

/// A binary message format, from the manifest's [[input.field]] tables.
class Layout {
 public:
  /// Indices of fields, both included.
  struct Range {
    size_t first = 0;
    size_t last = 0;
  };

  struct Field {
    std::string name;
    size_t size = 0;  ///< 0 if it varies.
    bool is_integer = false;
    bool big_endian = true;
    std::vector<std::string> values;  ///< Known good ones, as bytes.
    std::optional<Range> length_of;
    uint64_t (*checksum)(std::string_view) = nullptr;
    Range checksum_of;

    bool is_derived() const { return length_of || checksum; }
  };

  Layout() = default;
  /// Throws UsageError.
  explicit Layout(const Json& tables);

  const std::vector<Field>& fields() const { return fields_; }

  /// Removes the first message from `rest` and returns its fields, which may be cut short. A field
  /// of varying size that no length covers takes all that the later fields leave.
  std::vector<std::string> take_message(std::string_view& rest) const;
  /// Pads or cuts fixed fields to their size, and computes lengths and then checksums.
  std::string assemble(std::vector<std::string> parts) const;

 private:
  Range range_named(const Json& names) const;
  size_t varying_size(const std::vector<std::string>& earlier, size_t available) const;

  std::vector<Field> fields_;
};

}  // namespace reprise
