#include "predict/flow/quantile.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

double quantile_of(Numbers *numbers, double fraction) {
    if (!numbers->count)
        return NAN;
    qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_numbers);
    double at = fraction * (double)(numbers->count - 1);
    double below = numbers->items[(size_t)floor(at)], above = numbers->items[(size_t)ceil(at)];
    return below + (above - below) * (at - floor(at));
}
