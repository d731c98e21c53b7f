// bench_load NAME=VALUE...: loads an HTTP server on loopback, and prints as JSON what that cost the process `pid`.
// bench/support/load.js describes the arguments.

#include <fmt/format.h>
#include <sys/prctl.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <thread>

#include "generator.hpp"

namespace throttle::bench {
namespace {

using Seconds = std::chrono::duration<double>;

std::string argument(std::span<char*> arguments, const std::string& name) {
  for (const std::string_view text : arguments) {
    if (text.starts_with(name + '=')) return std::string(text.substr(name.size() + 1));
  }
  throw std::invalid_argument(name + "=... is missing");
}

std::vector<std::string> lines_of(const std::string& path) {
  std::vector<std::string> lines;
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

/// Over all of the process's threads, in the kernel and outside it.
double cpu_seconds(pid_t pid) {
  clockid_t clock{};
  if (clock_getcpuclockid(pid, &clock) != 0) throw std::runtime_error("the server has gone");
  std::this_thread::sleep_for(std::chrono::milliseconds(5));  // The clock lags while a thread is still running.
  timespec time{};
  checked(clock_gettime(clock, &time), "clock_gettime");
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

double percentile_us(std::vector<Clock::duration>& latencies, std::size_t percent) {
  if (latencies.empty()) return 0;
  const auto nth = latencies.begin() + static_cast<std::ptrdiff_t>(latencies.size() * percent / 100);
  std::ranges::nth_element(latencies, nth);
  return Seconds(*nth).count() * 1e6;
}

void measure(std::span<char*> arguments) {
  const auto number = [&](const std::string& name) { return std::stoll(argument(arguments, name)); };
  const auto pid = static_cast<pid_t>(number("pid"));
  Generator generator({.port = static_cast<std::uint16_t>(number("port")),
                       .request = argument(arguments, "request"),
                       .lines = lines_of(argument(arguments, "lines")),
                       .connections = number("connections"),
                       .clients = number("clients"),
                       .first_turn = number("firstTurn"),
                       .rate = number("rate")});
  generator.run(number("warmUp"), std::chrono::minutes(1));

  const double cpu_before = cpu_seconds(pid);
  const auto start = Clock::now();
  Outcome outcome = generator.run(number("requests"), std::chrono::milliseconds(number("ms")));
  const Seconds elapsed = Clock::now() - start;
  const double cpu = cpu_seconds(pid) - cpu_before;

  std::vector<std::string> statuses;
  statuses.reserve(outcome.statuses.size());
  for (const auto& [status, count] : outcome.statuses) statuses.push_back(fmt::format(R"("{}":{})", status, count));
  fmt::print(R"({{"answers":{},"seconds":{},"cpuSeconds":{},"p50":{},"p99":{},"statuses":{{{}}}}})",
             outcome.latencies.size(), elapsed.count(), cpu, percentile_us(outcome.latencies, 50),
             percentile_us(outcome.latencies, 99), fmt::join(statuses, ","));
}

}  // namespace
}  // namespace throttle::bench

int main(int argc, char** argv) {
  prctl(PR_SET_TIMERSLACK, 1UL);  // Paced requests leave on time.
  try {
    throttle::bench::measure(std::span(argv, argc));
  } catch (const std::exception& error) {
    std::cerr << "bench_load: " << error.what() << '\n';
    return 1;
  }
}
