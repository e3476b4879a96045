#include "guest_images/contents/guest_date.h"

#include <google/protobuf/stubs/strutil.h>

#include <cstring>

#include "base/text.h"

namespace reprise {
namespace {

/// 2025-01-01, midnight UTC. A clock at 1970 upsets daemons and cannot jump backwards.
constexpr time_t kEarliestDate = 1'735'689'600;
/// Leaves room for the fault that sets the clock back a little.
constexpr time_t kCertificateAgeS = 60;
constexpr size_t kLargestScannedBytes = 64 << 20;
/// A certificate's dates come early, after its issuer's name.
constexpr size_t kDecodedDigits = 2732;

/// Removes everything up to the end of the next `marker`. False if there is none.
bool skip_past(std::string_view& rest, std::string_view marker) {
  const void* found = ::memmem(rest.data(), rest.size(), marker.data(), marker.size());
  if (found == nullptr) return false;
  rest = {static_cast<const char*>(found) + marker.size(), rest.end()};
  return true;
}

/// Passes over line ends, also where a JSON or C string has them as escapes.
std::string decode_base64_start(std::string_view text) {
  std::string digits;
  while (!text.empty() && digits.size() < kDecodedDigits) {
    if (!take_while(text, "\\").empty()) {
      take(text, 1);
    } else if (take_while(text, " \t\r\n\"").empty()) {
      if (std::isalnum(static_cast<uint8_t>(text[0])) == 0 && !starts_with_any(text, {"+", "/"}))
        break;
      digits += take(text, 1);
    }
  }
  digits.append(-digits.size() % 4, 'A');  // Whatever cut it short, it must decode.
  std::string bytes;
  google::protobuf::Base64Unescape(digits, &bytes);
  return bytes;
}

/// The latest start of validity up to `now`, in DER, in PEM, or in PEM that is encoded once more.
time_t latest_certificate_in(std::string_view contents, time_t now) {
  time_t latest = 0;
  // X.509's Validity: a sequence of a UTCTime and a second time of either form.
  for (const std::string_view start : {"\x30\x1e\x17\x0d", "\x30\x20\x17\x0d"}) {
    for (std::string_view rest = contents; skip_past(rest, start);) {
      const std::string digits = "20" + std::string(rest.substr(0, 13));
      tm fields{};
      if (::strptime(digits.c_str(), "%Y%m%d%H%M%SZ", &fields) == nullptr) continue;
      if (const time_t date = ::timegm(&fields); date <= now) latest = std::max(latest, date);
    }
  }
  for (std::string_view rest = contents; skip_past(rest, "CERTIFICATE-----");) {
    latest = std::max(latest, latest_certificate_in(decode_base64_start(rest), now));
  }
  constexpr std::string_view kEncodedPem = "LS0tLS1CRUdJTiBDRVJUSUZJ";
  for (std::string_view rest = contents; skip_past(rest, kEncodedPem);) {
    const std::string pem = decode_base64_start({rest.begin() - kEncodedPem.size(), rest.end()});
    latest = std::max(latest, latest_certificate_in(pem, now));
  }
  return latest;
}

}  // namespace

time_t choose_guest_date(const ImageTree& tree, time_t now) {
  time_t date = kEarliestDate;
  for (const auto& [path, entry] : tree.entries()) {
    if (!S_ISREG(entry.mode) || entry.contents.size() > kLargestScannedBytes) continue;
    date = std::max(date, latest_certificate_in(text_of(entry.contents), now) + kCertificateAgeS);
  }
  return date;
}

}  // namespace reprise
