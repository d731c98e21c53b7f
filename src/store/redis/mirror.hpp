#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "store/admin_answer.hpp"
#include "store/redis/commands.hpp"

namespace throttle::store::redis {

/// Keeps this process's copy of something that operators set as Redis has it, in rounds: four a second, and one at once
/// for changes that wait. A round that finds nothing new is one GET, and none needs a right that counting does not.
/// While Redis fails, the copy stays.
class MirrorRounds {
 public:
  static constexpr base::Millis kPollInterval = 250;

  MirrorRounds(const MirrorRounds&) = delete;
  MirrorRounds& operator=(const MirrorRounds&) = delete;
  virtual ~MirrorRounds() = default;

 protected:
  /// `subject` is a plural, for messages. The names of all its keys begin with `key_prefix`, which decides their slot.
  MirrorRounds(net::EventLoop& loop, const Shared& shared, Commands& commands, std::string subject,
               std::string key_prefix);

  /// Has the next round begin as soon as it can.
  void hurry();

  /// Any failure ends the round.
  void send(std::string command, std::function<void(Reply)> on_success);

  /// In one pipeline. `on_success` hears each reply with its command's index, and `then` the first failure, if any.
  void send_all(std::vector<std::string> commands, std::function<void(std::size_t, Reply)> on_success,
                std::function<void(const std::string& failure)> then);

  /// Warns, unless it has since the last call of note_sound, and returns the cause for end_round.
  std::string note_damage(std::string_view key, std::string_view damage);
  void note_sound() { warned_ = false; }

  void end_round(const std::string& failure = {});
  AdminError error_of(const std::string& failure, bool is_change) const;

 private:
  virtual void begin_round() = 0;
  virtual void answer_round(const std::string& failure) = 0;

  /// The result does nothing once the round has ended.
  Commands::Done in_this_round(Commands::Done done);
  void go_on_with(std::uint64_t round, const std::function<void()>& step);
  std::string failure_of(Reply reply, const std::string& failure);
  void warn_once(const std::string& cause);

  const Shared& shared_;
  Commands& commands_;
  const std::string subject_;
  const std::string key_prefix_;
  std::uint64_t round_ = 0;  ///< How many have ended.
  bool warned_ = false;
  bool in_progress_ = false;
  bool hurried_ = false;
  net::Timer next_round_;
};

/// Adds the queue of those who wait for a round.
template <typename Change>
class Mirror : public MirrorRounds {
 public:
  /// Brings the copy up to date, with the change if there is one.
  void update(std::optional<Change> change, OnAnswer<bool> done) {
    waiting_.push_back({std::move(change), std::move(done)});
    hurry();
  }

 protected:
  struct Update {
    std::optional<Change> change;
    OnAnswer<bool> done;
    AdminAnswer<bool> answer;
  };

  using MirrorRounds::MirrorRounds;

  std::vector<Update>& in_round() { return in_round_; }

 private:
  /// Leads to one call of end_round.
  virtual void run_round() = 0;

  void begin_round() final {
    in_round_ = std::exchange(waiting_, {});
    run_round();
  }

  void answer_round(const std::string& failure) final {
    for (Update& each : std::exchange(in_round_, {})) {
      if (!failure.empty()) each.answer = {.error = error_of(failure, each.change.has_value())};
      each.done(std::move(each.answer));
    }
  }

  std::vector<Update> in_round_;
  std::vector<Update> waiting_;
};

}  // namespace throttle::store::redis
