/* Watermarks that stand still or lag, each traced back to where it is held. */
#pragma once

#include "model/samples.h"

/* One for each place that holds a watermark back. */
void watermark_findings(Arena *arena, const Window *window, Findings *findings);
/* How far the vertex's watermark is behind the clock; NaN if it is no date. */
double watermark_lag_s(const Window *window, uint32_t v);
