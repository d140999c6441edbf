/* Watermarks that stand still or lag, each traced back to where it is held. */
#pragma once

#include "model/samples.h"

/* One for each place that holds a watermark back. */
void watermark_findings(Arena *arena, const Window *window, Findings *findings);
