#include "api/options.h"

#include "api/answer.h"
#include "base/limits.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_MACHINES = 10000
};

typedef bool OptionParser(Arena *arena, Slice value, void *target, Error *error);

static bool parse_text(Arena *arena, Slice value, void *target, Error *error) {
    *(const char **)target = arena_copy(arena, value);
    return value.length || error_set(error, "the value is empty");
}

static bool parse_time(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    double *seconds = target;
    return units_parse_seconds(value, seconds, error) &&
           (*seconds > 0 || error_set(error, "the time must be above 0"));
}

static bool parse_whole(Slice value, uint32_t limit, uint32_t *target, Error *error) {
    double count = 0;
    if (!units_parse_count(value, &count, error) || count < 1 || count > limit ||
        count != floor(count))
        return error_set(error, "\"%.*s\" is not a whole number from 1 to %u", (int)value.length,
                         value.bytes, limit);
    *target = (uint32_t)count;
    return true;
}

static bool parse_threads(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return parse_whole(value, LIMIT_THREADS, target, error);
}

static bool parse_cores(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return parse_whole(value, LIMIT_CORES, target, error);
}

static bool parse_core_list(Arena *arena, Slice value, void *target, Error *error) {
    for (;;) {
        const char *comma = slice_find(value, ",");
        Slice item = {value.bytes, comma ? (size_t)(comma - value.bytes) : value.length};
        uint32_t cores = 0;
        if (!parse_cores(arena, item, &cores, error))
            return false;
        ARRAY_PUSH(arena, *(IdArray *)target, cores);
        if (!comma)
            return true;
        value = slice_after(value, item.length + 1);
    }
}

static bool parse_named_number(Arena *arena, Slice value, void *target, Error *error) {
    const char *equals = strrchr(value.bytes, '=');
    if (!equals || equals == value.bytes)
        return error_set(error, "\"%s\" is not NAME=NUMBER", value.bytes);
    NamedNumber named = {arena_copy(arena, (Slice){value.bytes, (size_t)(equals - value.bytes)}),
                         0};
    if (!units_parse_count(slice_of(equals + 1), &named.value, error))
        return false;
    if (named.value <= 0)
        return error_set(error, "the number in \"%s\" must be above 0", value.bytes);
    ARRAY_PUSH(arena, *(NamedNumbers *)target, named);
    return true;
}

static bool parse_switch(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    *(bool *)target = true;
    return !value.length || error_set(error, "takes no value");
}

static bool parse_texts(Arena *arena, Slice value, void *target, Error *error) {
    const char *text = NULL;
    return parse_text(arena, value, &text, error) &&
           (ARRAY_PUSH(arena, *(Texts *)target, text) || error_no_memory(error));
}

static bool parse_positive(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return units_parse_count(value, target, error) &&
           (*(double *)target > 0 || error_set(error, "the number must be above 0"));
}

static bool parse_rate(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return units_parse_rate(value, target, error) &&
           (*(double *)target > 0 || error_set(error, "the rate must be above 0"));
}

static bool parse_utilization(Arena *arena, Slice value, void *target, Error *error) {
    bool is_percent = slice_ends_with(value, "%");
    double *fraction = target;
    if (!parse_positive(arena, (Slice){value.bytes, value.length - is_percent}, fraction, error))
        return false;
    *fraction /= is_percent ? 100 : 1;
    return *fraction <= 1 ||
           error_set(error, "\"%s\" is above 100%%; write 80%% or 0.8", value.bytes);
}

static bool parse_parallelism(Arena *arena, Slice value, void *target, Error *error) {
    uint32_t copies = 0;
    return parse_named_number(arena, value, target, error) &&
           parse_cores(arena, slice_of(strrchr(value.bytes, '=') + 1), &copies, error);
}

static bool parse_records(Arena *arena, Slice value, void *target, Error *error) {
    if (slice_find(value, "="))
        return parse_named_number(arena, value, target, error);
    NamedNumber bare = {0};
    return parse_positive(arena, value, &bare.value, error) &&
           (ARRAY_PUSH(arena, *(NamedNumbers *)target, bare) || error_no_memory(error));
}

