#include "base/spelling.h"

#include <ctype.h>

enum {
    LONGEST_WORD = 63
};

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn one into the other.
 */
static size_t edit_distance(Slice a, Slice b) {
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            int least = (int)(i + j);
            if (i && j)
                least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                            cost[i - 1][j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]));
            if (i > 1 && j > 1 && same_letter(a.bytes[i - 1], b.bytes[j - 2]) &&
                same_letter(a.bytes[i - 2], b.bytes[j - 1]))
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a.length][b.length];
}

void spelling_consider(Spelling *spelling, const char *known) {
    Slice typed = slice_of(spelling->typed), word = slice_of(known);
    if (typed.length > LONGEST_WORD || word.length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(typed, word);
    bool is_near = 2 * distance <= MAX(typed.length, word.length);
    if (is_near && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = known;
        spelling->distance = distance;
    }
}

const char *spelling_hint(Arena *arena, const Spelling *spelling) {
    return spelling->nearest ? arena_printf(arena, "; did you mean \"%s\"?", spelling->nearest)
                             : "";
}
