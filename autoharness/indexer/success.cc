#include <algorithm>

#include "autoharness/indexer/body.h"
#include "autoharness/text.h"

namespace reprise::source {
namespace {

std::vector<CXCursor> returned_values(CXCursor definition) {
  std::vector<CXCursor> values;
  clang_visitChildren(
      definition,
      [](CXCursor child, CXCursor parent, CXClientData list) {
        if (parent.kind != CXCursor_ReturnStmt) {
          return child.kind == CXCursor_LambdaExpr ? CXChildVisit_Continue : CXChildVisit_Recurse;
        }
        static_cast<std::vector<CXCursor>*>(list)->push_back(child);
        return CXChildVisit_Continue;
      },
      &values);
  return values;
}

/// The value of the return statement that the function reaches if it takes no early way out.
std::optional<CXCursor> final_value(CXCursor definition) {
  const std::vector<CXCursor> parts = children_of(definition);
  if (parts.empty()) return std::nullopt;
  for (const CXCursor statement : children_of(parts.back())) {
    if (statement.kind != CXCursor_ReturnStmt) continue;
    const std::vector<CXCursor> value = children_of(statement);
    if (!value.empty()) return value[0];
  }
  return std::nullopt;
}

}  // namespace

void study_success(CXCursor definition, facts::Function& function) {
  const facts::Type::Kind kind = function.result().kind();
  if (kind == facts::Type::BOOL) return function.set_success("!= 0");
  if (kind == facts::Type::ENUM) {
    const CXType type = clang_getCanonicalType(clang_getCursorResultType(definition));
    for (const CXCursor value : children_of(clang_getTypeDeclaration(type))) {
      if (value.kind == CXCursor_EnumConstantDecl &&
          has_word(name_of(value), {"ok", "okay", "success", "none", "noerror"})) {
        return function.set_success("== " + std::to_string(clang_getEnumConstantDeclValue(value)));
      }
    }
  }
  if (kind != facts::Type::INTEGER && kind != facts::Type::ENUM) return;

  std::vector<int64_t> constants;
  const std::vector<CXCursor> values = returned_values(definition);
  for (const CXCursor value : values) {
    if (const std::optional<int64_t> constant = constant_of(value)) constants.push_back(*constant);
  }
  const std::optional<CXCursor> last = final_value(definition);
  const std::optional<int64_t> usual = last ? constant_of(*last) : std::nullopt;
  if (usual && *usual >= 0 && constants.size() * 2 > values.size() &&
      static_cast<size_t>(std::ranges::count(constants, *usual)) * 2 <= constants.size() + 1) {
    function.set_success("== " + std::to_string(*usual));
  } else if (std::ranges::any_of(constants, [](int64_t value) { return value < 0; })) {
    function.set_success(">= 0");
  } else if (last && stripped(*last).kind == CXCursor_CallExpr) {
    function.set_success_like(key_of(clang_getCursorReferenced(stripped(*last))));
  }
}

}  // namespace reprise::source
