#include "engine/error_format.hpp"

#include <fmt/core.h>

#include "base/json.hpp"
#include "base/status.hpp"

namespace throttle::engine {
namespace {

std::string problem_body(int status, std::string_view message, std::string_view extensions = {}) {
  const std::string_view phrase = base::reason_phrase(status);
  return fmt::format(R"({{"type":"about:blank","title":{},"status":{},"detail":{}{}}})",
                     base::json_string(phrase.empty() ? base::reason_phrase(429) : phrase), status,
                     base::json_string(message), extensions);
}

std::string openai_body(int status, std::string_view message, bool is_limit) {
  const std::string_view kind = is_limit        ? R"("rate_limit_error","code":"rate_limit_exceeded")"
                                : status >= 500 ? R"("server_error","code":null)"
                                                : R"("invalid_request_error","code":null)";
  return fmt::format(R"({{"error":{{"message":{},"type":{}}}}})", base::json_string(message), kind);
}

}  // namespace

std::string formatted_error(policy::BodyFormat format, int status, std::string_view message, bool is_limit) {
  if (format == policy::BodyFormat::problem) return problem_body(status, message);
  return format == policy::BodyFormat::openai ? openai_body(status, message, is_limit) : base::error_body(message);
}

std::string formatted_fault(policy::BodyFormat format, int status, std::string_view message) {
  if (format != policy::BodyFormat::problem) return formatted_error(format, status, message);
  return problem_body(status, message, fmt::format(R"(,"message":{},"errors":[])", base::json_string(message)));
}

}  // namespace throttle::engine
