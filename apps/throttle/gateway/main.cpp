// What `make run` starts: `throttle serve` without the other commands, which take over half as long again to build.
// Its settings are make's variables, which arrive in the environment.
#include <cstdlib>
#include <optional>
#include <string>

#include "serve.hpp"
#include "service/exit_status.hpp"

namespace {

std::optional<std::string> variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace

int main() {
  return throttle::service::exit_status_of("throttle", [] {
    throttle::app::serve({.file = variable("CONFIG").value_or(""),
                          .limit = variable("LIMIT"),
                          .listen = variable("LISTEN"),
                          .upstream = variable("UPSTREAM")});
    return 0;
  });
}
