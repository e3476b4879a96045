#include "autoharness/indexer/body.h"

#include <algorithm>
#include <map>
#include <set>

#include "autoharness/indexer/body_record.h"
#include "autoharness/indexer/known_functions.h"
#include "autoharness/text.h"

namespace reprise::source {
namespace {

constexpr int kDeepestExpression = 400;

CXTypeKind type_kind(CXCursor cursor) {
  return clang_getCanonicalType(clang_getCursorType(cursor)).kind;
}

bool is_pointer(CXCursor cursor) {
  const CXTypeKind kind = type_kind(cursor);
  return kind == CXType_Pointer || kind == CXType_IncompleteArray || kind == CXType_ConstantArray;
}

bool can_write_through(CXType type) {
  const CXType pointee = clang_getPointeeType(clang_getCanonicalType(type));
  return pointee.kind != CXType_Invalid && clang_isConstQualifiedType(pointee) == 0;
}

class BodyStudy : public BodyRecord {
 public:
  BodyStudy(CXCursor definition, facts::Function& function) : BodyRecord(function) {
    variables_.resize(function.slots_size());
    for (int i = 0; i < function.slots_size(); ++i) variables_[i].slot = i;
    int index = 0;
    for (const CXCursor child : children_of(definition)) {
      if (child.kind == CXCursor_ParmDecl && index < static_cast<int>(function.parameter_count())) {
        ids_[clang_hashCursor(child)] = index++;
      }
    }
    if (function.kind() != facts::Function::PLAIN) this_ = function.slots_size() - 1;
    function.set_complexity(1);
    for (const CXCursor child : children_of(definition)) {
      if (child.kind == CXCursor_ParmDecl) continue;
      const Ids used = walk(child);
      // A constructor's list of initialisers.
      if (clang_isExpression(child.kind) != 0) store(used, this_, child, false);
    }
  }

 private:
  int variable_of(CXCursor declaration) {
    if (declaration.kind != CXCursor_VarDecl && declaration.kind != CXCursor_ParmDecl) {
      return kNoVariable;
    }
    const auto [place, is_new] =
        ids_.emplace(clang_hashCursor(declaration), static_cast<int>(variables_.size()));
    const int id = place->second;
    if (!is_new) return id;
    variables_.emplace_back();
    if (clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1 &&
        !own_file_of(declaration).empty()) {
      variables_[id].slot = function_.slots_size();
      function_.add_slots()->set_global(key_of(declaration));
      // A table of keywords, or of the functions that handle them.
      const CXCursor value = clang_Cursor_getVarDeclInitializer(declaration);
      if (clang_Cursor_isNull(value) == 0 && depth_ < kDeepestExpression / 2) walk(value);
    }
    return id;
  }

  /// The variable that an expression is, give or take casts.
  int named_by(CXCursor expression) {
    const CXCursor inner = stripped(expression);
    if (inner.kind == CXCursor_CXXThisExpr) return this_;
    return inner.kind == CXCursor_DeclRefExpr ? variable_of(clang_getCursorReferenced(inner))
                                              : kNoVariable;
  }

  /// The same, give or take an offset too.
  int pointer_in(CXCursor expression) {
    const CXCursor inner = stripped(expression);
    const std::vector<CXCursor> children = children_of(inner);
    const bool is_offset = (inner.kind == CXCursor_BinaryOperator && is_pointer(inner)) ||
                           (inner.kind == CXCursor_UnaryOperator &&
                            clang_getCursorUnaryOperatorKind(inner) <= CXUnaryOperator_PreDec);
    if (is_offset && !children.empty()) return pointer_in(children[0]);
    // Such as path.c_str().
    if (inner.kind == CXCursor_CallExpr && is_any_of(name_of(inner), {"c_str", "data"})) {
      return root_of(inner);
    }
    return named_by(inner);
  }

  /// The variable through which an expression reaches memory: `p` in `p->items[i].name`.
  int root_of(CXCursor expression) {
    const CXCursor inner = stripped(expression);
    if (inner.kind == CXCursor_DeclRefExpr || inner.kind == CXCursor_CXXThisExpr) {
      return named_by(inner);
    }
    std::vector<CXCursor> children = children_of(inner);
    std::erase_if(children, [](CXCursor child) { return clang_isExpression(child.kind) == 0; });
    if (children.empty()) return inner.kind == CXCursor_MemberRefExpr ? this_ : kNoVariable;
    return root_of(children[0]);
  }

  void mark(int id, uint32_t traits) {
    if (id != kNoVariable) variables_[id].traits |= traits;
  }

  void mark_all(const Ids& ids, uint32_t traits) {
    for (const int id : ids) mark(id, traits);
  }

