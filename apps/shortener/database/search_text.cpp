#include "shortener/database/search_text.hpp"

#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>

#include <algorithm>

#include "base/text.hpp"
#include "policy/syntax.hpp"
#include "shortener/database/database.hpp"
#include "shortener/link/host.hpp"

namespace throttle::shortener {
namespace {

void require_icu(UErrorCode status) {
  if (status > U_ZERO_ERROR) throw DatabaseError{"text can't be made searchable", u_errorName(status)};
}

std::string_view host_in(std::string_view url) {
  base::take_until(url, ':');
  base::take_prefix(url, "//");
  return url.substr(0, url.find_first_of(":/?#"));
}

}  // namespace

std::string folded_for_search(std::string_view text) {
  std::string folded;
  if (base::is_ascii(text)) {
    folded = base::lower_cased(text);
  } else {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* const normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
    require_icu(status);
    icu::StringByteSink<std::string> sink{&folded};
    normalizer->normalizeUTF8(0, base::valid_utf8(text), sink, nullptr, status);
    require_icu(status);
  }
  std::ranges::replace(folded, '\0', '\x1a');  // ASCII's own "substitute".
  return folded;
}

std::string search_text_of(std::string_view title, std::string_view url) {
  std::string text{title};
  if (url.find('%') != std::string_view::npos) policy::append_decoded(text += '\n', url);
  if (url.find("xn--") != std::string_view::npos) text += '\n' + unicode_host(host_in(url));
  return folded_for_search(text);
}

}  // namespace throttle::shortener
