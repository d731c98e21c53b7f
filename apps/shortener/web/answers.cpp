#include "shortener/web/answers.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>

#include "shortener/link/timestamp.hpp"

namespace throttle::shortener {
namespace {

namespace json = boost::json;

json::value text_or_null(std::string_view text) { return text.empty() ? json::value() : json::value(text); }

json::value time_or_null(std::optional<base::Millis> unix_ms) {
  return unix_ms ? json::value(format_timestamp(*unix_ms)) : json::value();
}

std::string date_of(base::Millis unix_ms) {
  const std::string timestamp = format_timestamp(unix_ms);
  return timestamp.substr(0, timestamp.find('T'));
}

json::object link_object(const Link& link, std::string_view base_url) {
  return {{"id", link.id},
          {"code", link.code},
          {"short_url", short_url(base_url, link.code)},
          {"url", link.url},
          {"title", text_or_null(link.title)},
          {"created_at", time_or_null(link.created_at)},
          {"expires_at", time_or_null(link.expires_at)},
          {"clicks", link.clicks}};
}

}  // namespace

std::string short_url(std::string_view base_url, std::string_view code) { return fmt::format("{}/{}", base_url, code); }

std::string link_json(const Link& link, std::string_view base_url) {
  return json::serialize(link_object(link, base_url));
}

std::string link_page_json(std::span<const Link> links, std::string_view next, std::string_view base_url) {
  json::array listed;
  for (const Link& link : links) listed.emplace_back(link_object(link, base_url));
  return json::serialize(json::object{{"links", std::move(listed)}, {"next", text_or_null(next)}});
}

std::string stats_json(const LinkStats& stats) {
  json::array days;
  for (const auto& [day, clicks] : stats.days)
    days.emplace_back(json::object{{"date", date_of(day)}, {"clicks", clicks}});
  json::array referrers;
  for (const auto& [host, clicks] : stats.referrers)
    referrers.emplace_back(json::object{{"host", host}, {"clicks", clicks}});
  return json::serialize(
      json::object{{"clicks", stats.clicks}, {"days", std::move(days)}, {"referrers", std::move(referrers)}});
}

std::string owner_json(const std::optional<std::string>& name) {
  return json::serialize(json::object{{"name", text_or_null(name.value_or(""))}});
}

std::string with_ignored(std::string object, std::span<const std::string> names) {
  if (names.empty()) return object;
  object.pop_back();  // Its closing brace.
  return fmt::format(R"({},"ignored":{}}})", object, json::serialize(json::array(names.begin(), names.end())));
}

}  // namespace throttle::shortener
