#include "net/stream.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "net/connector.hpp"
#include "net/hangups.hpp"
#include "net/tls_session.hpp"

namespace throttle::net {
namespace {

bool would_block(std::ptrdiff_t result) { return result == -EAGAIN || result == -EINTR; }

}  // namespace

struct Stream::Tls : TlsSession {
  using TlsSession::TlsSession;
  std::string unread;  ///< What came before accept_tls().
};

template <typename Work>
void Stream::fail_on_exception(Work work) {
  bool destroyed = false;
  destroyed_ = &destroyed;
  try {
    work();
  } catch (...) {
    log_exception();
    if (destroyed) return;
    destroyed_ = nullptr;
    return fail("internal error");
  }
  if (!destroyed) destroyed_ = nullptr;
}

Stream::Stream(EventLoop& loop, Handler& handler)
    : loop_{loop},
      handler_{handler},
      reader_{loop, Watcher::For::reading, [this] { loop_.transfers().add(SocketCall::Kind::receive, *this); }},
      writer_{loop, Watcher::For::writing, [this] { fail_on_exception([this] { send(); }); }},
      flush_{loop, [this] { fail_on_exception([this] { send(); }); }} {}

Stream::~Stream() {
  if (destroyed_ != nullptr) *destroyed_ = true;
  close();
}

void Stream::connect(const base::Endpoint& endpoint, const TlsContext* tls, NameService names) {
  start_connecting(endpoint, tls, std::move(names), {});
}

void Stream::connect(const base::Endpoint& endpoint, const TlsContext* tls, std::vector<base::IpAddress> addresses) {
  start_connecting(endpoint, tls, look_up, std::move(addresses));
}

void Stream::start_connecting(const base::Endpoint& endpoint, const TlsContext* tls, NameService names,
                              std::vector<base::IpAddress> addresses) {
  if (socket_) close();
  is_client_ = true;
  is_local_ = !endpoint.path.empty();
  position_ = 0;
  delivered_at_end_.reset();
  tls_ = tls != nullptr ? std::make_unique<Tls>(*tls, endpoint.host) : nullptr;
  connector_ = std::make_unique<Connector>(loop_, std::move(names), budget_, [this](Connector::Outcome outcome) {
    if (!outcome.socket) return fail(outcome.error);
    fail_on_exception([&] { finish_connecting(std::move(outcome.socket), outcome.address); });
  });
  connector_->start(endpoint, std::move(addresses));
}

void Stream::finish_connecting(Socket socket, const base::IpAddress& remote) {
  connector_.reset();
  remote_ = remote;
  attach(std::move(socket));
  flush_.schedule();
  if (tls_) return receive_encrypted({});
  connected_ = true;
  handler_.on_connect();
}

void Stream::adopt(Socket socket) {
  attach(std::move(socket));
  connected_ = true;
}

void Stream::accept_tls(std::shared_ptr<const ChooseCertificate> choose, std::string_view received) {
  tls_ = std::make_unique<Tls>(std::move(choose));
  tls_->unread = received;
  connected_ = false;
  flush_.schedule();
}

std::string_view Stream::protocol() const { return tls_ ? tls_->protocol() : std::string_view{}; }

void Stream::attach(Socket socket) {
  socket_ = std::move(socket);
  reader_.attach(socket_);
  writer_.attach(socket_);
  if (reading_) reader_.start();
}

std::size_t Stream::unsent() const { return output_.size() + (tls_ ? tls_->outgoing().size() : 0) - sent_; }

std::size_t Stream::undelivered() const { return unsent() + socket_.unacknowledged(); }

void Stream::set_reading(bool reading) {
  if (reading == reading_) return;
  reading_ = reading;
  if (reading && socket_ && !peer_ended_) {
    reader_.start();
  } else {
    reader_.stop();
  }
}

void Stream::set_writing(bool writing) {
  writing_ = writing;
  writing ? flush_.schedule() : writer_.stop();
}

void Stream::watch_hangup() {
  if (socket_ && !hangup_watched_) hangup_watched_ = loop_.hangups().watch(socket_, *this);
}

// A stream that is reading comes to the reset by itself, after what precedes it.
void Stream::notice_hangup(bool reset) {
  const bool dead = (reset || send_error_ != 0) && !reading_;
  fail_on_exception([&] { dead ? fail(describe_error(ECONNRESET)) : handler_.on_hangup(); });
}

void Stream::end() {
  ending_ = true;
  flush_.schedule();
}

void Stream::close() {
  if (tls_ && connected_ && send_error_ == 0 && unsent() == 0) {
    tls_->end();
    send_last_words();
  }
  drop();
}

// If the system has no room for them, the peer does without.
void Stream::send_last_words() {
  const std::string_view words = std::string_view{tls_->outgoing()}.substr(sent_);
  if (!words.empty()) ::send(socket_.descriptor(), words.data(), words.size(), MSG_NOSIGNAL);
}

void Stream::drop() {
  reader_.stop();
  writer_.stop();
  flush_.cancel();
  loop_.transfers().forget(*this);
  connector_.reset();
  tls_.reset();
  if (std::exchange(hangup_watched_, false)) loop_.hangups().forget(socket_);
  socket_ = {};
  output_.clear();
  sent_ = 0;
  send_error_ = 0;
  connected_ = peer_ended_ = ending_ = false;
  reading_ = writing_ = true;
}

void Stream::reset() {
  if (socket_) socket_.reset_on_close();
  drop();
}

void Stream::shrink(std::size_t if_over) {
  const auto release = [if_over](std::string& buffer) {
    if (buffer.empty() && buffer.capacity() > if_over) buffer.shrink_to_fit();
  };
  release(output_);
  if (tls_) release(tls_->outgoing());
}

void Stream::finish(SocketCall::Kind kind, const SocketCall& call) {
  fail_on_exception([&] {
    kind == SocketCall::Kind::send ? finish_sending(call.result) : finish_receiving(call.result, call.bytes.data());
  });
}

// One read for each time that the socket is ready: if more is waiting, the next iteration finds it.
void Stream::finish_receiving(std::ptrdiff_t result, const char* bytes) {
  if (result > 0) {
    const std::string_view data{bytes, static_cast<std::size_t>(result)};
    return tls_ ? receive_encrypted(data) : handler_.on_data(data);
  }
  if (would_block(result)) return;
  if (result < 0) return fail(describe_error(static_cast<int>(-result)));
  // A send that met a reset has taken the error that this read would have had. EPIPE comes only after an orderly end.
  if (send_error_ != 0 && send_error_ != EPIPE) return fail(describe_error(send_error_));
  if (!connected_) return fail("the connection was closed during the TLS handshake");
  receive_end(!tls_);
}

void Stream::receive_end(bool in_order) {
  if (is_client_)
    delivered_at_end_ = position_ - (is_local_ ? 0 : std::min<std::uint64_t>(position_, socket_.unacknowledged()));
  if (!in_order) return fail("it closed the connection without ending TLS");
  peer_ended_ = true;
  reader_.stop();
  if (send_error_ != 0) flush_.schedule();
  handler_.on_end();
}

void Stream::receive_encrypted(std::string_view data) {
  const auto [plain, state] = tls_->decrypt(data);
  const std::string error = state == TlsSession::State::failed ? tls_->error() : std::string{};
  if (unsent() > 0) flush_.schedule();
  const auto is_closed = [this, destroyed = destroyed_] { return *destroyed || !socket_; };
  if (!connected_ && tls_->established()) {
    connected_ = true;
    handler_.on_connect();
    if (is_closed()) return;
  }
  if (!plain.empty()) {
    handler_.on_data(plain);
    if (is_closed()) return;
  }
  if (state == TlsSession::State::ended) return receive_end(true);
  if (state == TlsSession::State::open) return;
  send_last_words();
  fail(error);
}

bool Stream::encrypt_output() {
  if (!tls_->established()) return true;
  if (!output_.empty() && !tls_->encrypt(output_)) return false;
  output_.clear();
  if (ending_) tls_->end();
  return true;
}

std::string& Stream::wire() { return tls_ ? tls_->outgoing() : output_; }

std::span<char> Stream::due() { return std::span{wire()}.subspan(sent_); }

void Stream::send() {
  if (tls_ && !tls_->unread.empty()) return receive_encrypted(std::exchange(tls_->unread, {}));
  // A send that was made before writing was turned off may have started the watcher since.
  if (!socket_ || !writing_) return writer_.stop();
  if (send_error_ != 0) return report_send_error();
  if (tls_ && !encrypt_output()) return fail(tls_->error());
  due().empty() ? finish_sending(0) : loop_.transfers().add(SocketCall::Kind::send, *this);
}

void Stream::finish_sending(std::ptrdiff_t result) {
  if (would_block(result)) return writer_.start();
  if (result < 0) {
    send_error_ = static_cast<int>(-result);
    return report_send_error();
  }

  sent_ += static_cast<std::size_t>(result);
  position_ += static_cast<std::size_t>(result);
  if (sent_ >= wire().size() / 2) wire().erase(0, std::exchange(sent_, 0));
  if (wire().empty()) {
    writer_.stop();
    // With a flush to come, more may have been written than is on the wire.
    if (connected_ && !flush_.scheduled() && std::exchange(ending_, false)) shutdown(socket_.descriptor(), SHUT_WR);
  } else {
    writer_.start();
  }
  if (result > 0 && connected_) handler_.on_sent();
}

// Not before all has been read that the peer said before it hung up.
void Stream::report_send_error() {
  writer_.stop();
  if (peer_ended_) fail(describe_error(send_error_));
}

void Stream::fail(std::string_view cause) {
  drop();
  handler_.on_error(cause);
}

}  // namespace throttle::net
