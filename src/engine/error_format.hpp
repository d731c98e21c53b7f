#pragma once

#include <string>
#include <string_view>

#include "policy/settings.hpp"

// An error in each `format` of [response].
namespace throttle::engine {

/// OpenAI's errors have a type, which goes by the status unless the error `is_limit`.
std::string formatted_error(policy::BodyFormat format, int status, std::string_view message, bool is_limit = false);

/// For an error that is no refusal. Version 1.0 sent those as plain JSON under any format, so a problem has the members
/// of that too.
std::string formatted_fault(policy::BodyFormat format, int status, std::string_view message);

constexpr std::string_view error_content_type(policy::BodyFormat format) {
  return format == policy::BodyFormat::problem ? "application/problem+json" : "application/json";
}

}  // namespace throttle::engine
