#include "upstream_quota.hpp"

#include <algorithm>
#include <limits>

namespace throttle::app {
namespace {

constexpr std::int64_t kUnstated = std::numeric_limits<std::int64_t>::max();

std::string_view without_x_prefix(std::string_view name) {
  return base::starts_with_ignoring_case(name, "X-") ? name.substr(2) : name;
}

// The reset belongs with the other two, though we send it only with a refusal.
bool is_replaced_by(base::Fields ours, const base::Field& header) {
  const bool is_reset = base::equal_ignoring_case(header.name, "X-RateLimit-Reset");
  return !base::find_field(ours, is_reset ? "X-RateLimit-Limit" : header.name).empty();
}

bool is_quota_header(const base::Field& header) {
  return base::starts_with_ignoring_case(without_x_prefix(header.name), "RateLimit");
}

// The IETF drafts have spelt it "remaining=3", "r=3" and "a=3", in a list of any number of policies.
std::int64_t least_in_ietf_header(std::string_view policies) {
  std::int64_t least = kUnstated;
  while (!policies.empty()) {
    for (std::string_view parameters = base::take_until(policies, ','); !parameters.empty();) {
      std::string_view value = base::trim(base::take_until(parameters, ';'));
      const std::string_view name = base::take_until(value, '=');
      if (name == "r" || name == "a" || name == "remaining") {
        least = std::min(least, base::parse_integer(value).value_or(kUnstated));
      }
    }
  }
  return least;
}

std::int64_t remaining_in(const base::Field& header) {
  const std::string_view name = without_x_prefix(header.name);
  if (base::equal_ignoring_case(name, "RateLimit")) return least_in_ietf_header(header.value);
  if (base::equal_ignoring_case(name, "RateLimit-Remaining"))
    return base::parse_integer(header.value).value_or(kUnstated);
  return kUnstated;
}

}  // namespace

void keep_tighter_quota(http::UpstreamResponse& response, std::int64_t our_remaining) {
  if (response.added.empty() || std::ranges::none_of(response.headers, is_quota_header)) return;
  std::int64_t theirs = kUnstated;
  for (const base::Field& header : response.headers) theirs = std::min(theirs, remaining_in(header));
  // When the upstream refuses, its headers tell the client when to come back.
  if (theirs < our_remaining || (theirs == our_remaining && response.status == 429)) {
    response.added = {};
  } else {
    std::erase_if(response.headers, [&](const base::Field& header) {
      return is_quota_header(header) && is_replaced_by(response.added, header);
    });
  }
}

}  // namespace throttle::app
