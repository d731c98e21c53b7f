#include "shortener/link/link_fields.hpp"

#include <fmt/core.h>

#include <boost/json/parse.hpp>

#include "shortener/link/code.hpp"
#include "shortener/link/timestamp.hpp"
#include "shortener/link/title.hpp"
#include "shortener/link/url.hpp"

namespace throttle::shortener {
namespace {

namespace json = boost::json;

json::object parse_object(std::string_view body) {
  json::error_code error;
  json::value value = json::parse(body, error);
  if (error) throw BadRequest{400, fmt::format("The body is not valid JSON: {}.", error.message())};
  if (!value.is_object()) throw BadRequest{400, R"(The body must be an object, as in {"url":"https://example.com"}.)"};
  return std::move(value.get_object());
}

std::string_view text_of(const json::value& value) {
  if (!value.is_string()) throw std::invalid_argument{"must be a string"};
  return value.get_string();
}

std::string read_url(const json::value& value, std::span<const std::string> own_base_urls) {
  if (value.is_null()) throw std::invalid_argument{"is required"};
  std::string url = checked_url(text_of(value));
  for (const std::string& base_url : own_base_urls) {
    if (is_short_link(url, base_url)) throw std::invalid_argument{"is already a short link of this service"};
  }
  return url;
}

std::string read_code(const json::value& value) { return value.is_null() ? "" : checked_code(text_of(value)); }

std::string read_title(const json::value& value) { return value.is_null() ? "" : checked_title(text_of(value)); }

std::optional<base::Millis> read_expiry(const json::value& value, base::Millis unix_ms) {
  if (value.is_null()) return std::nullopt;
  const auto expiry = parse_timestamp(text_of(value));
  if (!expiry) throw std::invalid_argument{"must be an RFC 3339 time with a zone, such as 2035-01-31T12:00:00Z"};
  if (*expiry <= unix_ms) throw std::invalid_argument{"must be in the future"};
  return expiry;
}

}  // namespace

LinkFields parse_link_fields(std::string_view body, Change change, std::span<const std::string> own_base_urls,
                             base::Millis unix_ms) {
  json::object unread = parse_object(body);
  if (change == Change::create) unread.emplace("url", nullptr);  // so that a missing one is an error

  LinkFields fields;
  const auto read = [&](const char* name, const char* noun, const auto& reader) {
    const json::value* const value = unread.if_contains(name);
    if (value == nullptr) return;
    try {
      reader(*value);
    } catch (const std::invalid_argument& error) {
      fields.errors.push_back({name, fmt::format("The {} {}.", noun, error.what())});
    }
    unread.stable_erase(name);
  };
  LinkEdit& given = fields.given;
  read("url", "URL", [&](const json::value& value) { given.url = read_url(value, own_base_urls); });
  if (change == Change::create) read("code", "code", [&](const json::value& value) { fields.code = read_code(value); });
  read("title", "title", [&](const json::value& value) { given.title = read_title(value); });
  read("expires_at", "expiry",
       [&](const json::value& value) { given.expires_at.emplace(read_expiry(value, unix_ms)); });
  for (const auto& field : unread) fields.ignored.emplace_back(field.key());
  return fields;
}

}  // namespace throttle::shortener
