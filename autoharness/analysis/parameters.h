#pragma once

#include "autoharness/analysis/program.h"

namespace reprise::source {

/// What a parameter is for, going by its type, its name and what the function does with it.
enum class Purpose {
  unknown,
  // These carry input.
  buffer,     ///< Bytes, or an array of plain values, with a length or an end.
  string,     ///< Ends with a NUL.
  block,      ///< An array of a fixed size.
  container,  ///< A C++ string, view or vector.
  stream,     ///< A FILE or an istream.
  path,
  plain_struct,
  // These do not.
  extent,   ///< The length, capacity or end of another parameter.
  output,   ///< An array with a capacity.
  scratch,  ///< An array for output, with no stated capacity.
  result,   ///< Points to one value, which the function sets.
  sink,     ///< A FILE or an ostream to write to.
  object,
  scalar,
  callback,
  null,
};

struct Parameter {
  Purpose purpose = Purpose::unknown;
  int partner = -1;  ///< Between an array and its extent.
  uint32_t traits = 0;

  bool is_input() const { return purpose >= Purpose::buffer && purpose <= Purpose::plain_struct; }
  bool has(uint32_t trait) const { return (traits & trait) != 0; }
  bool may_be_null() const { return has(facts::TESTED) && !has(facts::ASSERTED); }
};

/// One for each parameter, and then one for `this` if the function is a method.
std::vector<Parameter> classify_parameters(const Program& program, const facts::Function& function);

/// The record that a type is, or points or refers to; else null.
const facts::Type* record_in(const facts::Type& type);

bool is_byte(const facts::Type& type);
bool is_integer(const facts::Type& type);
bool is_scalar(const facts::Type& type);
bool names_length(std::string_view name);

/// For a field that is an array or points to one: the field that holds its length; else -1.
int length_field(const facts::Definition& definition, int field);

}  // namespace reprise::source
