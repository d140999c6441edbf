/* Plans and decisions in words. The texts are in `arena`. */
#pragma once

#include "analysis/scaling/decision.h"
#include "analysis/scaling/meter.h"
#include "model/entry.h"

/* Why the operator gets the parallelism that the plan recommends. */
const char *reason_of_operator(Arena *arena, const ScalePlan *plan, uint32_t vertex);
/* One word for the same, for programs. */
const char *why_name(const Planned *op);

/* How the target rate is known: "from the growth of the backlog". */
const char *arrival_text(Arrival arrival);
const char *arrival_name(Arrival arrival);

/* Why there is no window yet. */
const char *meter_state_text(MeterState state);

/* Everything but the action. */
Entry entry_of_decision(Arena *arena, const Decision *decision, const Rules *rules);

/* The entry refers to the result. */
Entry entry_of_backtest(Arena *arena, const BackTest *result);
