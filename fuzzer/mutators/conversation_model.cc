#include "fuzzer/mutators/conversation_model.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "fuzzer/mutators/choice_model.h"
#include "protocols/models/message_model.h"
#include "protocols/models/packet_capture.h"

namespace reprise {
namespace {

/// Every step costs system calls, so conversations stop growing here. Seeds may be longer.
constexpr size_t kMaxGrownSteps = 24;
constexpr uint32_t kMutatedConnections = 3;

std::unique_ptr<MessageModel> message_model_for(const InputSpec& spec) {
  switch (spec.protocol) {
    case Protocol::raw:
      return raw_model();
    case Protocol::lines:
      return lines_model();
    case Protocol::http:
      return http_model(spec);
    case Protocol::dns:
      return dns_model();
    case Protocol::smtp:
      return smtp_model();
    case Protocol::protobuf:
      return protobuf_model(spec);
    case Protocol::binary:
      return binary_model(spec);
    default:
      return document_model(spec);
  }
}

/// A command that reads a file, or one document from its standard input, holds no conversation.
Conversation::iterator some_step(Conversation& steps, Rng& rng) {
  return steps.begin() + static_cast<ptrdiff_t>(rng.below(steps.size()));
}

/// Often at the end, where the state that the earlier steps built is complete.
void insert_steps(Conversation& steps, const Conversation& more, Rng& rng) {
  const size_t limit = std::max(steps.size(), kMaxGrownSteps);
  steps.insert(rng.one_in(2) ? steps.end() : some_step(steps, rng), more.begin(), more.end());
  while (steps.size() > limit) steps.erase(some_step(steps, rng));
}

/// Sends `rival` on another connection, at the same time as one of the steps.
void insert_rival(Conversation& steps, Step rival, Rng& rng) {
  const auto step = rng.one_in(2) ? steps.end() - 1 : some_step(steps, rng);
  if (!step->has_message() || !rival.has_message() || steps.size() >= kMaxGrownSteps) return;
  rival.verb = Step::Verb::push;
  rival.number = (step->number + 1) % kMutatedConnections;
  // The request on a connection that is already open tends to be served first.
  if (rng.one_in(2)) std::swap(rival.message, step->message);
  steps.insert(step, std::move(rival));
}

/// Changes when and where messages travel, but not what they say.
void mutate_delivery(Conversation& steps, Values& values) {
  Rng& rng = values.rng;
  const auto step = some_step(steps, rng);
  if (!step->has_message()) {
    steps.erase(step);
    return;
  }
  Step copy = *step;
  switch (rng.below(8)) {
    case 0:
      step->number = static_cast<uint32_t>(rng.below(kMutatedConnections));
      break;
    case 1:
      step->verb = step->verb == Step::Verb::send ? Step::Verb::push : Step::Verb::send;
      break;
    case 2:
      copy.verb = Step::Verb::part;
      copy.message.resize(rng.below(copy.message.size()));
      step->message.erase(0, copy.message.size());
      steps.insert(step, copy);
      break;
    case 3:
      steps.insert(step + 1, {Step::Verb::close, copy.number});
      break;
    case 4: {
      // One pause at most: a service's own timers count towards the run's time limit.
      const Step pause{Step::Verb::sleep, values.one_of({20U, 1100U, 5100U})};
      std::erase_if(steps, [](const Step& other) { return other.verb == Step::Verb::sleep; });
      insert_steps(steps, {pause}, rng);
      break;
    }
    default:
      // The message races with the next one, or with itself, from another connection.
      step->verb = Step::Verb::push;
      step->number = (step->number + 1) % kMutatedConnections;
      if (step + 1 == steps.end() || rng.one_in(3)) steps.insert(step + 1, copy);
  }
}

class ConversationModel : public InputModel {
 public:
  explicit ConversationModel(const std::string& input_spec)
      : spec_(input_spec), messages_(message_model_for(spec_)) {}

