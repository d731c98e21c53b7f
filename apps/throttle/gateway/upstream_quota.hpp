#pragma once

#include <cstdint>

#include "http/relay.hpp"

namespace throttle::app {

/// If the upstream says that it has less remaining, drops our quota headers. Otherwise ours replace their namesakes,
/// and its others, such as x-ratelimit-remaining-tokens, pass.
void keep_tighter_quota(http::UpstreamResponse& response, std::int64_t our_remaining);

}  // namespace throttle::app
