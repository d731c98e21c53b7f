#pragma once

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <functional>
#include <iostream>
#include <stdexcept>
#include <string>

#include "base/version.hpp"
#include "policy/load.hpp"
#include "service/exit_status.hpp"

// What the two programs' command lines share. CLI11 is slow to compile: include this from a main.cpp only.
namespace throttle::service {

inline CLI::Option* add_config_flag(CLI::App& command, policy::Inputs& source) {
  return command.add_option("--config", source.file, "The policy file")->type_name("FILE");
}

inline void add_serving_flags(CLI::App& command, policy::Inputs& source) {
  add_config_flag(command, source);
  command.add_option("--listen", source.listen, "Where to listen (default 127.0.0.1:8080)")->type_name("ADDR");
  command.add_option("--store", source.store, "memory (the default) or a Redis URL; also read from THROTTLE_STORE")
      ->type_name("URL");
  command.add_option("--admin", source.admin, "Serve the dashboard and metrics here")->type_name("ADDR");
  command
      .add_option("--trusted-proxy", source.trusted_proxies,
                  "Believe forwarded headers from this address or range, or from loopback, private or cloudflare")
      ->type_name("RANGE")
      ->allow_extra_args(false);
  command.add_flag("--replace", source.replace, "Take over the ports of a running process, which then stops");
}

/// Lets `declare` add the commands, with callbacks that do the work, and runs the one that was asked for.
/// Returns the exit status: 0 fine, 1 the work failed, 2 bad usage or a bad policy.
inline int run_program(const std::string& name, int argc, char** argv, const std::function<void(CLI::App&)>& declare) {
  return exit_status_of(name, [&] {
    CLI::App app{"", name};
    app.set_version_flag("--version", name + " " + std::string{base::version()});
    app.require_subcommand(0, 1);
    declare(app);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : 2;
    }
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return 2;
    }
    if (!std::cout.flush()) throw std::runtime_error{"cannot write to standard output"};
    return 0;
  });
}

}  // namespace throttle::service
