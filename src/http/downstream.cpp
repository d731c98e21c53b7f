#include "http/downstream.hpp"

#include "base/status.hpp"

namespace throttle::http {

void send_fault(Downstream& client, const FaultReply& reply, bool head_only) {
  client.send_head({.status = reply.status,
                    .reason = base::reason_phrase(reply.status),
                    .headers = reply.headers,
                    .length = std::ssize(reply.body),
                    .request_was_faulty = true});
  if (!head_only) client.send_body(reply.body);
}

}  // namespace throttle::http
