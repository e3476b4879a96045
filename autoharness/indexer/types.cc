#include "autoharness/indexer/types.h"

#include <algorithm>

#include "autoharness/text.h"

namespace reprise::source {
namespace {

using facts::Type;

bool is_public(CXCursor member) {
  const CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(member);
  return access != CX_CXXPrivate && access != CX_CXXProtected &&
         clang_getCursorAvailability(member) != CXAvailability_NotAvailable;
}

void add_definition(CXCursor declaration, const std::string& key, facts::Facts& facts) {
  const CXCursor cursor = clang_getCursorDefinition(declaration);
  if (clang_Cursor_isNull(cursor) != 0 || facts.definitions().contains(key)) return;
  (*facts.mutable_definitions())[key];  // Ends the recursion of a type that names itself.
  facts::Definition definition;
  definition.set_file(own_file_of(cursor));
  definition.set_is_union(cursor.kind == CXCursor_UnionDecl);
  definition.set_is_unusable(clang_CXXRecord_isAbstract(cursor) != 0);
  const bool is_cxx = clang_getCursorLanguage(cursor) == CXLanguage_CPlusPlus;
  definition.set_is_class(is_cxx && cursor.kind != CXCursor_EnumDecl &&
                          clang_isPODType(clang_getCursorType(cursor)) == 0);
  bool has_constructor = false;
  for (const CXCursor member : children_of(cursor)) {
    if (member.kind == CXCursor_EnumConstantDecl) {
      // Such as COLOR_COUNT, which is no colour.
      const Words words = name_words(name_of(member));
      if (words.empty() || !is_any_of(words.back(), {"count", "max", "last", "num", "sentinel"})) {
        definition.add_values(clang_getEnumConstantDeclValue(member));
      }
    } else if (member.kind == CXCursor_FieldDecl && !is_public(member)) {
      definition.set_is_class(true);
    } else if (member.kind == CXCursor_FieldDecl && !definition.file().empty()) {
      facts::Field& field = *definition.add_fields();
      field.set_name(name_of(member));
      field.set_is_bit_field(clang_Cursor_isBitField(member) != 0);
      *field.mutable_type() = describe_type(clang_getCursorType(member), facts);
    } else if (member.kind == CXCursor_Constructor) {
      has_constructor = true;
      if (clang_CXXConstructor_isDefaultConstructor(member) != 0 && is_public(member)) {
        definition.set_has_default_constructor(true);
      }
    } else if (member.kind == CXCursor_Destructor && !is_public(member)) {
      definition.set_is_unusable(true);
    }
  }
  if (has_constructor) definition.set_is_class(true);
  if (!has_constructor) definition.set_has_default_constructor(true);
  (*facts.mutable_definitions())[key] = std::move(definition);
}

/// The kind of a type of the standard libraries that can carry input; else RECORD.
Type::Kind standard_kind(CXType type, Type& described, facts::Facts& facts) {
  const std::string name = name_of(clang_getTypeDeclaration(type));
  if (name == "_IO_FILE") return Type::C_FILE;
  if (name == "__va_list_tag") return Type::OTHER;
  if (!described.spelling().starts_with("std::")) return Type::RECORD;
  if (clang_Type_getNumTemplateArguments(type) < 1) return Type::OTHER;
  *described.mutable_element() =
      describe_type(clang_Type_getTemplateArgumentAsType(type, 0), facts);
  const bool holds_bytes =
      described.element().kind() == Type::CHAR || described.element().kind() == Type::BYTE;
  if (holds_bytes) {
    if (name == "basic_string") return Type::STRING;
    if (name == "vector") return Type::CONTAINER;
    if (name == "basic_string_view" || name == "span") return Type::VIEW;
    if (name == "basic_istream") return Type::IN_STREAM;
    if (name == "basic_ostream") return Type::OUT_STREAM;
  }
  return Type::RECORD;
}

Type::Kind kind_of(CXType type, Type& described, facts::Facts& facts) {
  switch (type.kind) {
    case CXType_Void:
      return Type::VOID;
    case CXType_Bool:
      return Type::BOOL;
    case CXType_Char_S:
    case CXType_Char_U:
      return Type::CHAR;
    case CXType_UChar:
    case CXType_SChar:
      return Type::BYTE;
    case CXType_Float:
    case CXType_Double:
    case CXType_LongDouble:
      return Type::FLOATING;
    case CXType_Pointer:
    case CXType_LValueReference:
    case CXType_RValueReference:
      *described.mutable_element() = describe_type(clang_getPointeeType(type), facts);
      described.set_is_rvalue(type.kind == CXType_RValueReference);
      return type.kind == CXType_Pointer ? Type::POINTER : Type::REFERENCE;
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
      *described.mutable_element() = describe_type(clang_getArrayElementType(type), facts);
      if (described.is_const()) described.mutable_element()->set_is_const(true);
      described.set_count(std::max(0LL, clang_getArraySize(type)));
      return Type::ARRAY;
    case CXType_FunctionProto:
      *described.mutable_element() = describe_type(clang_getResultType(type), facts);
      for (int i = 0; i < clang_getNumArgTypes(type); ++i) {
        *described.add_parameters() = describe_parameter_type(clang_getArgType(type, i), facts);
      }
      return clang_isFunctionTypeVariadic(type) != 0 ? Type::OTHER : Type::FUNCTION;
    case CXType_Enum:
    case CXType_Record: {
      if (described.spelling() == "std::byte") return Type::BYTE;
      const Type::Kind kind =
          type.kind == CXType_Enum ? Type::ENUM : standard_kind(type, described, facts);
      const CXCursor declaration = clang_getTypeDeclaration(type);
      described.set_key(key_of(declaration));
      if (!described.spelling().starts_with("std::")) {
        add_definition(declaration, described.key(), facts);
      }
      return kind;
    }
    default:
      return type.kind >= CXType_Char16 && type.kind <= CXType_LongLong ? Type::INTEGER
                                                                        : Type::OTHER;
  }
}

}  // namespace

Type describe_type(CXType written, facts::Facts& facts) {
  const CXType type = clang_getCanonicalType(written);
  Type described;
  if (type.kind == CXType_Invalid) return described;
  described.set_spelling(take_string(clang_getTypeSpelling(clang_getUnqualifiedType(type))));
  described.set_is_const(clang_isConstQualifiedType(type) != 0);
  described.set_kind(kind_of(type, described, facts));
  // libclang cannot lay out every type that depends on a template's parameters.
  if (type.kind <= CXType_LastBuiltin || type.kind == CXType_Enum) {
    described.set_bytes(std::max(0LL, clang_Type_getSizeOf(type)));
  }
  return described;
}

Type describe_parameter_type(CXType written, facts::Facts& facts) {
  Type type = describe_type(written, facts);
  if (type.kind() == Type::FUNCTION) {
    Type function = type;
    type.Clear();
    *type.mutable_element() = std::move(function);
  } else if (type.kind() != Type::ARRAY) {
    return type;
  }
  const std::string& element = type.element().spelling();
  const bool is_simple = element.find_first_of("([") == std::string::npos;
  type.set_kind(Type::POINTER);
  type.set_spelling((is_simple ? element : "__typeof__(" + element + ")") +
                    (type.element().is_const() ? " const *" : " *"));
  return type;
}

bool has_default_value(CXCursor parameter) {
  return clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(parameter)) == 0;
}

}  // namespace reprise::source
