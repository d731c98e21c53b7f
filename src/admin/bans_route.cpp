#include "admin/bans_route.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>

#include "admin/ban_order.hpp"
#include "admin/respond.hpp"
#include "admin/target.hpp"
#include "admin/views.hpp"
#include "base/errors.hpp"
#include "base/log.hpp"

namespace throttle::admin {
namespace {

constexpr std::size_t kMaxBanOrderBytes = 16'384;

std::string page_json(store::BanPage page, const policy::Policy& policy) {
  std::erase_if(page.bans, [&](const store::Ban& ban) {
    const policy::Rule* const rule = policy.find_rule(ban.rule);
    return rule != nullptr && rule->shadow;
  });
  boost::json::object view{{"bans", ban_views(page.bans)}, {"next", nullptr}};
  if (!page.next.empty()) view["next"] = fmt::format("{}?after={}", kBansPath, page.next);
  if (page.truncated) view["truncated"] = true;
  return boost::json::serialize(view);
}

void carry_out(const Context& context, http::Exchange& exchange, const BanOrder& order) {
  const base::Instant now = base::now();
  const store::Ban ban{.key = order.key,
                       .until = order.duration ? now.unix_ms + *order.duration : limit::kNever,
                       .reason = order.reason};
  context.store_admin.set(ban, now, guarded(exchange, [&exchange, order](const store::AdminAnswer<bool>& answer) {
                            base::log(answer.error ? base::LogLevel::warning : base::LogLevel::info,
                                      fmt::format("{} key={} for={} reason={} by={}",
                                                  answer.error ? "ban failed" : "ban", base::in_quotes(order.key),
                                                  order.duration ? base::format_duration(*order.duration) : "ever",
                                                  base::in_quotes(order.reason), exchange.request().peer.to_string()));
                            answer.error ? respond_error(exchange, *answer.error) : exchange.respond(204, {}, {});
                          }));
}

}  // namespace

void list_bans(const Context& context, http::Exchange& exchange) {
  const auto on_page = [&exchange, policy = context.engine.policy](const store::AdminAnswer<store::BanPage>& page) {
    page.error ? respond_error(exchange, *page.error)
               : respond(exchange, 200, kJsonType, page_json(page.value, *policy));
  };
  context.store_admin.list(query_value(exchange.request().query, "after"), base::now(), guarded(exchange, on_page));
}

void set_ban(const Context& context, http::Exchange& exchange) {
  exchange.read_text(kMaxBanOrderBytes, [&context, &exchange](std::string_view body) {
    try {
      carry_out(context, exchange, read_ban_order(body, context.engine.policy->client));
    } catch (const base::UsageError& fault) {
      respond_bad(exchange, "ban", fault.what());
    }
  });
}

}  // namespace throttle::admin
