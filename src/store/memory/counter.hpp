#pragma once

#include <cstdint>

#include "limit/limit.hpp"
#include "limit/quota.hpp"
#include "store/counter_state.hpp"
#include "store/memory/logs.hpp"
#include "store/memory/slot.hpp"

// The algorithms of the limit module, applied to a slot. A blank or expired slot has nothing used.
// A quota is written in place, since a copy of one that was just made stalls the processor.
namespace throttle::store {

void check_slot(const limit::Limit& limit, const Slot& slot, const Logs& logs, base::Instant now,
                const limit::Demand& demand, limit::Quota& quota);

std::int64_t used_in_slot(const limit::Limit& limit, const Slot& slot, const Logs& logs, base::Millis now);

/// Replaces what the slot holds. Something of the state is used, and the limit is not 0.
void write_to_slot(const limit::Limit& limit, Slot& slot, Logs& logs, const CounterState& state);

/// Spends a positive cost, whether or not it fits, under a limit that is not 0. Gives what is left and the receipt.
void spend_on_slot(const limit::Limit& limit, Slot& slot, Logs& logs, base::Instant now, const limit::Demand& demand,
                   limit::Quota& quota);

/// Returns whether anything is still used.
bool refund_to_slot(const limit::Limit& limit, Slot& slot, Logs& logs, base::Millis now, const limit::Demand& demand,
                    base::Millis receipt);

}  // namespace throttle::store