  void flow(const Ids& from, int to) {
    if (to == kNoVariable) return;
    for (const int id : from) variables_[id].flows_to.insert(to);
  }

  /// `value`, which depends on `used`, goes into the variable `to` or into memory that it reaches.
  void store(const Ids& used, int to, CXCursor value, bool is_whole) {
    flow(used, to);
    if (!is_whole) writes_.push_back({to, used});
    const int pointer = pointer_in(value);
    if (!is_whole || to == kNoVariable || !is_local(to)) return mark(pointer, facts::KEPT);
    if (pointer != kNoVariable) variables_[pointer].copied_to.insert(to);
    if (is_pointer(value)) return note_borrowing(to, value);
    for (const int id : used) {
      if (is_number(id)) variables_[id].copied_to.insert(to);
    }
  }

  /// `p = object->field` and `p = buffer_of(object)` both let a write through `p` change `object`.
  void note_borrowing(int pointer, CXCursor value) {
    if (!can_write_through(clang_getCursorType(value))) return;
    CXCursor owner = stripped(value);
    if (owner.kind == CXCursor_CallExpr && clang_Cursor_getNumArguments(owner) > 0 &&
        clang_getCursorReferenced(owner).kind == CXCursor_FunctionDecl) {
      owner = clang_Cursor_getArgument(owner, 0);
      if (!can_write_through(clang_getCursorType(owner))) return;
    }
    if (const int id = root_of(owner); id != kNoVariable)
      variables_[pointer].borrowed_from.insert(id);
  }

  bool is_local(int id) const {
    return variables_[id].slot < 0 || function_.slots(variables_[id].slot).global().empty();
  }

  bool is_number(int id) const {
    const int slot = variables_[id].slot;
    return slot >= 0 && function_.slots(slot).type().kind() == facts::Type::INTEGER;
  }

  Ids walk_all(const std::vector<CXCursor>& cursors) {
    Ids used;
    for (const CXCursor cursor : cursors) used.merge(walk(cursor));
    return used;
  }

  /// Notes what happens in a statement or expression; returns the variables that it depends on.
  Ids walk(CXCursor cursor, uint32_t access = facts::READ) {
    if (depth_ > kDeepestExpression) return {};
    ++depth_;
    Ids used = visit(cursor, children_of(cursor), access);
    --depth_;
    return used;
  }

  Ids visit(CXCursor cursor, const std::vector<CXCursor>& children, uint32_t access) {
    switch (cursor.kind) {
      case CXCursor_UnaryExpr:  // sizeof
        return {};
      case CXCursor_StringLiteral:
        if (quiet_calls_ == 0) note_string(cursor);
        return {};
      case CXCursor_DeclRefExpr:
      case CXCursor_CXXThisExpr: {
        // A function whose address is taken may be called.
        const CXCursor named = clang_getCursorReferenced(cursor);
        if (is_function(named)) pointed_to_.insert(callee_key(named));
        const int id = named_by(cursor);
        return id == kNoVariable ? Ids{} : Ids{id};
      }
      case CXCursor_VarDecl: {
        const int id = variable_of(cursor);
        const Ids used = walk_all(children);
        if (!children.empty()) store(used, id, children.back(), true);
        return {};
      }
      case CXCursor_ParenExpr:
        return children.empty() ? Ids{} : walk(children[0], access);
      case CXCursor_MemberRefExpr:
        if (children.empty()) return this_ == kNoVariable ? Ids{} : Ids{this_};
        mark(pointer_in(children[0]), access);
        return walk(children[0], is_pointer(children[0]) ? uint32_t{facts::READ} : access);
      case CXCursor_ArraySubscriptExpr:
        return children.size() == 2 ? visit_subscript(children, access) : walk_all(children);
      case CXCursor_UnaryOperator:
        return children.size() == 1 ? visit_unary(cursor, children[0], access) : walk_all(children);
      case CXCursor_BinaryOperator:
      case CXCursor_CompoundAssignOperator:
        return children.size() == 2 ? visit_binary(cursor, children) : walk_all(children);
      case CXCursor_CallExpr:
        return visit_call(cursor, children);
      case CXCursor_CXXDeleteExpr:
        if (!children.empty()) mark(named_by(children[0]), facts::FREED);
        return walk_all(children);
      case CXCursor_IfStmt:
      case CXCursor_WhileStmt:
      case CXCursor_SwitchStmt:
      case CXCursor_ConditionalOperator:
      case CXCursor_DoStmt:
      case CXCursor_ForStmt:
        return visit_choice(cursor, children);
      case CXCursor_CXXForRangeStmt:
        return visit_range_loop(children);
      case CXCursor_CaseStmt:
        add_branch(switched_.depends_on);
        if (const auto value = children.empty() ? std::nullopt : constant_of(children[0])) {
          note_constant(switched_.variable, *value);
        }
        // A long run of labels nests as deeply, and is no expression.
        --depth_;
        walk_all(children);
        ++depth_;
        return {};
      default:
        return walk_all(children);
    }
  }

