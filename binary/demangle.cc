#include "binary/demangle.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string_view>

#include "binary/rust_names.h"

namespace reprise {
namespace {

/// The length of the operator's name that `text` starts with, or 0. Its brackets do not nest.
size_t operator_length(std::string_view text) {
  constexpr std::string_view kKeyword = "operator";
  if (!text.starts_with(kKeyword) || text.size() == kKeyword.size()) return 0;
  const std::string_view rest = text.substr(kKeyword.size());
  if (rest.starts_with("()")) return kKeyword.size() + 2;
  const size_t length =
      rest[0] == ' ' ? rest.find_first_of("(<") : rest.find_first_not_of("+-*/%^&|~!=<>,[]");
  return length == 0 ? 0 : kKeyword.size() + std::min(length, rest.size());
}

std::string without_types(std::string_view full) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  while (!full.empty()) {
    const char c = full[0];
    size_t taken = 1;
    if (full.starts_with(kAnonymous)) {
      taken = kAnonymous.size();
    } else if (const size_t length = operator_length(full); length > 0) {
      taken = length;
      if (depth == 0) name += full.substr(0, taken);
    } else if (c == '<' || c == '(' || c == '[') {
      ++depth;
    } else if (c == '>' || c == ')' || c == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && c != ' ') {
      name += c;
    } else if (depth == 0) {
      // A space comes before a qualifier or a bracket, or else after the return type.
      const size_t word = std::min(full.find_first_of(" :<[(", 1), full.size());
      const std::string_view next = full.substr(1, word - 1);
      if (next.empty() || next == "const" || next == "volatile" || next == "&" || next == "&&") {
        taken = word;
      } else {
        name.clear();
      }
    }
    full.remove_prefix(taken);
  }
  return name;
}

}  // namespace

std::string function_name(const std::string& symbol) {
  if (std::optional<std::string> name = rust_function_name(symbol)) return *name;
  if (symbol.starts_with("_Z")) {
    const std::unique_ptr<char, void (*)(void*)> full(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    if (full) return without_types(full.get());
  }
  // Go's names have dots of their own, so only the suffixes that compilers add are cut.
  size_t end = symbol.find('@');
  for (const char* suffix : {".cold", ".part.", ".isra.", ".constprop.", ".llvm."}) {
    end = std::min(end, symbol.find(suffix));
  }
  return symbol.substr(0, end);
}

}  // namespace reprise
