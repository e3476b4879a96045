#pragma once

#include <string>

#include "base/bytes.h"

namespace reprise {

/// The tokens of a dictionary in AFL's syntax: one `name@level="value"` a line, where the name and
/// the level are optional and the value may hold \\, \" and \xNN. Tokens above `max_level` are left
/// out. Throws UsageError that reads "FILE_NAME:LINE: cause".
std::vector<Bytes> parse_dictionary(std::string_view text, std::string_view file_name,
                                    unsigned max_level);

/// `argument` is FILE, FILE@LEVEL (the level is 0 otherwise), or a folder with a token in each
/// file.
std::vector<Bytes> load_dictionary(const std::string& argument);

}  // namespace reprise
