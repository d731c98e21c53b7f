#pragma once

#include "policy/load.hpp"

namespace throttle::app {

/// Runs the gateway until it is told to stop. Throws base::UsageError for a bad policy.
void serve(const policy::Inputs& source);

}  // namespace throttle::app
