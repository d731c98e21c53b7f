#include "shortener/database/links.hpp"
#include "shortener/link/link_fields.hpp"
#include "shortener/link/qr_code.hpp"
#include "shortener/web/actions.hpp"
#include "shortener/web/answers.hpp"
#include "shortener/web/call.hpp"
#include "shortener/web/query.hpp"

namespace throttle::shortener {
namespace {

constexpr std::string_view kNoSuchLink = "There is no such link.";

/// The link of the caller's that a request's path and query name. It owns its text, for a database's thread.
struct NamedLink {
  explicit NamedLink(const Call& call)
      : owner{call.owner()}, unix_ms{call.unix_ms()}, code{call.code()}, id{parse_link_id(call.request().query)} {}

  OwnedLinks among(Database& database) const { return {database, owner, unix_ms}; }

  OwnerId owner;
  base::Millis unix_ms;
  std::string code;
  std::optional<LinkId> id;
};

/// Gives `carry_out` the fields of the body, unless one is wrong.
void read_fields(Call& call, Change change, void (*carry_out)(Call&, const LinkFields&)) {
  call.read_text([&call, change, carry_out](std::string_view body) {
    const LinkFields fields =
        parse_link_fields(body, change, call.site().settings.own_base_urls(call.request()), call.unix_ms());
    if (fields.errors.empty()) return carry_out(call, fields);
    call.respond_json(422,
                      with_ignored(base::error_body(fields.errors.front().message, fields.errors), fields.ignored));
  });
}

void add_link(Call& call, const LinkFields& fields) {
  Link wanted;
  wanted.code = fields.code;
  wanted.url = *fields.given.url;
  wanted.title = fields.given.title.value_or("");
  wanted.expires_at = fields.given.expires_at.value_or(std::nullopt);
  Storage& storage = call.site().storage;
  call.ask(
      storage.writer(),
      [&storage, owner = call.owner(), unix_ms = call.unix_ms(), wanted](Database& database) {
        std::optional<Link> link = OwnedLinks{database, owner, unix_ms}.add(wanted);
        if (link) storage.cache().forget(link->code);
        return link;
      },
      [&call, ignored = fields.ignored](const std::optional<Link>& link) {
        if (link) return call.respond_json(200, with_ignored(link_json(*link, call.base_url()), ignored));
        const base::FieldError taken{"code", "The code is taken."};
        call.respond_json(409, with_ignored(base::error_body(taken.message, {&taken, 1}), ignored));
      });
}

void apply_edit(Call& call, const LinkFields& fields) {
  Storage& storage = call.site().storage;
  call.ask(
      storage.writer(),
      [&storage, named = NamedLink{call}, edit = fields.given](Database& database) {
        std::optional<Link> link = named.among(database).edit(named.code, edit, named.id);
        if (link) storage.cache().forget(link->code);
        return link;
      },
      [&call, ignored = fields.ignored](const std::optional<Link>& link) {
        if (!link) return call.respond_error(404, kNoSuchLink);
        call.respond_json(200, with_ignored(link_json(*link, call.base_url()), ignored));
      });
}

}  // namespace

void create_link(Call& call) { read_fields(call, Change::create, add_link); }

void edit_link(Call& call) { read_fields(call, Change::edit, apply_edit); }

void delete_link(Call& call) {
  Storage& storage = call.site().storage;
  call.ask(
      storage.writer(),
      [&storage, named = NamedLink{call}](Database& database) {
        const bool removed = named.among(database).remove(named.code, named.id);
        if (removed) storage.cache().forget(named.code);
        return removed;
      },
      [&call](bool removed) { removed ? call.respond(204) : call.respond_error(404, kNoSuchLink); });
}

void show_link(Call& call) {
  call.ask(
      call.site().storage.reader(),
      [named = NamedLink{call}](Database& database) {
        return named.among(database).find_unless_expired(named.code, named.id);
      },
      [&call](const std::optional<Link>& link) {
        link ? call.respond_json(200, link_json(*link, call.base_url())) : call.respond_error(404, kNoSuchLink);
      });
}

void show_stats(Call& call) {
  call.ask(
      call.site().storage.searcher(),
      [named = NamedLink{call}](Database& database) {
        return find_stats(database, named.owner, named.code, named.unix_ms, named.id);
      },
      [&call](const std::optional<LinkStats>& stats) {
        stats ? call.respond_json(200, stats_json(*stats)) : call.respond_error(404, kNoSuchLink);
      });
}

void show_qr_code(Call& call) {
  struct Drawing {
    bool has_link = false;
    std::optional<std::string> svg{};
  };
  // It is drawn on the searcher's thread, where a large one holds up no redirect.
  call.ask(
      call.site().storage.searcher(),
      [named = NamedLink{call}, url = short_url(call.base_url(), call.code())](Database& database) {
        return named.among(database).find(named.code, named.id) ? Drawing{true, qr_code_svg(url)} : Drawing{};
      },
      [&call](const Drawing& drawing) {
        if (!drawing.has_link) return call.respond_error(404, kNoSuchLink);
        if (!drawing.svg) return call.respond_error(422, "The short link is too long for a QR code.");
        call.respond(200, {{"Content-Type", "image/svg+xml"}}, *drawing.svg);
      });
}

}  // namespace throttle::shortener
