/* What the commands for streaming jobs share. */
#pragma once

#include "api/options.h"

/* The options' goal, with the defaults filled in. */
bool stream_goal(const Options *options, Goal *goal, Error *error);
