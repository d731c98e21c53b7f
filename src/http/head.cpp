#include "http/head.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "http/header_kind.hpp"
#include "http/syntax.hpp"

namespace throttle::http {
namespace {

constexpr Fault kBadRequestLine{400, "The request line is malformed."};
constexpr Fault kBadTarget{400, "The request's target is not a path or an http URL."};
constexpr Fault kBadHeaderLine{400, "A header line is malformed."};
constexpr Fault kBadHost{400, "The request needs exactly one valid Host header."};
constexpr Fault kBadLength{400, "Content-Length must be one whole number."};
constexpr Fault kBadCoding{400, "Transfer-Encoding needs HTTP/1.1, no Content-Length, and one final \"chunked\"."};
constexpr Fault kLongConnection{400, "The Connection header lists too many options."};
constexpr Fault kBadExpectation{417, "The only expectation that is supported is 100-continue."};
constexpr Fault kTooManyHeaders{431, "The request has too many header lines."};
constexpr Fault kUnknownCoding{501, "The only transfer coding that is supported is chunked."};
constexpr Fault kBadVersion{505, "A request line is for HTTP/1.0 or HTTP/1.1."};

// A response may have bare LFs and space before a colon (RFC 9112 sections 2.2 and 5.1), and is passed on without.
// A request may not, since a proxy in front may have read it otherwise.
enum class Strictness : std::uint8_t { strict, lenient };

bool skip_line_end(std::string_view& text, Strictness strictness) {
  return base::take_prefix(text, "\r\n") || (strictness == Strictness::lenient && base::take_prefix(text, "\n"));
}

Fault parse_version(std::string_view& text, Head& head) {
  if (!base::take_prefix(text, "HTTP/") || text.size() < 3) return kBadRequestLine;
  if (!base::is_digit(text[0]) || text[1] != '.' || !base::is_digit(text[2])) return kBadRequestLine;
  if (text[0] != '1') return kBadVersion;
  head.http_1_0 = text[2] == '0';
  text.remove_prefix(3);
  return {};
}

Fault parse_fields(std::string_view text, Strictness strictness, std::vector<base::Field>& fields) {
  fields.clear();
  while (!skip_line_end(text, strictness)) {
    const std::string_view name = take_while(kTokenChars, text);
    if (strictness == Strictness::lenient && !text.starts_with(':')) text = base::trim(text);
    if (name.empty() || !base::take_prefix(text, ":")) return kBadHeaderLine;
    const std::string_view value = base::trim(take_value(text));
    if (!skip_line_end(text, strictness)) return kBadHeaderLine;
    if (fields.size() == kMaxHeaderLines) return kTooManyHeaders;
    base::Field& field = fields.emplace_back();
    field.name = name;
    field.value = value;
  }
  return {};
}

/// What the headers that the server acts on say, gathered in one pass.
class Controls {
 public:
  explicit Controls(Head& head) : head_{head} {
    head.connection_options.clear();
    for (const auto& [name, value] : head.fields) {
      switch (kind_of(name)) {
        case HeaderKind::host: host.add(value); break;
        case HeaderKind::expect: expect.add(value); break;
        case HeaderKind::content_length: length_.add(value); break;
        case HeaderKind::transfer_encoding: read_codings(value); break;
        case HeaderKind::connection: read_options(value); break;
        default: break;
      }
    }
  }

  /// Sets the head's framing and persistence, after RFC 9112 sections 6.3 and 9.3.
  Fault apply() {
    if (head_.connection_options.size() > kMaxConnectionOptions) return kLongConnection;
    head_.keep_alive = !close_ && (!head_.http_1_0 || keep_alive_);
    head_.framing = Framing::none;
    head_.content_length = 0;
    if (has_codings_) return apply_codings();
    return length_.count > 0 ? apply_length() : Fault{};
  }

  struct Seen {
    int count = 0;
    std::string_view last;

    void add(std::string_view value) {
      ++count;
      last = value;
    }
  };

  Seen host;
  Seen expect;

 private:
  void read_codings(std::string_view list) {
    has_codings_ = true;
    for_each_element(list, [this](std::string_view coding) {
      chunked_too_early_ |= base::equal_ignoring_case(codings_.last, "chunked");
      codings_.add(coding);
    });
  }

  void read_options(std::string_view list) {
    for_each_element(list, [this](std::string_view option) {
      if (base::equal_ignoring_case(option, "keep-alive")) {
        keep_alive_ = true;
      } else if (base::equal_ignoring_case(option, "close")) {
        close_ = true;
      } else if (head_.connection_options.size() <= kMaxConnectionOptions) {
        head_.connection_options.push_back(option);
      }
    });
  }

