#include "model/schema_document.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/user_file.h"
#include "model/swagger.h"
#include "protocols/json.h"

namespace reprise {
namespace {

constexpr FileLimit kDocumentFileLimit{"an OpenAPI or schema file", 32};
constexpr int kMaxDocumentDepth = 90;
/// What aliases may add, beside one value for each byte of the file.
constexpr size_t kMaxAliasedValues = 100'000;
constexpr size_t kMaxExpandedBytes = 64 << 20;

[[noreturn]] void refuse_deep_document(const fs::path& path) {
  throw UsageError(
      fmt::format("{}: values are nested more than {} deep", path.native(), kMaxDocumentDepth));
}

void check_document_depth(int depth, const fs::path& path) {
  if (depth > kMaxDocumentDepth) refuse_deep_document(path);
}

/// By YAML 1.2's core schema, except that digits after a leading zero stay text: YAML's versions
/// disagree about their value. Dates and versions are text too.
std::string json_of_plain_scalar(const std::string& text) {
  if (text == "true" || text == "True" || text == "TRUE") return "true";
  if (text == "false" || text == "False" || text == "FALSE") return "false";
  std::string_view digits = text;
  if (const int base = consume(digits, "0x") ? 16 : consume(digits, "0o") ? 8 : 0) {
    const std::optional<uint64_t> number = to_number(digits, base);
    return number ? std::to_string(*number) : json_quote(text);
  }
  if (!digits.starts_with("+-")) consume(digits, "+");
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || !std::isfinite(number))
    return json_quote(text);
  if (nlohmann::ordered_json::accept(digits)) return std::string(digits);
  return contains(digits, ".") ? fmt::format("{}", number) : json_quote(text);
}

class YamlConverter {
 public:
  YamlConverter(const fs::path& path, size_t file_bytes)
      : path_(path), values_left_(file_bytes + kMaxAliasedValues) {}

  std::string convert(const YAML::Node& document) && {
    append(document, 0);
    return std::move(json_);
  }

 private:
  void visit(int depth) {
    check_document_depth(depth, path_);
    if (values_left_-- == 0 || json_.size() > kMaxExpandedBytes) {
      throw UsageError(path_.string() + ": its aliases expand too far; use $ref in their place");
    }
  }

  void append(const YAML::Node& node, int depth) {
    visit(depth);
    if (node.IsMap()) {
      json_ += '{';
      std::set<std::string_view> keys;
      append_members(node, depth, keys);
      json_ += '}';
    } else if (node.IsSequence()) {
      json_ += '[';
      for (const YAML::Node& item : node) {
        if (!json_.ends_with('[')) json_ += ',';
        append(item, depth + 1);
      }
      json_ += ']';
    } else if (node.IsScalar()) {
      const bool is_text = node.Tag() == "!" || node.Tag().ends_with(":str");
      json_ += is_text ? json_quote(node.Scalar()) : json_of_plain_scalar(node.Scalar());
    } else {
      json_ += "null";
    }
  }

  /// A map's own members win over those that it merges in with `<<`, and earlier over later.
  void append_members(const YAML::Node& map, int depth, std::set<std::string_view>& keys) {
    std::vector<YAML::Node> merged;
    for (const auto& member : map) {
      visit(depth);
      const std::string& key = member.first.Scalar();
      if (key == "<<" && member.first.Tag() != "!") {
        merged.push_back(member.second);
      } else if (keys.insert(key).second) {
        json_.append(keys.size() > 1 ? "," : "").append(json_quote(key)).append(":");
        append(member.second, depth + 1);
      }
    }
    for (const YAML::Node& source : merged) merge(source, depth + 1, keys);
  }

  void merge(const YAML::Node& source, int depth, std::set<std::string_view>& keys) {
    visit(depth);
    if (source.IsMap()) return append_members(source, depth, keys);
    if (!source.IsSequence()) throw YAML::Exception(source.Mark(), "`<<` can merge only maps");
    for (const YAML::Node& item : source) merge(item, depth + 1, keys);
  }

