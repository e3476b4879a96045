#include "guest_images/manifest/tables.h"

#include <fmt/core.h>

namespace reprise {

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '-' || c == '_' || c == '.' ||
           c == '+';
  };
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, is_plain);
}

void check_plain_name(const TomlTable& table, std::string_view key, std::string_view name) {
  if (is_plain_name(name)) return;
  table.reject(key, fmt::format("has \"{}\", but a name is letters, digits and _ . + -", name));
}

Words plain_names(const TomlTable& table, std::string_view key) {
  Words names = table.strings(key);
  for (const std::string& name : names) check_plain_name(table, key, name);
  return names;
}

std::string path_in_guest(const TomlTable& table, std::string_view key, const std::string& text) {
  if (!text.starts_with('/') || text.find('\0') != std::string::npos) {
    table.reject(key, fmt::format("names \"{}\", but a path in the guest must start with /", text));
  }
  return fs::path(text).lexically_normal();
}

}  // namespace reprise
