#include "shortener/database/links.hpp"

#include "shortener/database/link_rows.hpp"
#include "shortener/database/search_text.hpp"

namespace throttle::shortener {

Target find_target(Database& database, std::string_view code) {
  const auto row = database.query("SELECT id, url, expires_at FROM links WHERE code = $1", code);
  return row->next() ? Target{row->integer(0), row->text(1), row->integer_or_null(2)} : Target{};
}

std::optional<Link> OwnedLinks::add(Link link, const std::function<std::string()>& generate) {
  Transaction transaction{database_};
  if (link.code.empty()) {
    link.code = unused_code(generate);
  } else if (!claim(link.code)) {
    return std::nullopt;
  }
  link.created_at = unix_ms_;
  const auto id = database_.query_integer(
      "INSERT INTO links (code, owner, url, title, search_text, created_at, expires_at) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7) RETURNING id",
      link.code, owner_, link.url, link.title, search_text_of(link.title, link.url), link.created_at, link.expires_at);
  link.id = id.value_or(0);
  transaction.commit();
  return link;
}

std::optional<Link> OwnedLinks::find(std::string_view code, std::optional<LinkId> id) {
  const auto row = database_.query(select_links("code = $1"), code);
  if (!row->next() || owner_at(*row) != owner_) return std::nullopt;
  Link link = link_at(*row);
  if (!link.live_at(unix_ms_ - kExpiredLinksStay) || (id && link.id != *id)) return std::nullopt;
  return link;
}

std::optional<Link> OwnedLinks::find_unless_expired(std::string_view code, std::optional<LinkId> id) {
  std::optional<Link> link = find(code, id);
  if (link && !id && !link->live_at(unix_ms_)) link.reset();
  return link;
}

std::vector<Link> OwnedLinks::list(const LinkQuery& query) {
  const base::Millis expires_after = query.expired ? unix_ms_ - kExpiredLinksStay : unix_ms_;
  const base::Millis expires_by = query.expired ? unix_ms_ : std::numeric_limits<base::Millis>::max();
  // The expiry is spelt as in PostgreSQL's index links_by_owner.
  const auto rows = database_.query(
      select_links("owner = $1 AND id < $2 AND coalesce(expires_at, 9223372036854775807) BETWEEN $3 AND $4 "
                   "AND (strpos(lower(code), $5) > 0 OR strpos(search_text, $5) > 0 OR strpos(lower(url), $5) > 0) "
                   "ORDER BY id DESC LIMIT $6"),
      owner_, query.before, expires_after + 1, expires_by, folded_for_search(query.text), query.count);
  std::vector<Link> links;
  while (rows->next()) links.push_back(link_at(*rows));
  return links;
}

std::optional<Link> OwnedLinks::edit(std::string_view code, const LinkEdit& edit, std::optional<LinkId> id) {
  Transaction transaction{database_};
  std::optional<Link> link = find(code, id);
  if (!link) return std::nullopt;
  if (edit.url) link->url = *edit.url;
  if (edit.title) link->title = *edit.title;
  if (edit.expires_at) link->expires_at = *edit.expires_at;
  database_.change("UPDATE links SET url = $1, title = $2, search_text = $3, expires_at = $4 WHERE id = $5", link->url,
                   link->title, search_text_of(link->title, link->url), link->expires_at, link->id);
  transaction.commit();
  return link;
}

bool OwnedLinks::remove(std::string_view code, std::optional<LinkId> id) {
  Transaction transaction{database_};
  const std::optional<Link> link = find_unless_expired(code, id);
  if (!link) return false;
  database_.change("DELETE FROM links WHERE id = $1", link->id);
  transaction.commit();
  return true;
}

std::string OwnedLinks::unused_code(const std::function<std::string()>& generate) {
  while (true) {
    std::string code = generate();
    const auto used = database_.query_integer(
        "SELECT 1 FROM links WHERE code = $1 UNION ALL SELECT 1 FROM retired_codes WHERE code = $1", code);
    if (!used && !is_reserved_code(code)) return code;
  }
}

// Another owner's expired link comes back when the refused transaction ends.
bool OwnedLinks::claim(std::string_view code) {
  const Target present = find_target(database_, code);
  if (present.live_at(unix_ms_)) return false;
  if (present.exists()) database_.change("DELETE FROM links WHERE id = $1", present.link);
  return database_.query_integer("SELECT owner FROM retired_codes WHERE code = $1", code).value_or(owner_) == owner_;
}

void remove_expired_links(Database& database, base::Millis unix_ms, std::int64_t count) {
  const base::Millis expired_by = unix_ms - kExpiredLinksStay;
  if (!database.query_integer("SELECT 1 FROM links WHERE expires_at <= $1 LIMIT 1", expired_by)) return;
  Transaction transaction{database};
  database.change("DELETE FROM links WHERE id IN (SELECT id FROM links WHERE expires_at <= $1 LIMIT $2)", expired_by,
                  count);
  transaction.commit();
}

}  // namespace throttle::shortener
