#include "service/exit_status.hpp"

#include <iostream>

#include "base/errors.hpp"
#include "base/log.hpp"

namespace throttle::service {

int exit_status_of(std::string_view program, const std::function<int()>& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    if (base::has_json_log()) {
      base::log_error(error.what());
    } else {
      std::cerr << program << ": " << error.what() << '\n';
    }
    return dynamic_cast<const base::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace throttle::service
