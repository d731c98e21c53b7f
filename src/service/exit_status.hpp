#pragma once

#include <functional>
#include <string_view>

namespace throttle::service {

/// What `work` returns. If it throws, the error is told, and the status is 2 for bad usage or a bad policy, or else 1.
int exit_status_of(std::string_view program, const std::function<int()>& work);

}  // namespace throttle::service
