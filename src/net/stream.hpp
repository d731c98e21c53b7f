#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/endpoint.hpp"
#include "net/event_loop.hpp"
#include "net/resolver.hpp"
#include "net/socket.hpp"
#include "net/tls.hpp"
#include "net/transfers.hpp"
#include "net/watcher.hpp"

namespace throttle::net {

class Connector;
class DescriptorBudget;

/// A connection over TCP or a Unix socket, perhaps with TLS. All that is written during an iteration of the loop leaves
/// in one send at its end. It has no timeouts of its own, never raises SIGPIPE, and can be connected again once closed.
///
///   stream.connect({"cache.internal", 6379}, tls_or_null);
///   stream.write("PING\r\n");  // Waits for the connection.
class Stream {
 public:
  /// Is called from the loop, never from inside a call to the stream, and may close or destroy the stream. If it
  /// throws, that is logged and the stream fails.
  class Handler {
   public:
    Handler() = default;
    Handler(const Handler&) = delete;
    Handler& operator=(const Handler&) = delete;
    virtual ~Handler() = default;

    /// After the TLS handshake, if there is one.
    virtual void on_connect() {}
    /// The view lasts for this call only.
    virtual void on_data(std::string_view data) = 0;
    /// Some output has left; unsent() says how much has not.
    virtual void on_sent() {}
    /// The peer will send no more. The stream is still open for writing. Under TLS the peer must say so: a bare close,
    /// which anyone on the way could forge, is an error.
    virtual void on_end() = 0;
    /// After watch_hangup(): the peer will send no more, but not all that it sent has been read.
    virtual void on_hangup() {}
    /// The stream has closed itself. `cause` is for people: "connection refused".
    virtual void on_error(std::string_view cause) = 0;
  };

  Stream(EventLoop& loop, Handler& handler);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Looks the name up afresh and tries each of its addresses. With `tls`, the certificate must be for that name.
  void connect(const base::Endpoint& endpoint, const TlsContext* tls = nullptr, NameService names = look_up);
  /// With the name's addresses, as they are known already.
  void connect(const base::Endpoint& endpoint, const TlsContext* tls, std::vector<base::IpAddress> addresses);
  void adopt(Socket socket);

  /// Goes on as a TLS server, beginning with what has been `received` of the handshake. Then comes on_connect().
  void accept_tls(std::shared_ptr<const ChooseCertificate> choose, std::string_view received);
  bool encrypted() const { return tls_ != nullptr; }
  /// As agreed in the TLS handshake, or empty.
  std::string_view protocol() const;

  /// From now on connects only if `budget` allows a socket to an upstream.
  void set_budget(DescriptorBudget* budget) { budget_ = budget; }

  void write(std::string_view data) { output().append(data); }

  /// For appending in place, within this iteration.
  std::string& output() {
    flush_.schedule();
    return output_;
  }

  std::size_t unsent() const;

  /// As unsent(), with what the system has sent and the peer has not acknowledged.
  std::size_t undelivered() const;

  /// Where what is written next will lie among all the bytes on the wire, if nothing is unsent.
  std::uint64_t position() const { return position_; }
  /// Whether the server that it connected to closed in order, before anything from that position on had reached it.
  bool closed_before(std::uint64_t position) const { return delivered_at_end_ && *delivered_at_end_ <= position; }

  /// The system has no room for the unsent output, or has refused it.
  bool blocked() const { return writer_.active() || send_error_ != 0; }

  /// Back-pressure. A stream reads from the start. Stopped by another stream's handler, it may bring one more piece.
  void set_reading(bool reading);
  bool reading() const { return reading_; }

  /// Output gathers, and none leaves, while this is off.
  void set_writing(bool writing);

  /// From now on notices a close or a reset even while it is not reading.
  void watch_hangup();

  /// Asks the system, at the cost of a call.
  bool peer_hung_up() const { return socket_.peer_hung_up(); }

  /// Tells the peer that no more will come, once all output has left.
  void end();

  /// Drops unsent output. The handler hears no more.
  void close();

  /// As close(), but the peer sees an error and not an orderly end.
  void reset();

  /// Frees the buffer of a stream that has nothing to send.
  void shrink(std::size_t if_over = 0);

  bool connected() const { return connected_; }

  /// The address that connect() reached.
  const base::IpAddress& remote() const { return remote_; }

 private:
  friend class Hangups;
  friend class Transfers;
  struct Tls;

  template <typename Work>
  void fail_on_exception(Work work);

  void finish_connecting(Socket socket, const base::IpAddress& remote);
  void notice_hangup(bool reset);
  void start_connecting(const base::Endpoint& endpoint, const TlsContext* tls, NameService names,
                        std::vector<base::IpAddress> addresses);
  void attach(Socket socket);
  void finish(SocketCall::Kind kind, const SocketCall& call);
  void finish_receiving(std::ptrdiff_t result, const char* bytes);
  void receive_encrypted(std::string_view data);
  void receive_end(bool in_order);
  bool encrypt_output();
  std::string& wire();
  std::span<char> due();
  void send();
  void finish_sending(std::ptrdiff_t result);
  void send_last_words();
  void drop();
  void report_send_error();
  void fail(std::string_view cause);

  EventLoop& loop_;
  Handler& handler_;
  DescriptorBudget* budget_ = nullptr;
  Socket socket_;
  Watcher reader_;
  Watcher writer_;
  Deferred flush_;
  Transfers::Places places_{};
  std::string output_;
  std::size_t sent_ = 0;  ///< Of the bytes that go on the wire.
  std::unique_ptr<Connector> connector_;
  std::unique_ptr<Tls> tls_;
  std::uint64_t position_ = 0;
  std::optional<std::uint64_t> delivered_at_end_;
  base::IpAddress remote_;
  bool* destroyed_ = nullptr;  ///< Tells a callback that is under way.
  int send_error_ = 0;
  bool is_local_ = false;  ///< A Unix socket, on which all that is sent has arrived.
  bool is_client_ = false;
  bool connected_ = false;
  bool reading_ = true;
  bool writing_ = true;
  bool hangup_watched_ = false;
  bool peer_ended_ = false;
  bool ending_ = false;
};

}  // namespace throttle::net
