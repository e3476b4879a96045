#pragma once

#include "autoharness/harness/values.h"
#include "autoharness/harness/writer.h"

namespace reprise::source {

/// An object of the library's, in the harness.
struct HeldObject {
  std::string pointer;  ///< An expression.
  const facts::Type* record = nullptr;
  bool is_on_heap = false;
};

/// The expression for what `pointer` points to.
std::string pointee_text(const std::string& pointer);

/// The half of a harness's writer that needs no call into the library: input, outputs and numbers.
/// Each method writes what must come before a call, and gives the argument's expression.
class ArgumentWriter {
 protected:
  ArgumentWriter(const Lifecycles& lifecycles, unsigned cautions, bool is_cxx)
      : lifecycles_(&lifecycles),
        program_(&lifecycles.program()),
        cautions_(cautions),
        code_(is_cxx) {}

  bool has(Caution caution) const { return (cautions_ & caution) != 0; }

  std::string typed_null(const facts::Type& type) const;
  std::string scalar(const facts::Type& type, Words values);
  HeldObject declare_object(const facts::Type& record, const std::string& hint);
  static std::string as_argument(const facts::Type& type, const HeldObject& object);
  std::string heap_variable(const facts::Type& type, const std::string& hint,
                            const std::string& value, bool is_given_away);
  /// Fixed sizes come off the input first. Of the rest, the one that reaches most comes last, and
  /// so may have several lines.
  void write_inputs(const facts::Function& function, int count, Words& arguments);
  void write_output(const facts::Function& function, int slot, Words& arguments);
  /// A string that is no input, such as the name for a new object.
  std::string label_argument(const facts::Type& type, const std::string& hint,
                             const Parameter& parameter);
  std::string scratch_argument(const facts::Type& type, const std::string& hint);
  std::string sink_argument(const facts::Type& type, const std::string& hint);

  // Pointers, so that a writer can be copied and put back.
  const Lifecycles* lifecycles_;
  const Program* program_;
  unsigned cautions_;
  HarnessCode code_;

 private:
  /// The argument that tells a function the length, or the end, of `array`.
  std::string extent_argument(const facts::Type& type, const std::string& array,
                              const std::string& count);
  static std::string size_of_element(const facts::Type& pointer);
  void write_buffer(const facts::Function& function, int slot, const InputPiece& piece,
                    Words& arguments);
  std::string container_argument(const facts::Type& type, const std::string& hint,
                                 const InputPiece& piece);
  std::string stream_argument(const facts::Type& type, const std::string& hint,
                              const InputPiece& piece);
  void write_input(const facts::Function& function, int slot, bool is_last, Words& arguments);
};

}  // namespace reprise::source