static bool add_machine(Arena *arena, FlowMachines *machines, FlowMachine machine, Error *error) {
    if (machines->count >= MOST_MACHINES)
        return error_set(error, "more machines than the limit of %d", MOST_MACHINES);
    machine.name = arena_printf(arena, "machine %zu", machines->count + 1);
    return ARRAY_PUSH(arena, *machines, machine) || error_no_memory(error);
}

/* "3" is a count; "8,4,4@0.5" gives each machine's cores and, after the @, its speed. */
static bool parse_machines(Arena *arena, Slice value, void *target, Error *error) {
    if (!strpbrk(value.bytes, ",@")) {
        uint32_t count = 0;
        bool parsed = parse_whole(value, MOST_MACHINES, &count, error);
        while (parsed && count--)
            parsed = add_machine(arena, target, (FlowMachine){.speed = 1, .share = 1}, error);
        return parsed;
    }
    for (;;) {
        Slice item = {value.bytes, strcspn(value.bytes, ",")};
        Slice cores = {value.bytes, strcspn(value.bytes, ",@")};
        FlowMachine machine = {.speed = 1, .share = 1};
        if (!parse_cores(arena, cores, &machine.cores, error) ||
            (cores.length < item.length &&
             !parse_positive(arena, slice_after(item, cores.length + 1), &machine.speed, error)) ||
            !add_machine(arena, target, machine, error))
            return false;
        if (item.length == value.length)
            return true;
        value = slice_after(value, item.length + 1);
    }
}

static const struct {
    const char *name;
    OptionParser *parse;
    size_t offset;
} known_options[] = {
    {"format", parse_text, offsetof(Options, read.format)},
    {"threads", parse_threads, offsetof(Options, read.threads)},
    {"window", parse_time, offsetof(Options, window_s)},
    {"by", parse_text, offsetof(Options, by)},
    {"cores", parse_core_list, offsetof(Options, cores)},
    {"executors", parse_core_list, offsetof(Options, executors)},
    {"host-cores", parse_cores, offsetof(Options, host_cores)},
    {"speedup", parse_named_number, offsetof(Options, speedups)},
    {"calibration", parse_text, offsetof(Options, calibration_path)},
    {"deadline", parse_time, offsetof(Options, deadline_s)},
    {"run", parse_texts, offsetof(Options, run_paths)},
    {"movable", parse_texts, offsetof(Options, movable)},
    {"parallelism", parse_parallelism, offsetof(Options, parallelisms)},
    {"max-parallelism", parse_cores, offsetof(Options, max_parallelism)},
    {"records", parse_records, offsetof(Options, records)},
    {"machines", parse_machines, offsetof(Options, machines)},
    {"rate", parse_rate, offsetof(Options, rate_per_s)},
    {"utilization", parse_utilization, offsetof(Options, utilization)},
    {"block", parse_positive, offsetof(Options, block_records)},
    {"formulas", parse_switch, offsetof(Options, formulas)},
    {"reorder", parse_switch, offsetof(Options, reorder)},
};

const Options *options_or_defaults(const Options *options) {
    static const Options defaults = {0};
    return options ? options : &defaults;
}

weir_options *weir_options_new(void) {
    return calloc(1, sizeof(Options));
}

static bool set_option(Options *options, const char *name, const char *value, Error *error) {
    for (size_t i = 0; i < COUNT_OF(known_options); i++) {
        if (strcmp(known_options[i].name, name) != 0)
            continue;
        void *target = (char *)options + known_options[i].offset;
        if (!known_options[i].parse(&options->arena, slice_of(value ? value : ""), target, error))
            return error_usage(error, "--%s: %s", name, error->message);
        return !options->arena.exhausted || error_no_memory(error);
    }
    return error_usage(error, "there is no option --%s", name);
}

bool weir_options_set(weir_options *options, const char *name, const char *value,
                      weir_error *error) {
    return set_option(options, name, value, ERROR_OR_SPARE(error));
}

void weir_options_on_progress(weir_options *options, weir_progress *callback, void *context) {
    options->read.progress = callback;
    options->read.progress_context = context;
}

void weir_options_free(weir_options *options) {
    if (options)
        arena_free(&options->arena);
    free(options);
}
