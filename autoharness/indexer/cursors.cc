#include "autoharness/indexer/cursors.h"

#include "base/files.h"
#include "base/log.h"

namespace reprise::source {

std::string take_string(CXString text) {
  const char* characters = clang_getCString(text);
  std::string copy = printable(characters != nullptr ? characters : "");
  clang_disposeString(text);
  return copy;
}

std::string key_of_function_type(CXType type) {
  type = clang_getCanonicalType(type);
  if (type.kind == CXType_Pointer) type = clang_getPointeeType(type);
  if (type.kind != CXType_FunctionProto) return "";
  return "type:" + take_string(clang_getTypeSpelling(type));
}

std::vector<CXCursor> children_of(CXCursor cursor) {
  std::vector<CXCursor> children;
  clang_visitChildren(
      cursor,
      [](CXCursor child, CXCursor, CXClientData list) {
        static_cast<std::vector<CXCursor>*>(list)->push_back(child);
        return CXChildVisit_Continue;
      },
      &children);
  return children;
}

std::string own_path(CXFile file) {
  const std::string path = fs::path(take_string(clang_getFileName(file))).lexically_normal();
  return path.starts_with('/') || path.starts_with("..") ? "" : path;
}

std::string own_file_of(CXCursor cursor) {
  CXFile file = nullptr;
  clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, nullptr, nullptr, nullptr);
  return own_path(file);
}

uint32_t line_of(CXSourceLocation location) {
  unsigned line = 0;
  clang_getExpansionLocation(location, nullptr, &line, nullptr, nullptr);
  return line;
}

CXCursor stripped(CXCursor expression) {
  while (true) {
    switch (expression.kind) {
      case CXCursor_UnexposedExpr:
      case CXCursor_ParenExpr:
      case CXCursor_CStyleCastExpr:
      case CXCursor_CXXStaticCastExpr:
      case CXCursor_CXXReinterpretCastExpr:
      case CXCursor_CXXConstCastExpr:
      case CXCursor_CXXFunctionalCastExpr:
        break;
      default:
        return expression;
    }
    const std::vector<CXCursor> children = children_of(expression);
    if (children.empty()) return expression;
    expression = children.back();
  }
}

std::optional<int64_t> constant_of(CXCursor expression) {
  if (clang_isExpression(expression.kind) == 0) return std::nullopt;
  const CXCursor inner = stripped(expression);
  if (inner.kind == CXCursor_CXXNullPtrLiteralExpr || inner.kind == CXCursor_GNUNullExpr) return 0;
  CXEvalResult result = clang_Cursor_Evaluate(inner);
  if (result == nullptr) return std::nullopt;
  std::optional<int64_t> value;
  if (clang_EvalResult_getKind(result) == CXEval_Int)
    value = clang_EvalResult_getAsLongLong(result);
  clang_EvalResult_dispose(result);
  return value;
}

bool is_function(CXCursor cursor) {
  return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
         cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_FunctionTemplate;
}

}  // namespace reprise::source
