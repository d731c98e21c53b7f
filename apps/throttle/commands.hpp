#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/load.hpp"

// Each command throws base::UsageError for bad usage or a bad policy, and any other exception if its work fails.
namespace throttle::app {

struct CheckOptions {
  policy::Inputs policy;
  bool json = false;
};

struct ExplainOptions {
  policy::Inputs policy;
  std::string peer = "127.0.0.1";
  std::vector<std::string> headers;
  std::string user;
  std::string body;
  std::string method;
  std::string target;
};

struct ReplayOptions {
  policy::Inputs policy;
  bool json = false;
  bool decisions = false;
  std::string html_file;
  std::string log_format;  ///< Empty: any of the known layouts.
  std::vector<std::string> logs;
};

struct InitOptions {
  std::optional<std::string> app;
  std::optional<std::string> upstream;
  std::string log_format;
  std::vector<std::string> logs;
};

struct ImportOptions {
  std::string kind;
  std::string file;
};

struct KeyOptions {
  std::string admin;
  std::string rule;  ///< For a peek without a key, the client to look up under every rule.
  std::optional<std::string> key;
  std::optional<std::string> plan;  ///< For a peek.
  std::vector<std::string> limits;  ///< Those that calls to the decision API bring.
};

struct ListOptions {
  std::string admin;
  bool json = false;
};

struct BanOptions {
  std::string admin;
  std::string who;
  std::optional<std::string> duration;
  std::optional<std::string> reason;
};

struct PlanOptions {
  std::string admin;
  std::string key;
  std::optional<std::string> plan;
  bool undo = false;
};

struct OverrideOptions {
  std::string admin;
  std::string rule;
  std::string key;
  std::vector<std::string> limits;
  bool undo = false;
};

void check(const CheckOptions& options);
void explain(const ExplainOptions& options);
void replay(const ReplayOptions& options);
void init(const InitOptions& options);
void import_policy(const ImportOptions& options);
void peek(const KeyOptions& options);
void reset(const KeyOptions& options);
void bans(const ListOptions& options);
void ban(const BanOptions& options);
void unban(const BanOptions& options);
void plans(const ListOptions& options);
void set_plan(const PlanOptions& options);
void overrides(const ListOptions& options);
void set_override(const OverrideOptions& options);

}  // namespace throttle::app
