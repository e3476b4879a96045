#include "autoharness/build/compiler_calls.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "autoharness/tree.h"
#include "model/shell_words.h"

namespace reprise::source {
namespace {

bool decides_meaning(const std::string& flag) {
  if (flag.starts_with("-std=")) return true;
  for (const char* feature : {"-msse", "-mssse", "-mavx", "-mbmi", "-mfma"}) {
    if (flag.starts_with(feature)) return true;
  }
  return is_any_of(flag, {"-ansi", "-pthread", "-fwrapv", "-fno-strict-aliasing", "-fcommon",
                          "-fno-strict-overflow", "-funsigned-char", "-fsigned-char", "-fno-rtti",
                          "-fshort-enums", "-fms-extensions", "-fgnu89-inline", "-maes", "-mpclmul",
                          "-mpopcnt", "-msha"});
}

/// Relative to the repository, unless it is outside the folder that holds the repository.
std::string path_from_root(const fs::path& path, const fs::path& root) {
  const fs::path relative = path.lexically_normal().lexically_relative(root);
  const bool is_outside = relative.empty() || relative.native().starts_with("../..");
  std::string text = is_outside ? path.lexically_normal() : relative;
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

}  // namespace

std::vector<CompilerCall> parse_compile_commands(std::string_view json) {
  google::protobuf::ListValue entries;
  if (!google::protobuf::util::JsonStringToMessage(std::string(json), &entries).ok()) return {};
  std::vector<CompilerCall> calls;
  for (google::protobuf::Value& entry : *entries.mutable_values()) {
    auto& fields = *entry.mutable_struct_value()->mutable_fields();
    Words words = split_shell_words(fields["command"].string_value());
    for (const auto& word : fields["arguments"].list_value().values()) {
      words.push_back(word.string_value());
    }
    if (words.empty()) continue;
    calls.push_back({fields["directory"].string_value(), contains(words[0], "++"),
                     Words(words.begin() + 1, words.end())});
  }
  return calls;
}

std::vector<facts::Unit> units_of(const CompilerCall& call, const fs::path& root) {
  Words flags;
  Words files;
  const Words& words = call.arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const Choices options = {"-I", "-isystem", "-iquote", "-idirafter", "-include", "-D", "-U"};
    const auto* option = std::ranges::find_if(
        options, [&](std::string_view each) { return word.starts_with(each); });
    if (is_any_of(word, {"-o", "-MF", "-MT", "-MQ", "-x", "-Xclang", "-Xlinker", "-include-pch"})) {
      ++i;
    } else if (option != options.end()) {
      std::string value = word.substr(option->size());
      if (value.empty() && i + 1 < words.size()) value = words[++i];
      if (*option == "-D" || *option == "-U") {
        // Assertions tell a harness that breaks a function's rules from one that finds a bug.
        if (!value.empty() && value != "NDEBUG") flags.push_back(std::string(*option) + value);
        continue;
      }
      value = path_from_root(call.folder / value, root);
      if (value.starts_with('-') || value.starts_with('@')) value.insert(0, "./");
      // Clang counts no coverage in system headers.
      const bool is_own = *option == "-isystem" && !value.starts_with('/');
      flags.push_back(std::string(is_own ? "-I" : *option) + value);
    } else if (decides_meaning(word)) {
      flags.push_back(word);
    } else if (!word.starts_with('-') && is_source(word)) {
      files.push_back(path_from_root(call.folder / word, root));
    }
  }
  std::vector<facts::Unit> units;
  for (const std::string& file : files) {
    if (file.starts_with('/') || file.starts_with("..")) continue;
    facts::Unit& unit = units.emplace_back();
    unit.set_file(file);
    unit.set_is_cxx(call.is_cxx || is_cxx_source(file));
    for (const std::string& flag : flags) {
      if (!flag.starts_with("-std=") || contains(flag, "++") == unit.is_cxx()) unit.add_flags(flag);
    }
  }
  return units;
}

Words libraries_named(std::string_view text) {
  Words libraries;
  for (const std::string& word : split(text, " \t\n;=")) {
    std::string name;
    const fs::path path = word;
    if (word.starts_with("-l")) {
      name = word.substr(2);
    } else if (word.starts_with("/usr/") && path.filename().native().starts_with("lib") &&
               is_any_of(path.extension().native(), {".so", ".a"})) {
      name = path.stem().string().substr(3);
    }
    if (!name.empty() && name.find_first_of("/:$'\"") == std::string::npos) {
      libraries.push_back("-l" + name);
    }
  }
  return libraries;
}

}  // namespace reprise::source