  void add_branch(const Ids& used) {
    function_.set_complexity(function_.complexity() + 1);
    branches_.push_back(used);
  }

  Ids visit_subscript(const std::vector<CXCursor>& children, uint32_t access) {
    Ids used = walk(children[0], access);
    Ids index = walk(children[1]);
    mark_all(index, facts::ADDRESSING);
    mark(pointer_in(children[0]),
         access | (constant_of(children[1]) == 0 ? facts::NO_TRAIT : facts::INDEXED));
    used.merge(index);
    pointer_uses_.push_back(used);
    return used;
  }

  Ids visit_unary(CXCursor cursor, CXCursor operand, uint32_t access) {
    const CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    Ids used = walk(operand);
    if (kind == CXUnaryOperator_Deref) {
      mark(pointer_in(operand), access);
      pointer_uses_.push_back(used);
    } else if (kind == CXUnaryOperator_LNot) {
      mark(named_by(operand), facts::TESTED);
    } else if (kind <= CXUnaryOperator_PreDec && is_pointer(operand)) {
      mark(named_by(operand), facts::INDEXED);
      pointer_uses_.push_back(used);
    }
    return used;
  }

  Ids visit_binary(CXCursor cursor, const std::vector<CXCursor>& sides) {
    const CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    Ids used = walk(sides[0], kind == CXBinaryOperator_Assign ? facts::WRITTEN : facts::READ);
    Ids right = walk(sides[1]);
    const auto is = [&](std::initializer_list<CXBinaryOperatorKind> kinds) {
      return std::ranges::find(kinds, kind) != kinds.end();
    };
    if (kind >= CXBinaryOperator_Assign && kind <= CXBinaryOperator_OrAssign) {
      store(right, root_of(sides[0]), sides[1], named_by(sides[0]) != kNoVariable);
    }
    if (is({CXBinaryOperator_Add, CXBinaryOperator_Sub, CXBinaryOperator_AddAssign,
            CXBinaryOperator_SubAssign}) &&
        is_pointer(sides[0])) {
      mark(pointer_in(sides[0]), facts::INDEXED);
      mark_all(right, facts::ADDRESSING);
    } else if (is({CXBinaryOperator_Div, CXBinaryOperator_Rem, CXBinaryOperator_Shl,
                   CXBinaryOperator_Shr})) {
      mark_all(right, facts::ADDRESSING);
    } else if (is({CXBinaryOperator_EQ, CXBinaryOperator_NE, CXBinaryOperator_And})) {
      for (const size_t side : {0, 1}) {
        const std::optional<int64_t> value = constant_of(sides[side]);
        const int other = named_by(sides[1 - side]);
        if (value == 0) mark(other, facts::TESTED);
        if (value && (other != kNoVariable || kind != CXBinaryOperator_And)) {
          note_constant(other, *value);
        }
      }
    } else if (is({CXBinaryOperator_GT, CXBinaryOperator_GE})) {
      const int id = named_by(sides[0]);
      const std::optional<int64_t> bound = id == kNoVariable ? std::nullopt : constant_of(sides[1]);
      if (bound && *bound < INT32_MAX) {
        variables_[id].constants.insert(*bound + (kind == CXBinaryOperator_GT ? 1 : 0));
      }
    } else if (is({CXBinaryOperator_LAnd, CXBinaryOperator_LOr})) {
      for (const CXCursor side : sides) mark(named_by(side), facts::TESTED);
      add_branch(right);
    }
    used.merge(right);
    return used;
  }

  Ids visit_choice(CXCursor cursor, const std::vector<CXCursor>& children) {
    if (children.empty()) return {};
    const size_t first = cursor.kind == CXCursor_DoStmt ? children.size() - 1 : 0;
    const size_t last = cursor.kind == CXCursor_ForStmt ? children.size() - 1 : first + 1;
    Ids condition;
    for (size_t i = first; i < last; ++i) condition.merge(walk(children[i]));
    const int tested = named_by(children[first]);
    mark(tested, facts::TESTED);
    // Not the `do ... while (0)` of a macro.
    if (!condition.empty()) add_branch(condition);

    const Argument outer = switched_;
    if (cursor.kind == CXCursor_SwitchStmt)
      switched_ = {.depends_on = condition, .variable = tested};
    Ids used = condition;
    for (size_t i = 0; i < children.size(); ++i) {
      if (i >= first && i < last) continue;
      used.merge(walk(children[i]));
      if (is_failure(children[i])) mark_all(condition, facts::ASSERTED);
    }
    switched_ = outer;
    return used;
  }

