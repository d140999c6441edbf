#include "base/sort.h"

enum {
    FEW_ITEMS = 48,
    DIGIT_BITS = 11
};

static void insertion_sort(Keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Keyed item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static unsigned bit_length(uint64_t value) {
    unsigned bits = 0;
    for (; value; value >>= 1)
        bits++;
    return bits;
}

/* Most significant digit first, so that after one pass each bucket fits in the cache. Every level
 * uses up at least six bits of the key, which bounds the depth. */
static void radix_sort(Keyed *items, Keyed *spare, size_t count) {
    int64_t low = items[0].key, high = low;
    bool in_order = true;
    for (size_t i = 1; i < count; i++) {
        in_order &= items[i].key >= high;
        low = MIN(low, items[i].key);
        high = MAX(high, items[i].key);
    }
    if (in_order)
        return;
    unsigned range_bits = bit_length((uint64_t)high - (uint64_t)low);
    unsigned count_bits = bit_length(count);
    unsigned digit_bits = MIN(MIN(count_bits, DIGIT_BITS), range_bits);
    unsigned shift = range_bits - digit_bits;
    size_t buckets = (size_t)1 << digit_bits, ends[1 << DIGIT_BITS];
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[((uint64_t)items[i].key - (uint64_t)low) >> shift]++;
    for (size_t bucket = 0, start = 0; bucket < buckets; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[((uint64_t)items[i].key - (uint64_t)low) >> shift]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    /* Small buckets that lie together are sorted in one go: most hold one item or none. */
    size_t unsorted = 0;
    for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++]) {
        if (ends[bucket] - start <= FEW_ITEMS)
            continue;
        insertion_sort(items + unsorted, start - unsorted);
        radix_sort(items + start, spare, ends[bucket] - start);
        unsorted = ends[bucket];
    }
    insertion_sort(items + unsorted, count - unsorted);
}

bool sort_keyed(Arena *scratch, Keyed *items, size_t count) {
    if (count <= FEW_ITEMS) {
        insertion_sort(items, count);
        return true;
    }
    Keyed *spare = arena_resize(scratch, NULL, count, sizeof *spare);
    if (!spare)
        return false;
    radix_sort(items, spare, count);
    arena_release(scratch, spare);
    return true;
}

size_t keyed_first_from(const Keyed *items, size_t count, int64_t key) {
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *sort_intervals(Arena *arena, void *items, size_t count, size_t size) {
    char *sorted = ARENA_NEW(arena, char, count *size);
    Keyed *order = ARENA_NEW(arena, Keyed, count);
    if (arena->exhausted)
        return items;
    for (uint32_t i = 0; i < count; i++) {
        const int64_t *ends = (int64_t *)((char *)items + i * size);
        order[i] = (Keyed){ends[0] - ends[1], i};
    }
    sort_keyed(arena, order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = *(int64_t *)((char *)items + order[i].id * size);
    sort_keyed(arena, order, count);
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + i * size, (char *)items + order[i].id * size, size);
    arena_release(arena, order);
    arena_release(arena, items);
    return sorted;
}

typedef struct {
    const char *items;
    size_t size;
    uint32_t *spare;
} Intervals;

static inline bool comes_before(const Intervals *intervals, uint32_t first, uint32_t second) {
    const int64_t *a = (const int64_t *)(intervals->items + first * intervals->size);
    const int64_t *b = (const int64_t *)(intervals->items + second * intervals->size);
    return a[0] < b[0] || (a[0] == b[0] && a[1] > b[1]);
}

/* The first of the ids, which are in order, that comes after `id`. */
static uint32_t *first_after(const Intervals *intervals, uint32_t *ids, const uint32_t *end,
                             uint32_t id) {
    while (ids < end) {
        uint32_t *middle = ids + (end - ids) / 2;
        if (comes_before(intervals, id, *middle))
            end = middle;
        else
            ids = middle + 1;
    }
    return ids;
}

static void merge_runs(const Intervals *intervals, uint32_t *to, uint32_t *right,
                       const uint32_t *end) {
    to = first_after(intervals, to, right, *right);
    const uint32_t *left = intervals->spare, *left_end = left + (right - to);
    memcpy(intervals->spare, to, (size_t)(right - to) * sizeof *to);
    while (left < left_end)
        *to++ = right < end && comes_before(intervals, *right, *left) ? *right++ : *left++;
}

bool sort_interval_ids(Arena *scratch, const void *items, size_t size, uint32_t *ids,
                       size_t count) {
    Intervals intervals = {items, size, arena_resize(scratch, NULL, count, sizeof *ids)};
    if (!intervals.spare)
        return false;
    /* The starts of the runs that wait to be merged. Each is over twice as long as the next. */
    size_t starts[64], depth = 0;
    for (size_t end = 0; end < count;) {
        starts[depth++] = end++;
        while (end < count && !comes_before(&intervals, ids[end], ids[end - 1]))
            end++;
        for (; depth > 1 && (end == count || starts[depth - 1] - starts[depth - 2] <=
                                                 2 * (end - starts[depth - 1]));
             depth--)
            merge_runs(&intervals, ids + starts[depth - 2], ids + starts[depth - 1], ids + end);
    }
    arena_release(scratch, intervals.spare);
    return true;
}
