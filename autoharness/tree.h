#pragma once

#include "autoharness/text.h"
#include "base/files.h"

/// Folders whose contents somebody else chose.
namespace reprise::source {

/// Reprise's own files inside a build's copy of the repository.
inline constexpr std::string_view kOwnFolder = ".reprise";

/// Leaves only folders and plain files below `root`, all open to their owner. A symbolic link that
/// stays inside is replaced by what it names, and any other is removed, so that no later read or
/// write can be led outside. Returns the paths that it removed.
Words make_plain(const fs::path& root);

/// Removes a folder, whatever the modes inside it, and makes it anew.
void make_empty(const fs::path& folder);

/// The plain files below `root`, relative to it and sorted. Follows no link.
Words list_files(const fs::path& root);

/// Copies a plain file with its mode, making the folders above `to`.
void copy_plain_file(const fs::path& from, const fs::path& to);

/// Empty if the file is missing or too large to be source.
std::string text_or_nothing(const fs::path& file);

bool is_header(const fs::path& file);
bool is_cxx_source(const fs::path& file);
bool is_source(const fs::path& file);

/// Whether a file's or a folder's name is that of a test, example, benchmark or fuzzer.
bool names_test(std::string_view name);

/// Going by its path alone: a test, example, benchmark or fuzzer, and no part of the library.
bool is_test_path(const fs::path& file);

/// Going by its path: somebody else's library, kept inside this one.
bool is_vendored_path(const fs::path& file);

/// Whether C or C++ text has a body for the function `name`.
bool defines_function(std::string_view text, std::string_view name);

}  // namespace reprise::source
