#include "insight/finding_json.hpp"

#include <boost/json/serialize.hpp>

#include "base/text.hpp"

namespace throttle::insight {

boost::json::array to_json_array(std::span<const Finding> findings) {
  boost::json::array listed;
  for (const Finding& finding : findings) {
    boost::json::object& entry = listed.emplace_back(boost::json::object{}).get_object();
    entry["code"] = finding.code;
    if (!finding.rule.empty()) entry["rule"] = base::valid_utf8(finding.rule);
    entry["message"] = base::valid_utf8(finding.message);
    if (!finding.setting.empty()) entry["setting"] = base::valid_utf8(finding.setting);
  }
  return listed;
}

std::string to_json(std::span<const Finding> findings) { return boost::json::serialize(to_json_array(findings)); }

}  // namespace throttle::insight
