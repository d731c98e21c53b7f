#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/ip_address.hpp"

namespace throttle::shortener {

/// The host of a URL in ASCII: as it is written if it is that already, and else as browsers convert it (UTS 46).
/// Nothing if browsers refuse it, or if it has an empty label or a sign that no site's name has.
std::optional<std::string> ascii_host(std::string_view written);

/// An ASCII host as people read it. A label that is not sound punycode is kept.
std::string unicode_host(std::string_view ascii);

/// The address that browsers read in an ASCII host, such as "[::1]", "2130706433" or "0x7f.1". Nothing for a name.
std::optional<base::IpAddress> address_of_host(std::string_view host);

}  // namespace throttle::shortener
