#pragma once

#include <optional>

#include "guest_images/manifest/document.h"
#include "guest_images/text.h"

namespace reprise {

/// The choice that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest_word(std::string_view word, const Words& choices);

/// "did you mean `x`?" if one of `choices` is close to `word`, and otherwise the list of them.
std::string suggestion_for(std::string_view word, const Words& choices);

/// Reads one table of a manifest strictly: every mistake is a UsageError with its file and line.
/// A key that is absent gives the fallback, or nothing. Borrows the file name and the value.
class ManifestTable {
 public:
  /// Refuses any key but `keys`; if that is empty, the keys are the user's to choose.
  ManifestTable(const fs::path& file, const TomlValue& value, std::string title, const Words& keys);

  bool has(std::string_view key) const { return value_->find(key) != nullptr; }
  void require(std::string_view key) const;
  /// In the order written.
  Words keys() const;

  std::string string(std::string_view key, std::string_view fallback = "") const;
  bool boolean(std::string_view key, bool fallback) const;
  std::optional<uint64_t> integer(std::string_view key, uint64_t low, uint64_t high) const;
  Words strings(std::string_view key) const;
  /// A program and its arguments.
  Words command(std::string_view key) const;
  std::vector<Words> commands(std::string_view key) const;

  /// Files or folders, given as one string or a list, relative to the manifest. They must exist.
  std::vector<fs::path> host_paths(std::string_view key) const;
  /// Checks `text`, which stands at `key`, as a path on the host or in the guest.
  fs::path host_path(std::string_view key, const std::string& text) const;
  std::string guest_path(std::string_view key, const std::string& text) const;

  ManifestTable table(std::string_view key, const Words& keys = {}) const;
  std::vector<ManifestTable> tables(std::string_view key, const Words& keys) const;
  const TomlValue& value() const { return *value_; }

  /// Blames the line of `key`, or of the table if the key is absent.
  [[noreturn]] void reject(std::string_view key, std::string_view cause) const;

 private:
  const TomlValue* typed(std::string_view key, TomlValue::Type type, std::string_view wanted) const;
  Words strings_in(std::string_view key, const TomlValue& list, std::string_view wanted) const;

  const fs::path* file_;
  const TomlValue* value_;
  std::string title_;
};

}  // namespace reprise
