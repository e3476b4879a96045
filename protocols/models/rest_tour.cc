// The part of RestRequests that goes through an API one case at a time.

#include <map>

#include "base/text.h"
#include "protocols/models/rest_requests.h"

namespace reprise {
namespace {

constexpr size_t kValidTrials = 3;
constexpr size_t kMostSpoiltValues = 24;
constexpr size_t kBodySamples = 6;

/// The request with each value of its JSON body in turn made null and made empty, and with no body
/// at all.
void add_spoilt_bodies(const std::string& text, std::vector<std::string>& trials) {
  const HttpMessage request(text);
  if (request.body.empty()) return;
  trials.push_back(http_with_content(request.head, ""));
  const Json body = Json::parse(request.body);
  if (!body) return;
  trials.push_back(http_with_content(request.head, body.kind == Json::Kind::array ? "{}" : "[]"));
  std::vector<const Json*> values{&body};
  for (size_t i = 0; i < std::min(values.size(), kMostSpoiltValues); ++i) {
    const Json& value = *values[i];
    const char* empty = value.kind == Json::Kind::object  ? "{}"
                        : value.kind == Json::Kind::array ? "[]"
                                                          : "\"\"";
    for (const char* other : {"null", empty}) {
      std::string spoilt(request.body);
      spoilt.replace(value.source.data() - request.body.data(), value.source.size(), other);
      if (spoilt != request.body) trials.push_back(http_with_content(request.head, spoilt));
    }
    for (const Json& child : value) {
      values.push_back(&child);
      if (value.kind == Json::Kind::array) break;
    }
  }
}

}  // namespace

std::vector<std::string> RestRequests::trials_of(const Operation& operation, Values& values) const {
  const auto twisted = [&](Twist twist) {
    twist.only_required = true;
    return request(operation, twist, values);
  };
  std::vector<std::string> trials{twisted({})};
  if (contains(operation.path, "{")) trials.push_back(twisted({.has_own_id = true}));
  if (!credentials().empty()) trials.push_back(twisted({.has_credentials = false}));
  if (find_operation(operations_, {}, operation.path) == &operation) {
    trials.push_back("TRACE" + trials.front().substr(operation.method.size()));
  }
  for (const Json* parameter : operation.parameters) {
    const bool is_in_path = (*parameter)["in"].text == "path";
    trials.push_back(twisted({.spoilt = parameter}));
    if (!is_in_path && (*parameter)["required"].is_true())
      trials.push_back(twisted({.left_out = parameter}));
  }
  std::string fullest;
  for (size_t i = 0; i < kBodySamples; ++i) {
    std::string sample = request(operation, {}, values);
    if (sample.size() > fullest.size()) fullest = sample;
    if (i < kValidTrials && std::ranges::count(trials, sample) == 0)
      trials.push_back(std::move(sample));
  }
  add_spoilt_bodies(fullest, trials);
  return trials;
}

std::vector<std::vector<std::string>> RestRequests::tour(Values& values) const {
  std::multimap<size_t, std::vector<std::string>> by_turn;
  for (const Operation& operation : operations_) {
    size_t turn = 0;
    for (std::string& trial : trials_of(operation, values)) {
      // Only the first makes its resource, since a fault in making it would hide all the others.
      std::vector<std::string> requests = ways_to(operation, /*creates=*/turn == 0, values);
      if (turn > 0) requests.resize(std::min<size_t>(requests.size(), 1));
      requests.push_back(std::move(trial));
      by_turn.emplace(turn++, std::move(requests));
    }
  }
  std::vector<std::vector<std::string>> sequences;
  for (auto& [turn, requests] : by_turn) sequences.push_back(std::move(requests));
  return sequences;
}

}  // namespace reprise
