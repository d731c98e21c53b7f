#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "grpc_calls.hpp"
#include "wire.hpp"

namespace throttle::bench {

using Clock = std::chrono::steady_clock;

struct Workload {
  std::uint16_t port;
  /// In it, each request has its client's address for "{clientAddress}" and its number for "{number}".
  /// A gRPC call is written "gRPC METHOD MESSAGE".
  std::string request;
  /// One for each client, all of one length, for "{line}" in the request. Empty if it has none.
  std::vector<std::string> lines;
  std::int64_t connections;
  /// Any run of this many requests comes from each client once, in a scattered order.
  std::int64_t clients;
  std::int64_t first_turn;
  /// Requests a second. 0: each connection sends as soon as it has its answer.
  std::int64_t rate;
};

struct Outcome {
  /// How many answers had each status. 0 stands for a connection that ended instead.
  std::map<int, std::int64_t> statuses;
  /// From when a request was due, so that a stall counts against every request that it held up.
  std::vector<Clock::duration> latencies;
};

/// Keep-alive connections to a loopback port, each with at most one request under way.
class Generator {
 public:
  explicit Generator(Workload workload);

  /// Sends until either bound is reached, and then waits for the last answers.
  Outcome run(std::int64_t requests, Clock::duration duration);

 private:
  struct Connection {
    std::string input;
    Clock::time_point due;
    bool busy = false;
    std::uint32_t requests = 0;
  };

  void open_connection();
  void send_request(Clock::time_point due);
  int take_status(Connection& connection) const;
  void read_answer(int socket, Outcome& outcome);
  void read_answers(int timeout_ms, Outcome& outcome);
  void sleep_until_readable_or(Clock::time_point time) const;

  Workload workload_;
  std::optional<GrpcCalls> grpc_;
  std::size_t line_at_;
  std::size_t address_at_;
  std::size_t number_at_;
  std::int64_t turn_;
  Poller poller_;
  std::unordered_map<int, Connection> connections_;
  std::deque<int> idle_;
};

}  // namespace throttle::bench
