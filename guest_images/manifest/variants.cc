#include "guest_images/manifest/variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "model/one_vcpu.h"
#include "model/words.h"

namespace reprise {
namespace {

constexpr size_t kMaxSubstitutedMib = 16;

size_t bytes_held_by(const TomlValue& value) {
  size_t bytes = sizeof value + value.key.size() + value.text.size();
  for (const TomlValue& item : value.items) bytes += bytes_held_by(item);
  return bytes;
}

class Substitution {
 public:
  explicit Substitution(const fs::path& file) : file_(file) {}

  void define(const TomlValue& table) {
    for (const TomlValue& item : table.items) variables_[item.key] = item;
  }

  /// Gives a variable that is defined a new value of its type. A list's items have spaces between.
  void set(std::string_view setting) {
    const size_t equals = setting.find('=');
    const std::string name(setting.substr(0, equals));
    const auto found = variables_.find(name);
    if (found == variables_.end() && names_cpu_count(name)) {
      throw UsageError(fmt::format("{}: `{}`: {}", file_.native(), setting, kWhyOneVcpu));
    }
    if (equals == std::string_view::npos || found == variables_.end()) {
      throw UsageError(fmt::format("{}: `{}` sets no variable; {}", file_.native(), setting,
                                   suggestion_for(name, names())));
    }
    TomlValue& value = found->second;
    const std::string_view text = setting.substr(equals + 1);
    if (value.type == TomlValue::Type::string) {
      value.text = text;
    } else if (value.type == TomlValue::Type::list) {
      value.items.clear();
      for (const std::string_view word : split_text(text, ' ')) {
        if (word.empty()) continue;
        value.items.push_back({.type = TomlValue::Type::string, .text = std::string(word)});
      }
    } else {
      reject_value(file_, value,
                   fmt::format("`{}` is no string or list, so a TARGET cannot set it", name));
    }
  }

  void apply(TomlValue& value) {
    value.key = replace_in(value.key, value);
    if (value.type == TomlValue::Type::string) {
      const std::string& text = value.text;
      if (text.starts_with("{{") && text.size() >= 4 && text.find("}}") == text.size() - 2) {
        TomlValue replacement = look_up(text.substr(2, text.size() - 4), value);
        replacement.key = value.key;
        value = replacement;
      } else {
        value.text = replace_in(text, value);
      }
      return;
    }
    for (TomlValue& item : std::exchange(value.items, {})) {
      const bool was_string = item.type == TomlValue::Type::string;
      apply(item);
      if (was_string && item.type == TomlValue::Type::list && value.type == item.type) {
        value.items.insert(value.items.end(), item.items.begin(), item.items.end());
      } else {
        value.items.push_back(std::move(item));
      }
    }
  }

 private:
  Words names() const {
    Words known;
    for (const auto& [name, value] : variables_) known.push_back(name);
    return known;
  }

  const TomlValue& look_up(const std::string& name, const TomlValue& user) {
    const auto found = variables_.find(name);
    if (found == variables_.end()) {
      reject_value(file_, user,
                   fmt::format("unknown variable `{}`; {}", name, suggestion_for(name, names())));
    }
    substituted_bytes_ += bytes_held_by(found->second);
    if (substituted_bytes_ > kMaxSubstitutedMib << 20) {
      reject_value(file_, user,
                   fmt::format("variables expand to more than {} MiB", kMaxSubstitutedMib));
    }
    return found->second;
  }

  std::string replace_in(std::string_view rest, const TomlValue& user) {
    std::string text;
    for (size_t open = 0; (open = rest.find("{{")) != std::string::npos;) {
      const size_t close = rest.find("}}", open);
      if (close == std::string::npos) break;
      const TomlValue& variable =
          look_up(std::string(rest.substr(open + 2, close - open - 2)), user);
      if (variable.type == TomlValue::Type::list || variable.type == TomlValue::Type::table) {
        reject_value(file_, user, fmt::format("`{}` cannot be part of a string", variable.key));
      }
      text.append(rest.substr(0, open)).append(variable.text);
      rest.remove_prefix(close + 2);
    }
    return text.append(rest);
  }

  const fs::path& file_;
  std::map<std::string, TomlValue> variables_;
  size_t substituted_bytes_ = 0;
};

}  // namespace

Words variant_names(const fs::path& file, const TomlValue& document) {
  return TomlTable(file, document, "the manifest", {}).table("variants").keys();
}

TomlValue select_variant(const fs::path& file, TomlValue document, std::string variant) {
  const TomlTable top(file, document, "the manifest", {});
  const Words names = variant_names(file, document);
  const std::string settings = variant.substr(std::min(variant.find(','), variant.size()));
  variant.resize(variant.size() - settings.size());
  if (variant.empty() && !names.empty()) variant = names[0];
  if (!variant.empty() && std::ranges::find(names, variant) == names.end()) {
    throw UsageError(fmt::format("{} has no variant `{}`; {}", file.native(), variant,
                                 suggestion_for(variant, names)));
  }
  if (variant.empty() && settings.empty() && !top.has("variables")) return document;

  Substitution substitution(file);
  substitution.define(top.table("variables").value());
  if (!variant.empty()) {
    if (top.has("name")) top.reject("name", "conflicts with [variants], whose keys are the names");
    const TomlValue name{.type = TomlValue::Type::string, .key = "name", .text = variant};
    substitution.define(top.table("variants").table(variant).value());
    substitution.define({.items = {name}});
    document.items.push_back(name);
  }
  for (const std::string_view setting : split_text(settings, ',')) {
    if (!setting.empty()) substitution.set(setting);
  }
  std::erase_if(document.items, [](const TomlValue& item) {
    return item.key == "variables" || item.key == "variants";
  });
  substitution.apply(document);
  return document;
}

}  // namespace reprise
