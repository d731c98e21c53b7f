#include "store/redis/mirror.hpp"

#include <fmt/core.h>

#include <memory>
#include <new>

#include "base/log.hpp"
#include "base/text.hpp"

namespace throttle::store::redis {

MirrorRounds::MirrorRounds(net::EventLoop& loop, const Shared& shared, Commands& commands, std::string subject,
                           std::string key_prefix)
    : shared_{shared},
      commands_{commands},
      subject_{std::move(subject)},
      key_prefix_{std::move(key_prefix)},
      next_round_{loop, [this] {
                    in_progress_ = true;
                    hurried_ = false;
                    go_on_with(round_, [this] { begin_round(); });
                  }} {
  next_round_.start(0);
}

void MirrorRounds::hurry() {
  hurried_ = true;
  if (!in_progress_) next_round_.start(0);
}

void MirrorRounds::send(std::string command, std::function<void(Reply)> on_success) {
  commands_.send_for(key_prefix_, std::move(command),
                     in_this_round([this, on_success = std::move(on_success)](Reply reply, const std::string& failure) {
                       const std::string cause = failure_of(reply, failure);
                       cause.empty() ? on_success(reply) : end_round(cause);
                     }));
}

void MirrorRounds::send_all(std::vector<std::string> commands, std::function<void(std::size_t, Reply)> on_success,
                            std::function<void(const std::string&)> then) {
  if (commands.empty()) return then({});
  struct Pipeline {
    std::size_t unanswered;
    std::function<void(std::size_t, Reply)> on_success;
    std::function<void(const std::string&)> then;
    std::string failure;
  };
  const auto pipeline =
      std::make_shared<Pipeline>(Pipeline{commands.size(), std::move(on_success), std::move(then), {}});
  for (std::size_t i = 0; i < commands.size(); ++i) {
    commands_.send_for(key_prefix_, std::move(commands[i]),
                       in_this_round([this, pipeline, i](Reply reply, const std::string& failure) {
                         const std::string cause = failure_of(reply, failure);
                         if (cause.empty()) pipeline->on_success(i, reply);
                         if (pipeline->failure.empty()) pipeline->failure = cause;
                         if (--pipeline->unanswered == 0) pipeline->then(pipeline->failure);
                       }));
  }
}

Commands::Done MirrorRounds::in_this_round(Commands::Done done) {
  return [this, round = round_, done = std::move(done)](Reply reply, const std::string& failure) {
    go_on_with(round, [&] { done(reply, failure); });
  };
}

// A round that never ended would leave its callers unanswered, and the copy stale for good.
void MirrorRounds::go_on_with(std::uint64_t round, const std::function<void()>& step) {
  if (round != round_) return;
  try {
    step();
  } catch (const std::bad_alloc&) {
    if (round == round_) end_round("this process has too little memory for its " + subject_);
    throw;  // A command may be half sent, so the connection must fail too.
  }
}

std::string MirrorRounds::failure_of(Reply reply, const std::string& failure) {
  if (!reply.is_error()) return failure;
  // Any other trouble is the requests' too, and they report it.
  if (reply.text().starts_with("WRONGTYPE")) warn_once(reply.error_for_people());
  return reply.error_for_people();
}

std::string MirrorRounds::note_damage(std::string_view key, std::string_view damage) {
  std::string cause = fmt::format("the value is damaged: {}: delete the key {}", damage, base::printable(key));
  warn_once(cause);
  return cause;
}

void MirrorRounds::end_round(const std::string& failure) {
  ++round_;
  in_progress_ = false;
  next_round_.start(hurried_ ? 0 : kPollInterval);
  answer_round(failure);
}

AdminError MirrorRounds::error_of(const std::string& failure, bool is_change) const {
  const std::string outcome = is_change ? "the change may not have been made" : "the " + subject_ + " are not known";
  return {.message = fmt::format("Redis failed ({}), so {}.", failure, outcome)};
}

void MirrorRounds::warn_once(const std::string& cause) {
  if (std::exchange(warned_, true)) return;
  base::log_warning(fmt::format("store {} has no usable {} under {}*, so the last known ones stay: {}",
                                shared_.url.to_string(), subject_, base::printable(key_prefix_), cause));
}

}  // namespace throttle::store::redis
