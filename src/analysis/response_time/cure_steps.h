#pragma once

#include "analysis/response_time/cure_search.h"

/* More copies of the steps on the critical path, an even load on them, or quicker steps. */
void cure_slow_steps(FlowTrials *trials);