  const fs::path& path_;
  size_t values_left_;
  std::string json_;
};

std::string document_as_json(std::string text, const fs::path& path) {
  if (Json::parse(text)) return text;
  const auto check_depth = [&](int depth, auto, auto&) {
    check_document_depth(depth, path);
    return true;
  };
  const auto commented = nlohmann::ordered_json::parse(text, check_depth, false, true);
  if (!commented.is_discarded()) return commented.dump();
  try {
    return YamlConverter(path, text.size()).convert(YAML::Load(text));
  } catch (const YAML::DeepRecursion&) {
    refuse_deep_document(path);
  } catch (const YAML::Exception& error) {
    const char* hint = contains(text, "\n\t") ? "; YAML is indented with spaces, not tabs" : "";
    throw UsageError(fmt::format("{}:{}: neither JSON nor YAML: {}{}", path.native(),
                                 error.mark.line + 1, printable(error.msg), hint));
  }
}

/// One value for each distinct `$ref`.
using References = std::map<std::string_view, const Json*>;

void collect_references(const Json& value, int depth, const fs::path& path, References& found) {
  check_document_depth(depth, path);
  if (value["$ref"].kind == Json::Kind::string) found.emplace(value["$ref"].text, &value);
  for (const Json& child : value) collect_references(child, depth + 1, path, found);
}

/// Brings the files that `$ref`s name into the document, each under its number.
class Bundler {
 public:
  explicit Bundler(const fs::path& path) : files_{path.lexically_normal()} {}

  std::string bundle(const std::string& json) && {
    auto root = nlohmann::ordered_json::parse(json);
    redirect(root, 0);
    for (size_t number = 1; number < files_.size(); ++number) {
      const fs::path file = files_[number];
      const std::string text = document_as_json(read_user_text(file, kDocumentFileLimit), file);
      total_bytes_ += text.size();
      if (total_bytes_ > kMaxExpandedBytes) {
        throw UsageError(files_[0].string() + ": the files that it refers to are too large");
      }
      auto part = nlohmann::ordered_json::parse(text);
      redirect(part, number);
      root["x-included"][std::to_string(number)] = std::move(part);
    }
    return root.dump();
  }

 private:
  void redirect(nlohmann::ordered_json& value, size_t own_number) {
    if (!value.is_structured()) return;
    for (auto& child : value) redirect(child, own_number);
    if (!value.contains("$ref") || !value["$ref"].is_string()) return;
    const std::string target = value["$ref"];
    std::string_view pointer = target;
    const std::string_view name = take_until(pointer, "#");
    size_t number = own_number;
    if (!name.empty()) {
      const fs::path file = (files_[own_number].parent_path() / name).lexically_normal();
      std::error_code unreadable;
      if (!is_any_of(file.extension().native(), {".json", ".yaml", ".yml"}) ||
          !fs::is_regular_file(file, unreadable)) {
        return;
      }
      number = std::ranges::find(files_, file) - files_.begin();
      if (number == files_.size()) files_.push_back(file);
    }
    value["$ref"] =
        (number == 0 ? "#" : fmt::format("#/x-included/{}", number)) + std::string(pointer);
  }

  std::vector<fs::path> files_;
  size_t total_bytes_ = 0;
};

std::string with_other_files(std::string json, const fs::path& path) {
  const Json root = Json::parse(json);
  References references;
  collect_references(root, 0, path, references);
  const auto is_local = [](const auto& reference) { return reference.first.starts_with('#'); };
  if (root.kind != Json::Kind::object || std::ranges::all_of(references, is_local)) return json;
  try {
    return Bundler(path).bundle(json);
  } catch (const nlohmann::ordered_json::exception& error) {
    throw UsageError(path.string() + ": " + printable(text_after(error.what(), "] ")));
  }
}

}  // namespace

std::string read_schema_document(const fs::path& path) {
  std::string json =
      with_other_files(document_as_json(read_user_text(path, kDocumentFileLimit), path), path);
  const Json root = Json::parse(json);
  if (root.kind != Json::Kind::object) {
    throw UsageError(path.string() + " holds no JSON or YAML object");
  }
  References references;
  collect_references(root, 0, path, references);
  for (const auto& [target, user] : references) {
    if (user->resolved(root)) continue;
    log_warning("{}: $ref \"{}\" leads to nothing, so it allows any value", path.native(),
                printable(target));
    break;
  }
  return root["swagger"] ? openapi_from_swagger(json, path) : json;
}

}  // namespace reprise
