#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <functional>

#include "base/duration.hpp"
#include "base/text.hpp"
#include "insight/finding_json.hpp"
#include "replay/render/render.hpp"
#include "replay/render/wording.hpp"

namespace throttle::replay {
namespace {

using boost::json::object;

template <typename Items, typename Describe>
boost::json::array list_of(const Items& items, Describe describe) {
  boost::json::array list;
  for (const auto& item : items) list.emplace_back(std::invoke(describe, item));
  return list;
}

object course_object(const Course& course) {
  return {{"allowed", list_of(course, &insight::Outcomes::allowed)},
          {"refused", list_of(course, &insight::Outcomes::refused)},
          {"would_refuse", list_of(course, &insight::Outcomes::would_refuse)}};
}

object band_object(const PeakBand& band) {
  return {{"from", band.from}, {"to", band.to}, {"within_limit", band.within_limit}, {"over_limit", band.over_limit}};
}

/// What every kind of client begins with.
template <typename Client>
object client_object(const Client& client, std::initializer_list<std::pair<std::string_view, std::int64_t>> figures) {
  object described{{"key", base::valid_utf8(client.key)}};
  for (const auto& [name, figure] : figures) described[name] = figure;
  described["user_agent"] = base::valid_utf8(client.agent);
  return described;
}

object busy_object(const BusyClient& client) {
  return client_object(client, {{"requests", client.requests}, {"peak", client.peak}});
}

object spread_object(const Spread& spread) {
  const auto suggestion_object = [&](const Suggestion& suggestion) -> object {
    return {{"spares", suggestion.spares},
            {"limit", suggestion.limit},
            {"clients_over", suggestion.clients_over},
            {"top_clients", list_of(suggestion.top_over, busy_object)},
            {"advice", advice(spread, suggestion)}};
  };
  return {{"limit", spread.limit},
          {"audience", spread.audience},
          {"clients", spread.clients},
          {"median", spread.median},
          {"highest", spread.highest},
          {"crowd_top", spread.crowd.top},
          {"crowd_is_suspect", spread.crowd_is_suspect},
          {"outliers", spread.crowd.outliers},
          {"bands", list_of(spread.bands, band_object)},
          {"suggestions", list_of(spread.suggestions, suggestion_object)}};
}

object causes_object(const ByCause& causes) {
  object counts;
  for (std::size_t cause = 0; cause < causes.size(); ++cause) {
    if (causes[cause] > 0) counts[name_of(static_cast<store::Cause>(cause))] = causes[cause];
  }
  return counts;
}

object refused_object(const RefusedClient& client) {
  object described = client_object(client, {{"refused", client.refused}, {"requests", client.requests}});
  described["causes"] = causes_object(client.causes);
  described["why"] = why_refused(client);
  return described;
}

object banned_object(const BannedClient& client) {
  return client_object(client, {{"bans", client.bans},
                                {"first_ms", client.first_time},
                                {"until_ms", client.until},
                                {"refused", client.refused}});
}

object path_object(const insight::KeyCount& path) {
  return {{"path", base::valid_utf8(path.key)}, {"refused", path.count}};
}

object rule_object(const RuleSummary& rule) {
  object described{{"name", rule.name},
                   {"matched", rule.outcomes.matched()},
                   {"refused", rule.outcomes.refused},
                   {"would_refuse", rule.outcomes.would_refuse},
                   {"limit", rule.limit},
                   {"ban", ban_terms(rule)},
                   {"shadow", rule.shadow},
                   {"unreliable", rule.unreliable},
                   {"clients", rule.clients},
                   {"clients_refused", rule.clients_refused},
                   {"clients_banned", rule.clients_banned},
                   {"bans", rule.bans},
                   {"causes", causes_object(rule.causes)},
                   {"refused_in_flight", rule.refused_in_flight},
                   {"most_in_flight", rule.most_in_flight},
                   {"delayed", rule.delayed},
                   {"longest_delay_ms", rule.longest_delay},
                   {"top_clients", list_of(rule.top_clients, refused_object)},
                   {"top_banned", list_of(rule.top_banned, banned_object)},
                   {"top_paths", list_of(rule.top_paths, path_object)},
                   {"peak_use", list_of(rule.spreads, spread_object)},
                   {"timeline", course_object(rule.course)}};
  if (rule.cost) described["cost"] = *rule.cost;
  return described;
}

object active_object(const Traffic::Client& client) {
  object described = client_object(client, {{"requests", client.requests}});
  object& peaks = described["peaks"].emplace_object();
  for (std::size_t i = 0; i < client.peaks.size(); ++i)
    peaks[base::format_duration(Traffic::kWindows[i])] = client.peaks[i];
  return described;
}

object request_object(const insight::KeyCount& request) {
  std::string_view path = request.key;
  const std::string_view method = base::take_until(path, ' ');
  return {{"method", base::valid_utf8(method)}, {"path", base::valid_utf8(path)}, {"requests", request.count}};
}

object proxied_object(const Traffic::Proxied& proxied) {
  return {{"requests", proxied.requests}, {"proxies", list_of(proxied.proxies, base::valid_utf8)}};
}

object traffic_object(const Summary& summary) {
  const Traffic& traffic = *summary.traffic;
  object statuses;
  for (const auto& [status, count] : traffic.statuses) statuses[std::to_string(status)] = count;
  boost::json::array rates;
  for (std::size_t i = 0; i < traffic.rates.size(); ++i) {
    object rate = spread_object(traffic.rates[i]);
    rate["window"] = base::format_duration(Traffic::kWindows[i]);
    rates.emplace_back(std::move(rate));
  }
  return {{"clients", traffic.clients},
          {"statuses", statuses},
          {"top_clients", list_of(traffic.top_clients, active_object)},
          {"top_paths", list_of(traffic.top_paths, request_object)},
          {"rates", rates},
          {"forwarded", proxied_object(traffic.forwarded)},
          {"hidden", proxied_object(traffic.hidden)},
          {"proxy_notices", list_of(proxy_notices(summary), base::valid_utf8)},
          {"next", next_commands(summary)}};
}

object skipped_line_object(const SkippedLines::Example& example) {
  return {{"file", example.file}, {"line", example.line}, {"cause", example.cause}};
}

}  // namespace

std::string to_json(const Summary& summary) {
  object report{{"requests", summary.outcomes.matched()},
                {"skipped", summary.skipped.count},
                {"refused", summary.outcomes.refused},
                {"would_refuse", summary.outcomes.would_refuse},
                {"delayed", summary.delayed},
                {"denied", summary.denied},
                {"clients_denied", summary.clients_denied},
                {"top_denied", list_of(summary.top_denied, refused_object)},
                {"late", summary.late},
                {"rules", list_of(summary.rules, rule_object)},
                {"findings", insight::to_json_array(summary.findings)},
                {"notes", list_of(summary.notes, base::valid_utf8)},
                {"skipped_lines", list_of(summary.skipped.examples, skipped_line_object)},
                {"files", list_of(summary.files, base::valid_utf8)},
                {"first_ms", summary.first_time},
                {"last_ms", summary.last_time},
                {"timeline_start_ms", summary.timeline_start},
                {"timeline_step_ms", summary.timeline_step},
                {"timeline", course_object(summary.course)},
                {"version", 1}};
  if (summary.traffic) report["traffic"] = traffic_object(summary);
  return boost::json::serialize(report) + '\n';
}

}  // namespace throttle::replay
