#include "agents/driver/input_steps.h"

#include <algorithm>

#include "agents/driver/guest_calls.h"
#include "agents/runtime/include/reprise.h"

namespace reprise {

InputSteps::InputSteps(std::string_view input, const InputSpec& spec)
    : spec_(spec),
      input_(input),
      parsed_text_(input),
      steps_(parse_conversation(input, spec, nullptr, &starts_)) {}

bool InputSteps::pass_boundary(size_t next) {
  if (next == 0) return false;
  input_ = {input_.data(), reprise_boundary(starts_[next])};
  if (input_ == parsed_text_) return false;

  parsed_text_ = input_;
  const Conversation played(steps_.begin(), steps_.begin() + static_cast<ptrdiff_t>(next));
  const size_t start = starts_[next];
  steps_ = parse_conversation(input_, spec_, nullptr, &starts_);
  if (steps_.size() <= next || starts_[next] != start ||
      !std::equal(played.begin(), played.end(), steps_.begin())) {
    restart_run();
  }
  return true;
}

}  // namespace reprise
