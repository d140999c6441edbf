/* Head-of-line blocking. A record must go to its key's instance, so a producer whose buffers for
 * one instance are full starves the others. They then have idle time, but none to spare. */
#pragma once

#include "analysis/scaling/capacity.h"

/* Lowers the true rate to what this window, or the curve, shows that the instances can use. `curve`
 * may be NULL. */
void head_of_line_apply(const Window *window, uint32_t vertex, const Curve *curve,
                        Capacity *capacity);

void head_of_line_remember(const Window *window, uint32_t vertex, Curve *curve);
