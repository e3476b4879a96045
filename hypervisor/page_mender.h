#pragma once

#include <cstdint>

namespace reprise {

/// Makes the page at `live` equal to the one at `saved`, and returns whether it differed. Most of a
/// dirty page is unchanged and loads are cheaper than stores, so it compares before it copies.
using PageMender = bool (*)(uint8_t* live, const uint8_t* saved);

bool mend_page_by_words(uint8_t* live, const uint8_t* saved);
/// Needs AVX2.
bool mend_page_by_vectors(uint8_t* live, const uint8_t* saved);

/// Vectors where the CPU has them, except under emulation, which splits them into words again.
PageMender fastest_page_mender();

}  // namespace reprise
