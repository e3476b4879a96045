// source-indexer OUTPUT CLANG-ARGUMENTS...
//
// Parses one unit with libclang, and writes facts about it and its functions. It is a program of
// its own so that it can run in the build's sandbox: the source may include any file that it can
// read.

#include <cstdio>

#include "autoharness/indexer/body.h"
#include "autoharness/indexer/types.h"
#include "autoharness/substitutes.h"
#include "autoharness/tree.h"
#include "base/subprocess.h"

namespace reprise::source {
namespace {

bool is_record(CXCursor cursor) {
  return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_ClassDecl ||
         cursor.kind == CXCursor_ClassTemplate ||
         cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

class UnitIndex {
 public:
  explicit UnitIndex(CXTranslationUnit unit) {
    facts::Unit& described = *facts_.add_units();
    for (unsigned i = 0; i < clang_getNumDiagnostics(unit) && described.error().empty(); ++i) {
      CXDiagnostic diagnostic = clang_getDiagnostic(unit, i);
      if (clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error) {
        described.set_error(
            take_string(clang_formatDiagnostic(diagnostic, CXDiagnostic_DisplaySourceLocation)));
      }
      clang_disposeDiagnostic(diagnostic);
    }
    clang_getInclusions(
        unit,
        [](CXFile file, CXSourceLocation*, unsigned depth, CXClientData to) {
          const std::string path = own_path(file);
          if (path.empty() || depth == 0) return;
          static_cast<facts::Unit*>(to)->add_all_includes(path);
          if (depth == 1) static_cast<facts::Unit*>(to)->add_includes(path);
        },
        &described);
    visit_scope(clang_getTranslationUnitCursor(unit));
    // A call of a virtual method may run any method that overrides it.
    for (facts::Function& function : *facts_.mutable_functions()) {
      add_substitute_calls(function, overriders_, Passing::direct);
    }
  }

  const facts::Facts& facts() const { return facts_; }

 private:
  void visit_scope(CXCursor scope) {
    for (const CXCursor cursor : children_of(scope)) {
      if (cursor.kind == CXCursor_CXXMethod) note_overridden(cursor, key_of(cursor));
      if (cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec ||
          cursor.kind == CXCursor_UnexposedDecl || is_record(cursor)) {
        if (!own_file_of(cursor).empty()) visit_scope(cursor);
      } else if (is_function(cursor) && clang_isCursorDefinition(cursor) != 0 &&
                 !own_file_of(cursor).empty()) {
        add_function(cursor);
      }
    }
  }

  void note_overridden(CXCursor method, const std::string& overrider) {
    CXCursor* overridden = nullptr;
    unsigned count = 0;
    clang_getOverriddenCursors(method, &overridden, &count);
    for (const CXCursor base : std::span(overridden, count)) {
      overriders_[key_of(base)].insert(overrider);
      note_overridden(base, overrider);
    }
    if (overridden != nullptr) clang_disposeOverriddenCursors(overridden);
  }

  /// Sets the names, and whether code outside can call it by them.
  static void name_function(CXCursor cursor, facts::Function& function) {
    std::string name = name_of(cursor);
    function.set_short_name(name);
    bool is_callable = cursor.kind != CXCursor_FunctionTemplate && !name.starts_with("operator") &&
                       clang_Cursor_isVariadic(cursor) == 0 &&
                       clang_getCursorAvailability(cursor) != CXAvailability_NotAvailable;
    for (CXCursor scope = cursor; clang_isDeclaration(scope.kind) != 0;) {
      const CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(scope);
      is_callable &= access != CX_CXXPrivate && access != CX_CXXProtected;
      scope = clang_getCursorSemanticParent(scope);
      if (scope.kind != CXCursor_Namespace && !is_record(scope)) continue;
      is_callable &= clang_getTemplateCursorKind(scope) == CXCursor_NoDeclFound;
      if (clang_Cursor_isAnonymous(scope) == 0 && clang_Cursor_isInlineNamespace(scope) == 0) {
        name.insert(0, name_of(scope) + "::");
      }
    }
    function.set_name(name);
    function.set_is_callable(is_callable);
  }

  void add_slots(CXCursor cursor, facts::Function& function) {
    const CXCursor declaration = clang_getCanonicalCursor(cursor);
    Words written;
    for (const CXCursor child : children_of(cursor)) {
      const int index = function.slots_size();
      if (child.kind != CXCursor_ParmDecl) continue;
      // The others belong to a result that is a pointer to a function.
      if (cursor.kind != CXCursor_FunctionTemplate &&
          clang_equalCursors(child, clang_Cursor_getArgument(cursor, index)) == 0) {
        continue;
      }
      facts::Slot& slot = *function.add_slots();
      const CXCursor declared = clang_Cursor_getArgument(declaration, index);
      slot.set_name(name_of(child).empty() ? name_of(declared) : name_of(child));
      slot.set_has_default(has_default_value(declared));
      const CXType type = clang_getCursorType(child);
      *slot.mutable_type() = describe_parameter_type(type, facts_);
      const std::string spelling = take_string(clang_getTypeSpelling(type));
      const bool needs_blank = !spelling.ends_with('*') && !spelling.ends_with('&');
      written.push_back(spelling + (needs_blank ? " " : "") + slot.name());
    }
    function.set_parameter_count(function.slots_size());
    function.set_signature(function.name() + "(" + join(written, ", ") + ")");

    const CXCursor owner = clang_getCursorSemanticParent(cursor);
    if (!is_record(owner) || clang_CXXMethod_isStatic(cursor) != 0) return;
    function.set_kind(cursor.kind == CXCursor_Constructor ? facts::Function::CONSTRUCTOR
                                                          : facts::Function::METHOD);
    facts::Slot& self = *function.add_slots();
    self.set_name("this");
    self.mutable_type()->set_kind(facts::Type::REFERENCE);
    *self.mutable_type()->mutable_element() = describe_type(clang_getCursorType(owner), facts_);
    self.mutable_type()->mutable_element()->set_is_const(clang_CXXMethod_isConst(cursor) != 0);
  }

  void add_function(CXCursor cursor) {
    facts::Function function;
    function.set_key(key_of(cursor));
    function.set_type_key(key_of_function_type(clang_getCursorType(cursor)));
    name_function(cursor, function);
    function.set_file(own_file_of(cursor));
    function.set_line(line_of(clang_getCursorLocation(cursor)));
    function.set_last_line(line_of(clang_getRangeEnd(clang_getCursorExtent(cursor))));
    const std::string declared_in = own_file_of(clang_getCanonicalCursor(cursor));
    if (!is_source(declared_in)) function.set_header(declared_in);
    function.set_is_static(clang_getCursorLinkage(cursor) != CXLinkage_External);
    function.set_is_hidden(clang_getCursorVisibility(cursor) == CXVisibility_Hidden);
    *function.mutable_result() = describe_type(clang_getCursorResultType(cursor), facts_);
    add_slots(cursor, function);
    study_body(cursor, function);
    study_success(cursor, function);
    *facts_.add_functions() = std::move(function);
  }

  facts::Facts facts_;
  Substitutes overriders_;
};

}  // namespace
}  // namespace reprise::source

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::fputs("usage: source-indexer OUTPUT CLANG-ARGUMENTS...\n", stderr);
    return 2;
  }
  // From the compiler's path, libclang finds the C++ library's headers.
  const std::string compiler = reprise::find_on_path("clang-19").value_or("clang-19");
  std::vector<const char*> arguments = {compiler.c_str()};
  arguments.insert(arguments.end(), argv + 2, argv + argc);
  CXTranslationUnit unit = nullptr;
  if (clang_parseTranslationUnit2FullArgv(clang_createIndex(0, 0), nullptr, arguments.data(),
                                          argc - 1, nullptr, 0, CXTranslationUnit_KeepGoing,
                                          &unit) != CXError_Success) {
    std::fputs("error: libclang cannot parse it\n", stderr);
    return 1;
  }
  const std::string facts = reprise::source::UnitIndex(unit).facts().SerializeAsString();
  reprise::write_file(argv[1], reprise::bytes_of(facts));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
