#include "import/envoy/yaml.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "policy/suggestion.hpp"

namespace throttle::import::envoy {
namespace {

constexpr std::size_t kMostYamlBytes = 2 << 20;
constexpr std::size_t kMostTextBytes = 1024;
constexpr std::size_t kMostVisits = 200'000;
/// yaml-cpp scans to the end of brackets before Bounds hears of them. A value needs at most two of these marks.
constexpr std::ptrdiff_t kMostBracketsAndCommas = 2 * kMostVisits;
constexpr int kMostDocuments = 1000;
constexpr int kMostYamlNesting = 150;

/// Runs ahead of YAML::LoadAll, which has no bounds of its own.
class Bounds : public YAML::EventHandler {
 public:
  // At a stray comma, yaml-cpp starts the same document again and again.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (mark.pos == std::exchange(document_start_, mark.pos)) throw YAML::ParserException{mark, "unexpected text"};
    if (++documents_ > kMostDocuments)
      throw YAML::ParserException{mark, fmt::format("keep to {} documents", kMostDocuments)};
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {
    enter(mark);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {
    enter(mark);
  }
  void OnSequenceEnd() override { --depth_; }
  void OnMapEnd() override { --depth_; }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t) override { count_value(mark); }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t) override { count_value(mark); }
  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t, const std::string&) override {
    count_value(mark);
  }

 private:
  void count_value(const YAML::Mark& mark) {
    if (++values_ > kMostVisits) throw YAML::ParserException{mark, fmt::format("keep to {} values", kMostVisits)};
  }

  void enter(const YAML::Mark& mark) {
    count_value(mark);
    if (++depth_ > kMostYamlNesting)
      throw YAML::ParserException{mark, fmt::format("it is nested more than {} deep", kMostYamlNesting)};
  }

  int document_start_ = -1;
  int documents_ = 0;
  int depth_ = 0;
  std::size_t values_ = 0;
};

Place place_of(const YAML::Mark& mark, const Place& start) { return {start.file, start.line + std::max(mark.line, 0)}; }

}  // namespace

std::vector<Yaml> Yaml::documents_of(std::string_view text, const Place& start) {
  if (text.size() > kMostYamlBytes)
    start.fail(fmt::format("the file is too large: keep it within {} MiB", kMostYamlBytes >> 20));
  if (std::ranges::count_if(text, [](char c) { return c == '[' || c == '{' || c == ','; }) > kMostBracketsAndCommas)
    start.fail(fmt::format("keep to {} opening brackets and commas", kMostBracketsAndCommas));
  const auto visits = std::make_shared<std::size_t>();
  std::vector<Yaml> documents;
  try {
    std::istringstream stream{std::string{as_source_text(text, start)}};
    YAML::Parser parser{stream};
    for (Bounds bounds; parser.HandleNextDocument(bounds);) {
    }
    for (const YAML::Node& node : YAML::LoadAll(stream.str())) documents.push_back({node, start, visits});
  } catch (const YAML::Exception& fault) {
    place_of(fault.mark, start).fail("bad YAML: " + base::printable(fault.msg));
  }
  return documents;
}

Place Yaml::place() const { return place_of(node_.Mark(), start_); }

void Yaml::fail(std::string_view fault) const { place().fail(fault); }

Yaml Yaml::visit(const YAML::Node& inner) const {
  if (++*visits_ > kMostVisits) fail(fmt::format("keep to {} values, with every use of an alias counted", kMostVisits));
  return {inner, start_, visits_};
}

std::string Yaml::text() const {
  if (!node_.IsScalar() && !is_null()) fail("write one value here, not a list or a mapping");
  if (node_.Scalar().size() > kMostTextBytes) fail(fmt::format("keep a value within {} bytes", kMostTextBytes));
  return node_.Scalar();
}

bool Yaml::boolean() const {
  bool value = false;
  if (!YAML::convert<bool>::decode(node_, value)) fail("write true or false");
  return value;
}

std::vector<Yaml> Yaml::items() const {
  if (!node_.IsSequence()) fail(R"(write a list here, with "- " before each entry)");
  std::vector<Yaml> items;
  for (const YAML::Node& item : node_) items.push_back(visit(item));
  return items;
}

void Yaml::add_members(Members& found, int depth) const {
  if (!node_.IsMap()) fail(R"(write a mapping here, as in "key: value")");
  if (depth > kMostYamlNesting) fail(fmt::format(R"("<<" is nested more than {} deep)", kMostYamlNesting));
  std::set<std::string> own;
  std::vector<Yaml> merged;
  for (const auto& member : node_) {
    const Yaml key = visit(member.first);
    const Yaml value = visit(member.second);
    if (key.text() == "<<") {
      for (const Yaml& each : value.node_.IsSequence() ? value.items() : std::vector{value}) merged.push_back(each);
    } else if (!own.insert(key.text()).second) {
      key.fail(fmt::format(R"({} stands twice: is a "- " missing?)", base::in_quotes(key.text())));
    } else if (!value.is_null()) {
      found.emplace(key.text(), value);
    }
  }
  for (const Yaml& each : merged) each.add_members(found, depth + 1);
}

Yaml::Members Yaml::members() const {
  Members found;
  add_members(found, 0);
  return found;
}

Yaml::Members Yaml::members(std::span<const std::string_view> known) const {
  Members found = members();
  for (const auto& [key, value] : found) {
    if (std::ranges::count(known, key) > 0) continue;
    const auto own = std::find_if(node_.begin(), node_.end(),
                                  [&name = key](const auto& each) { return each.first.Scalar() == name; });
    (own == node_.end() ? value : visit(own->first))
        .fail(fmt::format("unknown key {}: {}", base::in_quotes(key), policy::suggest(key, known)));
  }
  return found;
}

std::vector<Yaml> Yaml::documents_within() const {
  constexpr std::size_t kBytesForAVisit = 20;
  *visits_ += node_.Scalar().size() / kBytesForAVisit;
  const Place start = visit(node_).place();
  std::vector<Yaml> documents = documents_of(node_.Scalar(), {start.file, start.line + 1});
  for (Yaml& document : documents) document.visits_ = visits_;
  return documents;
}

}  // namespace throttle::import::envoy
