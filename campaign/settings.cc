#include "campaign/settings.h"

#include <algorithm>

#include "base/error.h"
#include "base/http/loopback.h"
#include "campaign/broker/redis.h"

namespace reprise::campaign {

const Occasion* Settings::occasion(std::string_view occasion_name) const {
  const auto found = std::ranges::find(occasions, occasion_name, &Occasion::name);
  return found == occasions.end() ? nullptr : &*found;
}

Plan Settings::plan_for(const Occasion& occasion) const {
  Plan adjusted = plan;
  adjusted.set_seconds(occasion.seconds);
  adjusted.set_prune(occasion.prune);
  return adjusted;
}

fs::path Settings::report_folder(uint32_t run) const {
  return kept_reports == 0 ? reports : reports / std::to_string(run);
}

void Settings::refuse_plain_links() const {
  const auto refuse_if_plain = [](const std::string& what, const std::string& url) {
    if (!url.starts_with("http://") || !is_plain_remote_url(url)) return;
    throw UsageError(what + " " + url + " is not on loopback, so it needs TLS; use https://");
  };
  refuse_if_plain("the store", fleet.store);
  for (const Subject& subject : plan.subjects()) {
    if (!subject.options().model_key_variable().empty())
      refuse_if_plain("the model at", subject.options().model_url());
  }
  if (!fleet.broker.empty()) const Redis unconnected(fleet.broker, "");
}

std::vector<std::string> Settings::secret_names() const {
  std::vector<std::string> names;
  names.reserve(trackers.size() + plan.subjects_size());
  for (const TrackerEntry& tracker : trackers) names.push_back(tracker.token_variable);
  for (const Subject& subject : plan.subjects())
    names.push_back(subject.options().model_key_variable());
  return names;
}

std::string located_repository(const std::string& written, const fs::path& base) {
  // As git has it, a colon before the first slash marks a URL or an ssh address.
  std::error_code unreadable;
  if (written.find(':') < written.find('/') && !fs::exists(base / written, unreadable))
    return written;
  const fs::path folder = fs::weakly_canonical(base / written, unreadable);
  return folder.empty() ? base / written : folder;
}

}  // namespace reprise::campaign
