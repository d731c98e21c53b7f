#include "admin/assignment_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace throttle::admin {
namespace {

constexpr std::string_view kExamplePlan = R"({"plan":"pro"})";
constexpr std::string_view kExampleOverride = R"({"limit":"600/1m"})";

/// Null if the body is, too. A missing member must not be taken for an undo.
boost::json::value only_member(std::string_view body, std::string_view name, std::string_view example) {
  boost::json::error_code error;
  const boost::json::value parsed = boost::json::parse(body, error);
  if (!error && parsed.is_null()) return nullptr;
  if (!parsed.is_object()) {
    throw base::UsageError{
        fmt::format("the body is not a JSON object such as {}{}", example, error ? ": " + error.message() : "")};
  }
  for (const auto& member : parsed.get_object()) {
    if (member.key() == name) continue;
    throw base::UsageError{fmt::format("{} is unknown: send {}", base::in_quotes(member.key()), example)};
  }
  if (parsed.get_object().empty()) throw base::UsageError{fmt::format(R"("{}" is missing: send {})", name, example)};
  return parsed.at(name);
}

/// Empty unless it is one line of text.
std::string_view line_in(const boost::json::value& value) {
  if (!value.is_string()) return {};
  const std::string_view text = value.get_string();
  return text.find('\n') == std::string_view::npos ? base::trim(text) : std::string_view{};
}

}  // namespace

std::string read_plan_order(std::string_view body) {
  const boost::json::value plan = only_member(body, "plan", kExamplePlan);
  if (!plan.is_null() && line_in(plan).empty()) {
    throw base::UsageError{fmt::format(R"("plan" must be a name, as in {}, or null to undo)", kExamplePlan)};
  }
  return std::string{line_in(plan)};
}

std::string read_override_order(std::string_view body) {
  const boost::json::value limit = only_member(body, "limit", kExampleOverride);
  if (limit.is_null()) return {};
  std::vector<std::string_view> lines{line_in(limit)};
  if (limit.is_array() && !limit.get_array().empty()) {
    lines.clear();
    for (const boost::json::value& each : limit.get_array()) lines.push_back(line_in(each));
  }
  if (std::ranges::any_of(lines, &std::string_view::empty)) {
    throw base::UsageError{
        R"("limit" must be text such as "600/1m" or "unlimited", a list of limits, or null to undo)"};
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace throttle::admin