  static bool is_failure(CXCursor statement) {
    if (statement.kind == CXCursor_CompoundStmt) {
      return std::ranges::any_of(children_of(statement), is_failure);
    }
    const CXCursor call = stripped(statement);
    return call.kind == CXCursor_CallExpr &&
           has_word(name_of(call), {"assert", "abort", "exit", "panic", "trap"});
  }

  Ids visit_range_loop(const std::vector<CXCursor>& children) {
    if (children.size() < 3) return walk_all(children);
    const Ids range = walk(children[1]);
    flow(range, variable_of(children[0]));
    add_branch(range);
    return walk(children.back());
  }

  /// An instance of a template goes by the template, whose body is the one that was studied.
  static std::string callee_key(CXCursor callee) {
    const CXCursor pattern = clang_getSpecializedCursorTemplate(callee);
    return key_of(clang_Cursor_isNull(pattern) != 0 ? callee : pattern);
  }

  Ids visit_call(CXCursor call, const std::vector<CXCursor>& children) {
    const CXCursor callee = clang_getCursorReferenced(call);
    const std::string name = replaced(name_of(call), "__builtin_", "");
    const bool is_own = is_function(callee) && !own_file_of(callee).empty();
    const bool is_indirect = !is_function(callee) && !children.empty();
    const std::string key = is_indirect ? key_of_function_type(clang_getCursorType(children[0]))
                            : is_function(callee) ? callee_key(callee)
                                                  : "";
    if (!key.empty()) callees_.insert(key);
    const int quiet = has_word(name, {"assert", "printf", "fprintf", "error", "log"}) ? 1 : 0;
    quiet_calls_ += quiet;

    std::vector<CXCursor> arguments(std::max(0, clang_Cursor_getNumArguments(call)));
    for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = clang_Cursor_getArgument(call, i);
    std::optional<CXCursor> object;
    if (callee.kind == CXCursor_CXXMethod && name.starts_with("operator") && !arguments.empty() &&
        static_cast<int>(arguments.size()) > clang_Cursor_getNumArguments(callee)) {
      object = arguments[0];
      arguments.erase(arguments.begin());
    } else if (!children.empty() && callee.kind != CXCursor_Constructor &&
               callee.kind != CXCursor_FunctionDecl) {
      object = children[0];
    }

    Ids all;
    std::vector<int> changed;
    if (object) {
      all = walk(*object);
      if (is_own) arguments_.push_back({key, -1, all});
      if (callee.kind == CXCursor_CXXMethod && clang_CXXMethod_isConst(callee) == 0) {
        changed.push_back(root_of(*object));
      }
    }
    const CXType type = clang_getCursorType(callee);
    for (int i = 0; i < static_cast<int>(arguments.size()); ++i) {
      const CXCursor argument = arguments[i];
      Ids used = walk(argument);
      const CXType declared = is_function(callee) ? clang_getArgType(type, i) : CXType{};
      const bool is_writable = can_write_through(
          declared.kind != CXType_Invalid ? declared : clang_getCursorType(argument));
      if (is_writable) changed.push_back(root_of(argument));
      const int variable = pointer_in(argument);
      if (is_own || !is_function(callee)) {
        arguments_.push_back({key, i, used, variable});
      } else {
        mark(variable, library_traits(name, i) | (is_writable ? facts::WRITTEN : facts::READ));
        if (copies_or_allocates(name) && !is_pointer(argument)) mark_all(used, facts::ADDRESSING);
      }
      // By name, because many libraries free through a hook.
      if (!is_own && has_word(name, {"free", "dealloc", "deallocate"})) {
        mark(named_by(argument), facts::FREED);
      }
      all.merge(used);
    }
    quiet_calls_ -= quiet;
    for (const int id : changed) writes_.push_back({id, all});
    if (!is_own && copies_or_allocates(name)) copies_.push_back(all);
    if (name == "operator[]") pointer_uses_.push_back(all);
    return all;
  }

  std::map<unsigned, int> ids_;
  int this_ = kNoVariable;
  int depth_ = 0;
  int quiet_calls_ = 0;  ///< Above zero inside a call whose strings are messages.
  Argument switched_;
};

}  // namespace

void study_body(CXCursor definition, facts::Function& function) {
  BodyStudy(definition, function).finish();
}

}  // namespace reprise::source
