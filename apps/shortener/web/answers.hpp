#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "shortener/database/clicks.hpp"
#include "shortener/link/link.hpp"

// The JSON that the API answers with.
namespace throttle::shortener {

std::string short_url(std::string_view base_url, std::string_view code);

std::string link_json(const Link& link, std::string_view base_url);

/// `next` is the path of the next page, or empty.
std::string link_page_json(std::span<const Link> links, std::string_view next, std::string_view base_url);

std::string stats_json(const LinkStats& stats);

std::string owner_json(const std::optional<std::string>& name);

/// An object that has members, with "ignored" after them if there are any such `names`.
std::string with_ignored(std::string object, std::span<const std::string> names);

}  // namespace throttle::shortener
