#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "fuzz/targets.hpp"
#include "import/imported.hpp"
#include "policy/load.hpp"

namespace throttle::fuzz {
namespace {

/// One of those that open no file, whatever an `include` names.
using ImportOfText = import::Imported (*)(std::string_view, const std::string&);

bool is_one_plain_line(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

/// An import loads what it has written, and blames any error of that on its size.
bool is_fault_of_importer(std::string_view error, std::string_view input) {
  constexpr std::string_view kBlame = "its limits are more than";
  const auto has = [&](std::string_view words) { return error.find(words) != std::string_view::npos; };
  // Other errors quote the input, into which the fuzzer learns to put these words.
  const bool may_be_quoted = input.find(kBlame) != std::string_view::npos;
  return error.starts_with("source: " + std::string{kBlame}) && !may_be_quoted && !has("too large") &&
         !has("too long") && !has("too many");
}

void check_import(ImportOfText import_text, std::string_view input) {
  import::Imported imported;
  try {
    imported = import_text(input, "source");
  } catch (const base::UsageError& error) {
    require(!is_fault_of_importer(error.what(), input), "what an import writes is a policy");
    return require(is_one_plain_line(error.what()), "an error is one line, with no control character");
  }
  require(std::ranges::all_of(imported.notes, is_one_plain_line), "a note is one line, with no control character");
  require(imported.policy.empty() || !policy::load({.text = imported.policy})->rules.empty(), "a policy has a rule");
}

}  // namespace

void nginx_configs(std::string_view input) { check_import(import::from_nginx_text, input); }

void envoy_configs(std::string_view input) { check_import(import::from_envoy_text, input); }

}  // namespace throttle::fuzz
