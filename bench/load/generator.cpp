#include "generator.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <charconv>
#include <stdexcept>
#include <utility>

namespace throttle::bench {
namespace {

constexpr std::int64_t kScatteringPrime = 15'485'863;
constexpr int kTimeoutMs = 30'000;

void write_digits(char* at, int width, std::int64_t value) {
  for (; width > 0; value /= 10) at[--width] = static_cast<char>('0' + value % 10);
}

/// Public addresses that are all as long as their placeholder, from 110.100.100.100 on.
void write_address(char* at, std::int64_t client) {
  write_digits(at, 3, 110 + client / 1'000'000);
  for (std::int64_t unit = 10'000; unit > 0; unit /= 100) {
    at += 4;
    at[-1] = '.';
    write_digits(at, 3, 100 + client / unit % 100);
  }
}

int status_of(std::string_view response) {
  const auto digits = response.substr(std::string_view("HTTP/1.1 ").size(), 3);
  int status = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), status);
  return status;
}

/// Leaves only the message of a gRPC call.
std::optional<GrpcCalls> take_grpc_method(std::string& request) {
  constexpr std::string_view kLabel = "gRPC ";
  if (!request.starts_with(kLabel)) return std::nullopt;
  const std::size_t end = request.find(' ', kLabel.size());
  GrpcCalls calls{std::string_view{request}.substr(kLabel.size(), end - kLabel.size())};
  request.erase(0, end + 1);
  return calls;
}

std::size_t make_room_for_line(Workload& workload) {
  constexpr std::string_view kPlaceholder = "{line}";
  const std::size_t at = workload.request.find(kPlaceholder);
  if (at != std::string::npos) workload.request.replace(at, kPlaceholder.size(), workload.lines.at(0));
  return at;
}

}  // namespace

Generator::Generator(Workload workload)
    : workload_(std::move(workload)),
      grpc_(take_grpc_method(workload_.request)),
      line_at_(make_room_for_line(workload_)),
      address_at_(workload_.request.find("{clientAddress}")),
      number_at_(workload_.request.find("{number}")),
      turn_(workload_.first_turn) {
  for (std::int64_t i = 0; i < workload_.connections; ++i) open_connection();
}

Outcome Generator::run(std::int64_t requests, Clock::duration duration) {
  Outcome outcome;
  const auto start = Clock::now();
  const bool paced = workload_.rate > 0;
  for (std::int64_t sent = 0; sent < requests;) {
    const auto now = Clock::now();
    const auto due = paced ? start + std::chrono::nanoseconds(sent * 1'000'000'000 / workload_.rate) : now;
    if (due - start >= duration) break;
    if (idle_.empty()) {
      read_answers(kTimeoutMs, outcome);
    } else if (due > now) {
      sleep_until_readable_or(due);
      read_answers(0, outcome);
    } else {
      send_request(due);
      ++sent;
    }
  }
  while (idle_.size() < connections_.size()) read_answers(kTimeoutMs, outcome);
  return outcome;
}

void Generator::open_connection() {
  const int connection = checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  const auto address = loopback(workload_.port);
  checked(connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
  poller_.watch(connection);
  connections_[connection] = {};
  idle_.push_back(connection);
}

void Generator::send_request(Clock::time_point due) {
  const std::int64_t client = turn_++ * kScatteringPrime % workload_.clients;
  if (line_at_ != std::string::npos)
    workload_.request.replace(line_at_, workload_.lines[0].size(), workload_.lines.at(client));
  if (address_at_ != std::string::npos) write_address(&workload_.request[address_at_], client);
  if (number_at_ != std::string::npos) write_digits(&workload_.request[number_at_], 8, client);
  const int socket = idle_.front();
  idle_.pop_front();
  Connection& connection = connections_[socket];
  connection.due = due;
  connection.busy = true;
  // A failure shows when the answer is read.
  transmit(socket, grpc_ ? grpc_->frames(connection.requests++, workload_.request) : workload_.request);
}

/// 0 while the answer is incomplete.
int Generator::take_status(Connection& connection) const {
  if (grpc_) return GrpcCalls::take_status(connection.input);
  const std::size_t size = message_size(connection.input);
  if (size == 0) return 0;
  if (!connection.busy || size != connection.input.size()) throw std::runtime_error("stray bytes in an answer");
  const int status = status_of(connection.input);
  connection.input.clear();
  return status;
}

void Generator::read_answer(int socket, Outcome& outcome) {
  Connection& connection = connections_[socket];
  if (!receive(socket, connection.input)) {
    if (connection.busy) ++outcome.statuses[0];
    std::erase(idle_, socket);
    connections_.erase(socket);
    close(socket);
    open_connection();
  } else if (const int status = take_status(connection)) {
    ++outcome.statuses[status];
    outcome.latencies.push_back(Clock::now() - connection.due);
    connection.busy = false;
    idle_.push_back(socket);
  }
}

void Generator::read_answers(int timeout_ms, Outcome& outcome) {
  const auto events = poller_.wait(timeout_ms);
  if (events.empty() && timeout_ms > 0) throw std::runtime_error("the server has stopped answering");
  for (const auto& event : events) read_answer(event.data.fd, outcome);
}

void Generator::sleep_until_readable_or(Clock::time_point time) const {
  const auto left = std::chrono::nanoseconds(time - Clock::now()).count();
  if (left <= 0) return;
  timespec timeout{};
  timeout.tv_sec = static_cast<time_t>(left / 1'000'000'000);
  timeout.tv_nsec = static_cast<long>(left % 1'000'000'000);
  pollfd readable{.fd = poller_.descriptor(), .events = POLLIN};
  ppoll(&readable, 1, &timeout, nullptr);  // epoll_wait counts only in milliseconds
}

}  // namespace throttle::bench
