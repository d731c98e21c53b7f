#include <memory>

#include "commands.hpp"
#include "gateway/serve.hpp"
#include "service/command_line.hpp"

namespace throttle::app {
namespace {

template <typename Options>
struct Command {
  CLI::App& flags;
  Options& options;
};

template <typename Options>
Command<Options> add_command(CLI::App& app, const std::string& name, const std::string& summary,
                             const std::string& examples, void (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App& flags = *app.add_subcommand(name, summary);
  flags.footer("Examples:\n" + examples);
  flags.callback([options, run] { run(*options); });
  return {flags, *options};
}

void add_limit_flag(CLI::App& flags, policy::Inputs& source) {
  flags.add_option("--limit", source.limit, "One rule for every request, in place of the file's, such as 10/1m")
      ->type_name("LIMIT");
}

void declare_serve(CLI::App& app) {
  const auto [flags, source] = add_command(app, "serve", "Limit live traffic, as a gateway or for forward-auth",
                                           "  throttle serve --limit 10/1m --upstream http://127.0.0.1:3000\n"
                                           "  throttle serve --config policy.toml --admin 127.0.0.1:8081\n"
                                           "  throttle serve --api 127.0.0.1:8082",
                                           serve);
  service::add_serving_flags(flags, source);
  flags
      .add_option("--listen-tls", source.listen_tls,
                  "Where to listen for HTTPS, with the certificates of the policy's sites")
      ->type_name("ADDR");
  flags.add_option("--api", source.api, "Serve the decision API here; with no rule, only that")->type_name("ADDR");
  add_limit_flag(flags, source);
  flags.add_option("--upstream", source.upstream, "The application that allowed requests go to")->type_name("URL");
}

void declare_check(CLI::App& app) {
  const auto [flags, options] = add_command(app, "check", "Say what a policy does, and what is wrong with it",
                                            "  throttle check --config policy.toml", check);
  service::add_config_flag(flags, options.policy)->required();
  flags.add_flag("--json", options.json, "Print JSON");
}

void declare_explain(CLI::App& app) {
  const auto [flags, options] =
      add_command(app, "explain", "Show how one request would be counted",
                  "  throttle explain --config policy.toml POST /login\n"
                  "  throttle explain --config policy.toml --peer 10.0.0.5 -H 'X-Forwarded-For: 203.0.113.7' GET /\n"
                  "  throttle explain --config policy.toml descriptor edge,path=/login,remote_address=203.0.113.7",
                  explain);
  service::add_config_flag(flags, options.policy)->required();
  flags.add_option("--peer", options.peer, "The address that connects")->type_name("ADDR")->capture_default_str();
  flags.add_option("-H,--header", options.headers, "A request header")
      ->type_name("'Name: value'")
      ->allow_extra_args(false);
  flags.add_option("-d,--data,--body", options.body, "The body: a form, or JSON")->type_name("TEXT");
  flags.add_option("--user", options.user, "Who is signed in")->type_name("ID");
  flags.add_option("METHOD", options.method, "Such as GET, or `descriptor` for one of Envoy's")->required();
  flags.add_option("TARGET", options.target, "A path and query, a URL, or DOMAIN,KEY=VALUE,...")->required();
}

void add_log_format_flag(CLI::App& flags, std::string& format) {
  flags.add_option("--log-format", format, "The logs' layout, as nginx's log_format or Apache's LogFormat spells it")
      ->type_name("FORMAT");
}

void declare_init(CLI::App& app) {
  const auto [flags, options] =
      add_command(app, "init", "Print a first policy, for a framework or from access logs",
                  "  throttle init --app django --upstream http://127.0.0.1:8000 > policy.toml\n"
                  "  throttle init access.log access.log.2.gz > policy.toml",
                  init);
  flags.add_option("--app", options.app, "django, laravel, wordpress, rails or express")->type_name("NAME");
  flags.add_option("--upstream", options.upstream, "The application that allowed requests go to")->type_name("URL");
  add_log_format_flag(flags, options.log_format);
  flags.add_option("LOG", options.logs, "Access logs, plain or gzip; - is standard input");
}

void declare_import(CLI::App& app) {
  const auto [flags, options] = add_command(app, "import", "Print a policy with the limits of nginx or Envoy",
                                            "  throttle import nginx /etc/nginx/nginx.conf > policy.toml\n"
                                            "  nginx -T | throttle import nginx - > policy.toml\n"
                                            "  throttle import envoy config.yaml > policy.toml",
                                            import_policy);
  flags.add_option("KIND", options.kind, "nginx, or envoy for the YAML of envoyproxy/ratelimit")->required();
  flags.add_option("FILE", options.file, "The file to read, or - for standard input")->required();
}

void declare_replay(CLI::App& app) {
  const auto [flags, options] =
      add_command(app, "replay", "Report on access logs, and try a policy on them",
                  "  throttle replay access.log\n"
                  "  throttle replay --limit 60/1m access.log\n"
                  "  throttle replay --config policy.toml --html report.html access.log access.log.2.gz",
                  replay);
  service::add_config_flag(flags, options.policy);
  add_limit_flag(flags, options.policy);
  CLI::Option* const json = flags.add_flag("--json", options.json, "Print the report as JSON");
  flags.add_flag("--decisions", options.decisions, "Print each request's verdict as a line of JSON")->excludes(json);
  flags.add_option("--html", options.html_file, "Also write the report as a web page")->type_name("FILE");
  add_log_format_flag(flags, options.log_format);
  flags.add_option("LOG", options.logs, "Access logs or request records, plain or gzip; - is standard input")
      ->required();
}

void add_admin_flag(CLI::App& flags, std::string& address) {
  flags.add_option("--admin", address, "The server's admin listener; its token is read from THROTTLE_ADMIN_TOKEN")
      ->type_name("ADDR")
      ->required();
}

CLI::Option* add_limit_of_calls_flag(CLI::App& flags, std::vector<std::string>& limits) {
  return flags.add_option("--limit", limits, "The limit that calls to the decision API bring; may be repeated")
      ->type_name("LIMIT")
      ->allow_extra_args(false);
}

void declare_peek(CLI::App& app) {
  const auto [flags, options] = add_command(app, "peek", "Show what a client has left on a running server",
                                            "  throttle peek --admin 127.0.0.1:8081 203.0.113.7\n"
                                            "  throttle peek --admin 127.0.0.1:8081 login ip:203.0.113.7",
                                            peek);
  add_admin_flag(flags, options.admin);
  flags.add_option("WHO_OR_RULE", options.rule, "Alone, an address or key to look up under every rule")->required();
  CLI::Option* const key =
      flags.add_option("KEY", options.key, "After a rule's name, such as ip:203.0.113.7 or user:42");
  add_limit_of_calls_flag(flags, options.limits)->needs(key);
  flags.add_option("--plan", options.plan, "Judge by this plan, not by the one that the key has or last came with")
      ->type_name("PLAN");
}

void declare_reset(CLI::App& app) {
  const auto [flags, options] = add_command(app, "reset", "Clear a key's counters and ban on a running server",
                                            "  throttle reset --admin 127.0.0.1:8081 login ip:203.0.113.7", reset);
  add_admin_flag(flags, options.admin);
  flags.add_option("RULE", options.rule, "The rule's name")->required();
  flags.add_option("KEY", options.key, "Such as ip:203.0.113.7 or user:42")->required();
  add_limit_of_calls_flag(flags, options.limits);
}

void declare_listing(CLI::App& app, const std::string& name, const std::string& summary,
                     void (*run)(const ListOptions&)) {
  const auto [flags, options] = add_command(app, name, summary, "  throttle " + name + " --admin 127.0.0.1:8081", run);
  add_admin_flag(flags, options.admin);
  flags.add_flag("--json", options.json, "Print JSON");
}

void declare_ban(CLI::App& app) {
  const auto [flags, options] =
      add_command(app, "ban", "Refuse an address, a range or a user on every path",
                  "  throttle ban --admin 127.0.0.1:8081 203.0.113.0/24 --for 1h --reason scraping", ban);
  add_admin_flag(flags, options.admin);
  flags.add_option("WHO", options.who, "Such as 203.0.113.7, 203.0.113.0/24 or user:42")->required();
  flags.add_option("--for", options.duration, "Such as 1h; without it, the ban has no end")->type_name("DURATION");
  flags.add_option("--reason", options.reason, "A note for the list of bans and the log")->type_name("TEXT");
}

void declare_unban(CLI::App& app) {
  const auto [flags, options] = add_command(app, "unban", "Lift all of a client's bans",
                                            "  throttle unban --admin 127.0.0.1:8081 203.0.113.7", unban);
  add_admin_flag(flags, options.admin);
  flags.add_option("WHO", options.who, "An address, a range or any key, such as user:42")->required();
}

void declare_plan(CLI::App& app) {
  const auto [flags, options] = add_command(app, "plan", "Put a key on a plan, under every rule",
                                            "  throttle plan --admin 127.0.0.1:8081 user:42 pro\n"
                                            "  throttle plan --admin 127.0.0.1:8081 user:42 --undo",
                                            set_plan);
  add_admin_flag(flags, options.admin);
  flags.add_option("KEY", options.key, "Such as user:42 or bearer:TOKEN")->required();
  flags.add_option("PLAN", options.plan, "A plan of the policy");
  flags.add_flag("--undo", options.undo, "Go back to the plan that its requests state, if any");
}

void declare_override(CLI::App& app) {
  const auto [flags, options] = add_command(app, "override", "Give a key limits of its own under one rule",
                                            "  throttle override --admin 127.0.0.1:8081 api user:42 600/1m 50000/1d\n"
                                            "  throttle override --admin 127.0.0.1:8081 api user:42 --undo",
                                            set_override);
  add_admin_flag(flags, options.admin);
  flags.add_option("RULE", options.rule, "The rule's name")->required();
  flags.add_option("KEY", options.key, "Such as ip:203.0.113.7 or user:42")->required();
  flags.add_option("LIMIT", options.limits, "One or more, such as 600/1m; or unlimited");
  flags.add_flag("--undo", options.undo, "Go back to what the policy and its plan give it");
}

void declare_commands(CLI::App& app) {
  app.description("An exact rate limiter that tells you when it is set up wrong.");
  app.footer(
      "Examples:\n"
      "  throttle serve --limit 10/1m --upstream http://127.0.0.1:3000\n"
      "  throttle replay --limit 60/1m access.log\n"
      "  throttle COMMAND --help");
  declare_serve(app);
  declare_init(app);
  declare_import(app);
  declare_check(app);
  declare_explain(app);
  declare_replay(app);
  declare_peek(app);
  declare_reset(app);
  declare_listing(app, "bans", "List the running bans", bans);
  declare_ban(app);
  declare_unban(app);
  declare_listing(app, "plans", "List the plans that have been set on a running server", plans);
  declare_plan(app);
  declare_listing(app, "overrides", "List the overrides that have been set on a running server", overrides);
  declare_override(app);
}

}  // namespace
}  // namespace throttle::app

int main(int argc, char** argv) {
  return throttle::service::run_program("throttle", argc, argv, throttle::app::declare_commands);
}
