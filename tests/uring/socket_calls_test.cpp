#include "uring/socket_calls.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <deque>
#include <string>
#include <thread>

#include "net/stream.hpp"

namespace throttle::uring {
namespace {

using net::SocketCall;
using testing::ElementsAre;

struct Pair {
  Pair() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    near = net::Socket{ends[0]};
    far = net::Socket{ends[1]};
  }

  net::Socket near;
  net::Socket far;
};

/// For this thread, as a container's filter would.
void forbid(std::uint32_t system_call) {
  std::array<sock_filter, 4> steps{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, system_call},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{steps.size(), steps.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

std::vector<std::ptrdiff_t> results(net::SocketCalls& calls, SocketCall::Kind kind, std::vector<SocketCall> batch) {
  calls.make(kind, batch);
  std::vector<std::ptrdiff_t> all(batch.size());
  std::ranges::transform(batch, all.begin(), &SocketCall::result);
  return all;
}

void expect_each_outcome(net::SocketCalls& calls) {
  const Pair open;
  const Pair full;
  Pair closed;
  closed.far = {};
  std::string hello = "hello";
  std::string large(10'000'000, 'x');
  const int flooded = full.near.descriptor();
  EXPECT_THAT(
      results(calls, SocketCall::Kind::send,
              {{open.near.descriptor(), hello}, {flooded, large}, {flooded, large}, {closed.near.descriptor(), hello}}),
      ElementsAre(5, testing::AllOf(testing::Gt(0), testing::Lt(std::ssize(large))), -EAGAIN, -EPIPE));

  std::string got(8, '.');
  const int reader = open.far.descriptor();
  EXPECT_THAT(
      results(calls, SocketCall::Kind::receive, {{reader, got}, {reader, got}, {closed.near.descriptor(), got}}),
      ElementsAre(5, -EAGAIN, 0));
  EXPECT_EQ(got, "hello...");
}

/// Sends back what it gets.
struct Echo : net::Stream::Handler {
  Echo(net::EventLoop& loop, net::Socket socket) : stream{loop, *this} { stream.adopt(std::move(socket)); }

  void on_data(std::string_view data) override { stream.write(data); }
  void on_end() override { stream.end(); }
  void on_error(std::string_view cause) override { ADD_FAILURE() << cause; }

  net::Stream stream;
};

struct Caller : Echo {
  Caller(net::EventLoop& loop, net::Socket socket, net::Task done)
      : Echo{loop, std::move(socket)}, on_done{std::move(done)} {}

  void on_data(std::string_view data) override { heard += data; }
  void on_end() override { on_done(); }

  net::Task on_done;
  std::string heard;
};

class BothWays : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    calls = GetParam() ? open_socket_calls() : std::make_unique<net::SocketCalls>();
    if (!calls) GTEST_SKIP() << "this system has no io_uring";
  }

  std::unique_ptr<net::SocketCalls> calls;
};

INSTANTIATE_TEST_SUITE_P(SocketCalls, BothWays, testing::Bool(),
                         [](const auto& with_ring) { return with_ring.param ? "Ring" : "Plain"; });

TEST_P(BothWays, EachCallHasItsOwnResultAndNoneBlocksOrRaisesASignal) { expect_each_outcome(*calls); }

TEST_P(BothWays, MoreStreamsThanOneBatchHoldsEachGetTheirOwnBytesInOrder) {
  constexpr std::size_t kPairs = 2 * net::SocketCalls::kMostAtOnce + 1;
  const auto text_of = [](std::size_t pair) {
    std::string text;
    for (std::size_t n = 0; n <= pair % 4 * 20'000; ++n) text += std::to_string(n * kPairs + pair);
    return text;
  };
  net::EventLoop loop{{}, std::move(calls)};
  std::deque<Echo> echoes;
  std::deque<Caller> callers;
  std::size_t done = 0;
  for (std::size_t n = 0; n < kPairs; ++n) {
    Pair pair;
    echoes.emplace_back(loop, std::move(pair.far));
    callers.emplace_back(loop, std::move(pair.near), [&] {
      if (++done == kPairs) loop.stop();
    });
    callers.back().stream.write(text_of(n));
    callers.back().stream.end();
  }
  loop.run();
  for (std::size_t n = 0; n < kPairs; ++n) EXPECT_TRUE(callers[n].heard == text_of(n)) << n;
}

TEST_P(BothWays, AStreamThatIsDestroyedAfterItsReadWasMadeHearsNothing) {
  net::EventLoop loop{{}, std::move(calls)};
  std::array<std::unique_ptr<Caller>, 2> callers;
  int ends = 0;
  for (std::size_t n = 0; n < callers.size(); ++n) {
    callers[n] = std::make_unique<Caller>(loop, Pair{}.near, [&, n] {
      ++ends;
      callers[1 - n].reset();
      loop.stop();
    });
  }
  loop.run();
  EXPECT_EQ(ends, 1);
}

TEST_P(BothWays, WhatAHandlerPostponesWaitsForTheSocketsToBeReadAgain) {
  net::EventLoop loop{{}, std::move(calls)};
  Pair first;
  Pair second;
  Caller other{loop, std::move(second.near), {}};
  std::string heard_before;
  net::Deferred postponed{loop, [&] {
                            heard_before = other.heard;
                            loop.stop();
                          }};
  const Caller caller{loop, std::move(first.near), [&] {
                        send(second.far.descriptor(), "hello", 5, 0);
                        postponed.schedule_next_iteration();
                      }};
  first.far = {};
  loop.run();
  EXPECT_EQ(heard_before, "hello");
}

TEST_P(BothWays, AStreamThatIsHeldAfterItsSendWasMadeDoesNotWaitForRoom) {
  struct Sender : Echo {
    using Echo::Echo;
    void on_sent() override { after_send(); }
    net::Task after_send;
  };
  net::EventLoop loop{{}, std::move(calls)};
  Pair first;
  Pair second;
  Sender holder{loop, std::move(first.near)};
  Sender held{loop, std::move(second.near)};
  std::string large(10'000'000, 'x');
  holder.after_send = [&] { held.stream.set_writing(false); };
  held.after_send = [&] {
    while (recv(second.far.descriptor(), large.data(), large.size(), 0) > 0) {
    }
    loop.stop();
  };
  holder.stream.write("hello");
  held.stream.write(large);
  loop.run();
  EXPECT_GT(held.stream.unsent(), 0U);
  EXPECT_FALSE(held.stream.blocked());
}

TEST(Ring, IsNotOpenedWhereItIsForbidden) {
  const std::jthread confined{[] {
    forbid(SYS_io_uring_setup);
    EXPECT_EQ(open_socket_calls(), nullptr);
  }};
}

TEST(Ring, ThatRefusesItsCallsLosesAndRepeatsNone) {
  const auto calls = open_socket_calls();
  if (!calls) GTEST_SKIP() << "this system has no io_uring";
  std::jthread{[&] {
    forbid(SYS_io_uring_enter);
    expect_each_outcome(*calls);
  }}.join();
  expect_each_outcome(*calls);
}

}  // namespace
}  // namespace throttle::uring
