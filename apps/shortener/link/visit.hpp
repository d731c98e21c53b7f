#pragma once

#include <string>

#include "base/field.hpp"

// What a visit's headers mean for the statistics. Every redirect asks, so nothing here allocates.
namespace throttle::shortener {

/// Whether nobody has clicked: a chat or a crawler fetches the link to show a preview of it, or a browser in advance.
bool is_preview(base::Fields headers);

/// Sets `out` to the host of the page that the visitor came from, in lower case. Empty unless it is a name in
/// ASCII that is short enough for DNS.
void assign_referrer_host(std::string& out, base::Fields headers);

}  // namespace throttle::shortener