  std::vector<Bytes> import_seed(ByteView file) const override {
    if (!is_packet_capture(text_of(file))) {
      std::string problem;
      parse_conversation(text_of(file), spec_, &problem);
      if (!problem.empty()) throw UsageError(problem);
      return {Bytes(file.begin(), file.end())};
    }
    std::vector<Bytes> inputs;
    size_t gaps = 0;
    for (const Conversation& steps : conversations_in_capture(text_of(file), spec_, &gaps)) {
      for (size_t start = 0; start < steps.size(); start += kMaxGrownSteps) {
        const auto part =
            std::span(steps).subspan(start).first(std::min(kMaxGrownSteps, steps.size() - start));
        inputs.push_back(write({part.begin(), part.end()}));
      }
    }
    if (inputs.empty()) throw UsageError("no client sends TCP or UDP data in this capture");
    if (gaps != 0) {
      log_warning(
          "a capture lacks bytes in {} places, where messages were completed by guess; record with "
          "`tcpdump -s 0`",
          gaps);
    }
    return inputs;
  }

  Bytes generate(const MutationTools& tools) const override {
    Values values(tools);
    return write(generated(values));
  }

  std::vector<Bytes> tour(const MutationTools& tools) const override {
    Values values(tools);
    std::vector<Bytes> inputs;
    for (std::vector<std::string>& series : messages_->tour(values))
      inputs.push_back(write(steps_of(std::move(series))));
    return inputs;
  }

  void mutate(Bytes& input, const MutationTools& tools) const override {
    Values values(tools);
    Conversation steps = read(input);
    if (tools.focus > 0 && tools.focus < input.size() && !steps.empty() && !values.rng.one_in(3)) {
      const size_t steps_to_focus = read(ByteView(input).first(tools.focus + 1)).size();
      mutate_at_focus(steps, std::clamp<size_t>(steps_to_focus, 1, steps.size()) - 1, values);
      input = write(steps);
      return;
    }
    do {
      if (steps.empty()) {
        steps = generated(values);
      } else if (spec_.takes_whole_input() || !values.rng.one_in(4)) {
        mutate_step(steps, steps, values);
      } else {
        rearrange(steps, values);
      }
    } while (values.rng.one_in(3));
    input = write(steps);
  }

  void splice(Bytes& input, ByteView other, const MutationTools& tools) const override {
    Values values(tools);
    Rng& rng = values.rng;
    Conversation steps = read(input);
    Conversation donor = read(other);
    if (steps.empty() || donor.empty()) return mutate(input, tools);
    if (spec_.takes_whole_input() || rng.one_in(5)) {
      mutate_step(steps, donor, values);
    } else if (spec_.protocol == Protocol::http && rng.one_in(3)) {
      // Unlike the messages of a session, a request means the same on any connection.
      insert_rival(steps, rng.pick(donor), rng);
    } else if (rng.one_in(2)) {
      insert_steps(steps, {rng.pick(donor)}, rng);
    } else {
      if (rng.one_in(2)) donor.erase(donor.begin(), some_step(donor, rng));
      insert_steps(steps, donor, rng);
    }
    input = write(steps);
  }

  void mutate_rest(Bytes& input, size_t kept, ByteView other,
                   const MutationTools& tools) const override {
    std::vector<size_t> starts;
    Conversation steps = parse_conversation(text_of(input), spec_, nullptr, &starts);
    const size_t most = std::max(steps.size(), kMaxGrownSteps);
    const size_t count =
        std::min<size_t>(std::ranges::lower_bound(starts, kept) - starts.begin(), steps.size());
    Bytes rest = write({steps.begin() + static_cast<ptrdiff_t>(count), steps.end()});
    steps.resize(count);

    MutationTools rest_tools = tools;
    rest_tools.focus -= std::min(tools.focus, kept);
    if (tools.rng.one_in(3)) {
      Conversation donor = read(other);
      if (donor.size() > 1) donor = {tools.rng.pick(donor)};
      splice(rest, write(donor), rest_tools);
    } else {
      mutate(rest, rest_tools);
    }
    for (Step& step : read(rest)) {
      if (steps.size() < most) steps.push_back(std::move(step));
    }
    // A seed may lay out its messages otherwise than `write` would.
    input.resize(kept);
    input.insert(input.end(), rest.begin(), rest.end());
    if (read(input) != steps) input = write(steps);
  }

  std::vector<Bytes> messages(ByteView input) const override {
    std::vector<Bytes> sent;
    for (const Step& step : read(input)) {
      if (step.has_message()) sent.push_back(to_bytes(step.message));
    }
    return sent;
  }

  bool holds_conversations() const override { return !spec_.takes_whole_input(); }

