#pragma once

#include "base/array.h"

typedef ARRAY(double) Numbers;

/* Sorts the numbers, and interpolates between neighbours. NaN if there are none. */
double quantile_of(Numbers *numbers, double fraction);
