#pragma once

#include <array>
#include <functional>

#include "fuzzer/mutators/fields.h"

namespace reprise {

/// How a mutant differs from its parent, in terms that recur from one mutant to the next. Each is
/// a short hash.
struct EditTraits {
  enum Trait {
    field,          ///< The dozen bytes before the changed word.
    near,           ///< The last four of those.
    word,           ///< What stands there now.
    word_in_field,  ///< That word at that place.
    sort,           ///< The sort of word: none, a keyword, a number, text or other bytes.
    length,         ///< Of the whole input, roughly.
    count
  };

  std::array<uint16_t, count> hashes{};
  bool is_keyword = false;
  bool is_known = false;  ///< False for a test case that was not described.
};

/// The part of `mutant` that differs from `parent`, without the lengths that were mended before it.
Extent changed_extent(ByteView parent, ByteView mutant);

/// Describes the first message of `mutant` that `parent` lacks, against the one most like it. If
/// there is none, it describes the new order.
EditTraits describe_edit(std::span<const Bytes> parent, std::span<const Bytes> mutant,
                         const std::function<bool(ByteView)>& is_keyword);

}  // namespace reprise
