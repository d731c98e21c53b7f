#include "http/wire.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>

#include "base/duration.hpp"
#include "http/syntax.hpp"

namespace throttle::http {
namespace {

// One append, where three would cost more than the digits do.
void append_number_between(std::string& out, std::string_view before, std::int64_t number, std::string_view after,
                           int radix = 10) {
  constexpr std::size_t kLongestNumber = 20;
  std::array<char, 48> text{};
  char* end = std::ranges::copy(before, text.data()).out;
  end = std::to_chars(end, end + kLongestNumber, number, radix).ptr;
  end = std::ranges::copy(after, end).out;
  out.append(text.data(), static_cast<std::size_t>(end - text.data()));
}

bool has_controls(std::string_view text) {
  take_value(text);
  return !text.empty();
}

}  // namespace

void append_status_line(std::string& out, int status, std::string_view reason) {
  append_number_between(out, "HTTP/1.1 ", status, " ");
  out.append(reason).append("\r\n");
}

void append_fields(std::string& out, base::Fields fields) {
  std::size_t size = 0;
  for (const auto& [name, value] : fields) size += name.size() + value.size() + 4;
  out.resize(out.size() + size);
  char* next = out.data() + out.size() - size;
  for (const auto& [name, value] : fields) {
    next = std::ranges::copy(name, next).out;
    *next++ = ':';
    *next++ = ' ';
    char* const copied = next;
    next = std::ranges::copy(value, next).out;
    if (has_controls(value)) {
      std::replace_if(copied, next, [](char c) { return !is_one_of(kValueChars, c); }, ' ');
    }
    *next++ = '\r';
    *next++ = '\n';
  }
}

void append_framing(std::string& out, Framing framing, std::int64_t length) {
  if (framing == Framing::length) append_number_between(out, "Content-Length: ", length, "\r\n");
  if (framing == Framing::chunked) out.append("Transfer-Encoding: chunked\r\n");
}

void append_content(std::string& out, Framing framing, std::string_view piece) {
  if (framing == Framing::chunked) append_number_between(out, "", std::ssize(piece), "\r\n", 16);
  out.append(piece);
  if (framing == Framing::chunked) out.append("\r\n");
}

void append_body_end(std::string& out, Framing framing) {
  if (framing == Framing::chunked) out.append("0\r\n\r\n");
}

std::string_view DateLine::at(base::Millis unix_ms) {
  // Not strftime, whose names follow the locale.
  static constexpr std::array kDays{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  static constexpr std::array kMonths{"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  if (unix_ms / base::kSecond != second_) {
    second_ = unix_ms / base::kSecond;
    const auto time = static_cast<std::time_t>(second_);
    std::tm utc{};
    gmtime_r(&time, &utc);
    line_ = fmt::format("Date: {}, {:02} {} {} {:02}:{:02}:{:02} GMT\r\n", kDays[utc.tm_wday], utc.tm_mday,
                        kMonths[utc.tm_mon], utc.tm_year + 1900, utc.tm_hour, utc.tm_min, utc.tm_sec);
  }
  return line_;
}

}  // namespace throttle::http
