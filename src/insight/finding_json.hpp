#pragma once

#include <boost/json/array.hpp>
#include <span>

#include "insight/finding.hpp"

namespace throttle::insight {

/// What to_json() writes, for a larger document.
boost::json::array to_json_array(std::span<const Finding> findings);

}  // namespace throttle::insight
