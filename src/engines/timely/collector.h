/* A job's control channel, which the adapter's Pool serves (docs/reference/timely.md). */
#pragma once

#include "engines/actuator.h"

extern const Collector timely_collector;
extern const Actuator timely_actuator;
