#pragma once

#include <string>

namespace reprise {

/// What a target's inputs are, and so who plays them and how they are searched.
struct Workload {
  enum Kind {
    bytes,         ///< A harness reads them.
    command,       ///< The driver gives them to a program that it starts.
    conversation,  ///< The driver plays them to a service.
    operations,    ///< A harness plays them as scripts, and can give their grammar.
    choices,       ///< They are the random numbers that a program draws.
    none,          ///< A test, with an ordinary main: only the plan is searched.
  };

  /// A command or a conversation, whichever `input_table` describes.
  static Workload for_driver(std::string input_table);

  bool has_driver() const { return kind == command || kind == conversation; }

  Kind kind = bytes;
  /// For the driver: the manifest's [input] table as JSON, with the files that it names read in.
  std::string input_table;
};

}  // namespace reprise