  Bytes join(const std::vector<Bytes>& messages) const override {
    Conversation steps;
    for (const Bytes& message : messages)
      steps.push_back({.message = std::string(text_of(message))});
    return write(steps);
  }

  void mutate_message(Bytes& message, ByteView donor, const MutationTools& tools) const override {
    Values values(tools);
    std::string text(text_of(message));
    messages_->mutate(text, text_of(donor), values);
    message = to_bytes(text);
  }

  Bytes replaced(ByteView message, Extent part, ByteView with) const override {
    return to_bytes(messages_->replaced(text_of(message), part, text_of(with)));
  }

  void pass_over(Bytes& input, const Words& faults) const override {
    if (spec_.server_errors || spec_.table["openapi"]) input = write(read(input), faults);
  }

  std::vector<Bytes> reductions(ByteView input) const override {
    const Conversation steps = read(input);
    std::vector<Bytes> smaller;
    const Words known_faults = known_faults_in(text_of(input));
    if (!known_faults.empty()) smaller.push_back(write(steps));
    const auto offer = [&](const Conversation& candidate) {
      Bytes bytes = write(candidate, known_faults);
      if (!bytes.empty() && bytes.size() < input.size()) smaller.push_back(std::move(bytes));
    };
    Conversation plain;
    for (const Step& step : steps) {
      if (step.has_message()) plain.push_back({.message = step.message});
    }
    offer(plain);
    for (size_t i = std::min(steps.size(), kMaxGrownSteps); i-- > 0;) {
      Conversation fewer = steps;
      fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
      offer(fewer);
    }
    return smaller;
  }

 private:
  Conversation read(ByteView input) const { return parse_conversation(text_of(input), spec_); }
  Bytes write(const Conversation& steps, const Words& known_faults = {}) const {
    return to_bytes(write_conversation(steps, spec_, known_faults));
  }

  static Conversation steps_of(std::vector<std::string> messages) {
    Conversation steps;
    for (std::string& message : messages) steps.push_back({.message = std::move(message)});
    return steps;
  }
  Conversation generated(Values& values) const { return steps_of(messages_->generate(values)); }

  void mutate_step(Conversation& steps, const Conversation& donors, Values& values) const {
    const std::string donor = values.rng.pick(donors).message;
    Step& step = values.rng.pick(steps);
    if (step.has_message()) messages_->mutate(step.message, donor, values);
  }

  /// Builds on the step that earned the input its place. An entry that found a block is never
  /// trimmed, so its descendants get shorter only by trying without the other steps.
  void mutate_at_focus(Conversation& steps, size_t focus, Values& values) const {
    const std::string donor = values.rng.pick(steps).message;
    if (!steps[focus].has_message()) return rearrange(steps, values);
    messages_->mutate(steps[focus].message, donor, values);
    if (values.rng.one_in(4)) return;
    steps.resize(focus + 1);
    if (values.rng.one_in(2)) steps = {{.message = steps.back().message}};
  }

  void rearrange(Conversation& steps, Values& values) const {
    Rng& rng = values.rng;
    const auto step = some_step(steps, rng);
    const uint64_t choice = rng.below(10);
    if (choice == 0 && steps.size() > 1) {
      steps.erase(step);
    } else if (choice <= 2 && steps.size() > 1) {
      std::iter_swap(step, some_step(steps, rng));
    } else if (choice <= 4) {
      Conversation copies(step->has_message() && rng.one_in(12) ? rng.between(2, 17) : 1, *step);
      if (rng.one_in(2)) mutate_step(copies, steps, values);
      if (step->has_message()) insert_steps(steps, copies, rng);
    } else if (choice <= 6 || steps.size() >= kMaxGrownSteps) {
      insert_steps(steps, generated(values), rng);
    } else {
      mutate_delivery(steps, values);
    }
  }

  InputSpec spec_;
  std::unique_ptr<MessageModel> messages_;
};

}  // namespace

std::unique_ptr<InputModel> make_input_model(const TargetSettings& settings) {
  if (settings.workload.kind == Workload::choices) return make_choice_model();
  if (!settings.workload.has_driver()) return nullptr;
  const InputSpec spec(settings.workload.input_table);
  if (spec.takes_whole_input() && spec.protocol == Protocol::raw) return nullptr;
  return std::make_unique<ConversationModel>(settings.workload.input_table);
}

}  // namespace reprise
