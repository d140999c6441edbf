#include "explain/findings.h"
bool find_in_run(Arena *arena, Explanation *explanation, Warnings *warnings, Error *error) {
    (void)arena, (void)explanation, (void)warnings, (void)error;
    return true;
}
