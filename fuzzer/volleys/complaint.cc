#include "fuzzer/volleys/complaint.h"

#include <algorithm>

#include "base/text.h"
#include "fuzzer/mutators/fields.h"

namespace reprise {

Complaint::Complaint(ByteView request, const Reply& reply) {
  if (!reply.is_refusal) return;
  // Plain double quotes mostly frame the reply's own JSON.
  const std::string text = replaced(reply.text, "\\\"", "'");
  for (size_t at = 0; (at = text.find_first_of("'`", at)) != kNowhere;) {
    const size_t end = std::min(text.find_first_of("'`", at + 1), text.size());
    // Of a path, such as disk.size, the last part is the field.
    const Extent last = widened_to_names(bytes_of(text), {end, 0});
    const std::string name = text.substr(last.start, last.size);
    if (name.size() > 1) (contains(text_of(request), name) ? blamed : wanted).push_back(name);
    at = end + 1;
  }
}

bool Complaint::is_answered_by(ByteView variant, Extent change) const {
  constexpr size_t kMostBytesToValue = 8;
  return std::ranges::any_of(blamed, [&](const std::string& name) {
    const size_t at = text_of(variant).find(name);
    return at == kNowhere || change.start - (at + name.size()) <= kMostBytesToValue;
  });
}

}  // namespace reprise