  Fault apply_codings() {
    if (length_.count > 0 || head_.http_1_0) return kBadCoding;
    if (chunked_too_early_ || !base::equal_ignoring_case(codings_.last, "chunked")) return kBadCoding;
    if (codings_.count > 1) return kUnknownCoding;
    head_.framing = Framing::chunked;
    return {};
  }

  Fault apply_length() {
    const auto length = base::parse_integer(length_.last);
    if (length_.count > 1 || !length || length_.last.starts_with('-')) return kBadLength;
    head_.framing = Framing::length;
    head_.content_length = *length;
    return {};
  }

  Head& head_;
  Seen length_;
  Seen codings_;
  bool has_codings_ = false;
  bool chunked_too_early_ = false;
  bool close_ = false;
  bool keep_alive_ = false;
};

// RFC 9112 section 3.2.
Fault parse_target(RequestHead& head) {
  Request& request = head.request;
  std::string_view rest = request.target;
  request.host = {};
  if (request.method == "CONNECT") return kNoConnect;
  if (base::starts_with_ignoring_case(rest, "http://") || base::starts_with_ignoring_case(rest, "https://")) {
    rest.remove_prefix(rest.find(':') + 3);
    request.host = take_while(kHostChars, rest);
    if (request.host.empty() || !(rest.empty() || rest.front() == '/' || rest.front() == '?')) return kBadTarget;
  } else if (!rest.starts_with('/') && !(rest == "*" && request.method == "OPTIONS")) {
    return kBadTarget;
  }
  head.origin_target = rest;
  request.query = base::take_until(rest, '#');
  request.path = base::take_until(request.query, '?');
  if (request.path.empty()) request.path = "/";
  return {};
}

Fault parse_request_line(std::string_view& text, RequestHead& head) {
  head.request.method = take_while(kTokenChars, text);
  if (head.request.method.empty() || !base::take_prefix(text, " ")) return kBadRequestLine;
  head.request.target = take_while(kTargetChars, text);
  if (!base::take_prefix(text, " ")) return kBadRequestLine;
  if (const Fault fault = parse_version(text, head)) return fault;
  return skip_line_end(text, Strictness::strict) ? parse_target(head) : kBadRequestLine;
}

}  // namespace

bool Head::connection_lists(std::string_view name) const {
  return std::ranges::any_of(connection_options,
                             [name](std::string_view option) { return base::equal_ignoring_case(option, name); });
}

std::size_t HeadScanner::scan(std::string_view text) {
  for (std::size_t at = text.find('\n', scanned_); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    const std::string_view before = text.substr(0, at);
    if (before.ends_with("\n\r") || before.ends_with('\n')) {
      scanned_ = 0;
      return at + 1;
    }
  }
  scanned_ = text.size();
  return 0;
}

Fault parse_request_head(std::string_view text, RequestHead& head) {
  if (const Fault fault = parse_request_line(text, head)) return fault;
  if (const Fault fault = parse_fields(text, Strictness::strict, head.fields)) return fault;
  head.request.headers = head.fields;

  Controls controls{head};
  if (const Fault fault = controls.apply()) return fault;
  const auto& [host_count, host] = controls.host;
  if (host_count > 1 || (host_count == 0 && !head.http_1_0) || !consists_of(kHostChars, host)) return kBadHost;
  if (head.request.host.empty()) head.request.host = host;

  head.expects_continue = controls.expect.count > 0 && !head.http_1_0;
  const bool understood = !head.expects_continue || base::equal_ignoring_case(controls.expect.last, "100-continue");
  return understood ? Fault{} : kBadExpectation;
}

Fault check_request_start(std::string_view text) {
  if (text.find('\n') != std::string_view::npos) {
    RequestHead head;
    return parse_request_line(text, head);
  }
  return consists_of(kTokenChars, base::take_until(text, ' ')) ? Fault{} : kBadRequestLine;
}

bool parse_response_head(std::string_view text, ResponseHead& head) {
  if (parse_version(text, head) || !base::take_prefix(text, " ")) return false;
  const std::string_view code = take_while(kTokenChars, text);
  head.status = base::parse_integer<int>(code).value_or(0);
  head.reason = base::trim(take_value(text));
  if (code.size() != 3 || head.status < 100 || !skip_line_end(text, Strictness::lenient)) return false;
  return !parse_fields(text, Strictness::lenient, head.fields) && !Controls{head}.apply();
}

}  // namespace throttle::http
