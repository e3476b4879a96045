#include "fuzzer/sequences/repertoire.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "fuzzer/sequences/weighted_pick.h"
#include "fuzzer/sequences/words.h"

namespace reprise {
namespace {

constexpr size_t kMaxRequests = 256;
/// A reply that echoes its request, or lists what exists, has kinds without end.
constexpr size_t kMaxReplyKinds = 8;
constexpr size_t kMaxContexts = 1024;
constexpr double kDullShare = 0.4;

bool is_text(std::string_view message) {
  return std::ranges::none_of(message, [](char c) { return c >= 0 && c < '\t'; });
}

}  // namespace

void Repertoire::add(const Bytes& message, bool is_from_seed) {
  if (knows(message) || requests_.size() == kMaxRequests) return;
  const std::string_view text = text_of(message);
  const bool is_http = contains(text, " HTTP/1.");
  const bool has_new_verb = verbs_.insert(without_ids(text, is_http ? 2 : 1)).second;
  Request& request = requests_.emplace_back();
  request.is_major = is_from_seed || has_new_verb;
  const auto add_form = [&](Bytes form) {
    if (places_.try_emplace(form, requests_.size() - 1, request.forms.size()).second) {
      request.forms.push_back({std::move(form)});
    }
  };
  add_form(message);
  if (!is_text(text) || contains(text, "{{")) return;
  for (const std::string_view id : ids_in(text)) {
    for (const std::string_view placeholder : {"{{id}}", "{{id.2}}", "{{*}}"}) {
      add_form(
          to_bytes(std::string(text).replace(id.data() - text.data(), id.size(), placeholder)));
    }
  }
}

std::vector<size_t> Repertoire::note_replies(const std::vector<Exchange>& exchanges) {
  std::vector<size_t> novel;
  Context context{};
  for (size_t i = 0; i < exchanges.size(); ++i) {
    const std::optional<Reply>& reply = exchanges[i].reply;
    const auto place = places_.find(exchanges[i].message);
    if (place == places_.end() || !reply) continue;
    const auto [index, form] = place->second;
    Request& request = requests_[index];
    const bool is_accepted = !reply->is_refusal;
    request.forms[form].tally.add(is_accepted);
    request.tally.add(is_accepted);
    request.after[{0, context.second}].add(is_accepted);
    if (context.first != 0 && request.after.size() < kMaxContexts) {
      request.after[context].add(is_accepted);
    }
    if (is_accepted && request.is_conditional()) context = {context.second, index + 1};
    if (request.reply_kinds.size() < kMaxReplyKinds &&
        request.reply_kinds.insert(kind_of(*reply)).second) {
      novel.push_back(i);
    }
  }
  return novel;
}

double Repertoire::Request::rate_after(Context context) const {
  double rate = 0.5;
  for (const Context& key : {Context{0, context.second}, context}) {
    if (const auto known = after.find(key); known != after.end()) rate = known->second.rate(rate);
  }
  return rate;
}

Repertoire::Walk Repertoire::start_walk(double absent, Rng& rng) const {
  const auto majors = static_cast<double>(std::ranges::count(requests_, true, &Request::is_major));
  // Together the others are a quarter as many.
  const double minor_share = std::min(majors / 4 / (static_cast<double>(size()) - majors + 1), 1.0);
  const bool knows_states = std::ranges::any_of(requests_, &Request::is_conditional);
  Walk walk{.avoids_refusals = knows_states && !rng.one_in(4)};
  while (walk.swarm.empty()) {
    for (size_t i = 0; i < size(); ++i) {
      const Request& request = requests_[i];
      // What is always accepted mostly either does nothing or undoes everything.
      const bool is_dull = knows_states && request.tally.accepted == request.tally.sent;
      const double share =
          (1 - absent) * (is_dull ? kDullShare : 1) * (request.is_major ? 1 : minor_share);
      if (rng.fraction() < share) walk.swarm.push_back(i);
    }
  }
  return walk;
}

const Bytes& Repertoire::next(Walk& walk, Rng& rng) const {
  if (!walk.avoids_refusals) return pick_form(requests_[rng.pick(walk.swarm)], rng);
  // Of the requests that may be accepted here, those that seldom are lead deepest.
  const size_t index = pick_weighted(rng, walk.swarm, [&](size_t one) {
    const Request& request = requests_[one];
    return (request.rate_after(walk.context) + 0.05) / (request.tally.rate(0.5) + 0.2);
  });
  const Request& request = requests_[index];
  if (request.is_conditional() && rng.fraction() < request.rate_after(walk.context)) {
    walk.context = {walk.context.second, index + 1};
  }
  return pick_form(request, rng);
}

const Bytes& Repertoire::pick_form(const Request& request, Rng& rng) {
  const auto weight = [&](const Form& form) {
    // Where all forms fare alike, the one that somebody wrote is likeliest to mean something.
    return std::pow(form.tally.rate(0.5), 2) * (&form == request.forms.data() ? 6 : 1);
  };
  return pick_weighted(rng, request.forms, weight).message;
}

}  // namespace reprise
