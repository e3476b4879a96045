// Targets that are one program and no manifest.
#pragma once

#include "guest_images/manifest/manifest.h"

namespace reprise {

/// For a TARGET that names an ELF file: a harness, or a program built with `reprise cc` that reads
/// standard input. For a Go test, `fuzz_target` is the name after the colon.
Manifest manifest_for_program(const fs::path& program, const std::string& fuzz_target = "");

/// For a TARGET that is a command line with @@ in it, such as "./tool -v @@", or "./tool < @@" for
/// standard input. With "< /dev/null" in their place it is a test. Nothing if its first word is no
/// file. Arguments that name files bring them along.
std::optional<Manifest> manifest_for_command_line(const std::string& line);

/// The TARGET for a command as AFL++ takes it, where no @@ means standard input.
std::string target_of_command(Words command);

}  // namespace reprise
