#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shortener/database/database.hpp"
#include "shortener/link/code.hpp"
#include "shortener/link/link.hpp"

namespace throttle::shortener {

/// Whoever owns it, expired or not.
Target find_target(Database& database, std::string_view code);

struct LinkQuery {
  std::string text;      ///< A literal part of the code, the title or the target, in any letter case.
  bool expired = false;  ///< Those that have expired, in place of the live ones.
  LinkId before = std::numeric_limits<LinkId>::max();
  std::int64_t count = 100;
};

/// An owner's links: the live ones, and those that expired within kExpiredLinksStay. Each change is on disk when its
/// call returns. Where an `id` is given, a link that has the code but not that id counts as none.
class OwnedLinks {
 public:
  OwnedLinks(Database& database, OwnerId owner, base::Millis unix_ms)
      : database_{database}, owner_{owner}, unix_ms_{unix_ms} {}

  /// Returns the link with its id, its time of creation and its code, which is a new one from `generate` if it had
  /// none. It replaces the owner's expired link of that code. Nothing if the code is in use, or ever was another's.
  std::optional<Link> add(Link link, const std::function<std::string()>& generate = random_code);

  std::optional<Link> find(std::string_view code, std::optional<LinkId> id = {});

  /// An expired link only by its id: programs take a 404 to mean that a code does not redirect.
  std::optional<Link> find_unless_expired(std::string_view code, std::optional<LinkId> id = {});

  /// Newest first. It may read all of the owner's links.
  std::vector<Link> list(const LinkQuery& query);

  /// Returns the link as it now is, with its id and its clicks. Nothing if there is none.
  std::optional<Link> edit(std::string_view code, const LinkEdit& edit, std::optional<LinkId> id = {});

  /// Removes what find_unless_expired finds. False if there is none.
  bool remove(std::string_view code, std::optional<LinkId> id = {});

 private:
  std::string unused_code(const std::function<std::string()>& generate);
  bool claim(std::string_view code);

  Database& database_;
  OwnerId owner_;
  base::Millis unix_ms_;
};

/// Removes up to `count` links whose stay is over. It takes no lock unless there is one to remove.
void remove_expired_links(Database& database, base::Millis unix_ms, std::int64_t count);

}  // namespace throttle::shortener
