#include "app/option_values.h"

#include "base/limits.h"
#include "base/units.h"

#include <math.h>

enum {
    MOST_MACHINES = 10000
};

bool option_text(Arena *arena, Slice value, void *target, Error *error) {
    *(const char **)target = arena_copy(arena, value);
    return value.length || error_set(error, "the value is empty");
}

bool option_time(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    double *seconds = target;
    return units_parse_seconds(value, seconds, error) &&
           (*seconds > 0 || error_set(error, "the time must be above 0"));
}

bool option_threads(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return units_parse_whole(value, LIMIT_THREADS, target, error);
}

bool option_cores(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return units_parse_whole(value, LIMIT_CORES, target, error);
}

bool option_seed(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    *(uint32_t *)target = 0;
    return slice_is(value, "0") || units_parse_whole(value, UINT32_MAX - 1, target, error);
}

bool option_core_list(Arena *arena, Slice value, void *target, Error *error) {
    for (bool has_more = true; has_more;) {
        uint32_t cores = 0;
        has_more = slice_find(value, ",");
        if (!option_cores(arena, slice_take_until(&value, ","), &cores, error))
            return false;
        ARRAY_PUSH(arena, *(IdArray *)target, cores);
    }
    return true;
}

/* Takes "NAME=" off the value, and returns the name; NULL if there is none. */
static const char *take_name(Arena *arena, Slice *value) {
    const char *equals = strrchr(value->bytes, '=');
    if (!equals || equals == value->bytes)
        return NULL;
    Slice name = {value->bytes, (size_t)(equals - value->bytes)};
    *value = slice_after(*value, name.length + 1);
    return arena_copy(arena, name);
}

bool option_named_number(Arena *arena, Slice value, void *target, Error *error) {
    Slice number = value;
    NamedNumber named = {take_name(arena, &number), 0};
    if (!named.name)
        return error_set(error, "\"%s\" is not NAME=NUMBER", value.bytes);
    if (!units_parse_count(number, &named.value, error))
        return false;
    if (named.value <= 0)
        return error_set(error, "the number in \"%s\" must be above 0", value.bytes);
    ARRAY_PUSH(arena, *(NamedNumbers *)target, named);
    return true;
}

bool option_switch(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    *(bool *)target = true;
    return !value.length || error_set(error, "takes no value");
}

bool option_texts(Arena *arena, Slice value, void *target, Error *error) {
    const char *text = NULL;
    return option_text(arena, value, &text, error) &&
           (ARRAY_PUSH(arena, *(Texts *)target, text) || error_no_memory(error));
}

bool option_input(Arena *arena, Slice value, void *target, Error *error) {
    return option_text(arena, value, target, error);
}

bool option_inputs(Arena *arena, Slice value, void *target, Error *error) {
    return option_texts(arena, value, target, error);
}

bool option_positive(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return units_parse_count(value, target, error) &&
           (*(double *)target > 0 || error_set(error, "the number must be above 0"));
}

bool option_data_scale(Arena *arena, Slice value, void *target, Error *error) {
    double *scale = target;
    slice_take_end(&value, "x");
    return option_positive(arena, value, scale, error) &&
           ((*scale >= 1e-6 && *scale <= 1e6) ||
            error_set(error, "the factor must be from 1e-6 to 1e6"));
}

/* "0.40", "$0.40/h", "0.05/core-hour" */
bool option_price(Arena *arena, Slice value, void *target, Error *error) {
    Price *price = target;
    Slice amount = slice_after(value, slice_starts_with(value, "$"));
    if (!slice_take_end(&amount, "/h") && !slice_take_end(&amount, "/hour"))
        slice_take_end(&amount, "-hour");
    price->is_per_core = slice_take_end(&amount, "/core");
    slice_take_end(&amount, "/executor");
    return option_positive(arena, amount, &price->per_hour, error) ||
           error_set(error,
                     "\"%s\" is not a price such as 0.40, for an executor's hour, or 0.05/core",
                     value.bytes);
}

/* The target is the Options. */
bool option_rate(Arena *arena, Slice value, void *target, Error *error) {
    Options *options = target;
    NamedNumber rate = {take_name(arena, &value), NAN};
    if (!slice_is(value, "true") && !units_parse_rate(value, &rate.value, error))
        return false;
    if (!rate.name && rate.value == 0)
        return error_set(error, "the rate must be above 0");
    if (!rate.name)
        options->rate_per_s = known_or(rate.value, 0);
    return ARRAY_PUSH(arena, options->scaling.rates, rate) || error_no_memory(error);
}

/* The target is the Options. Prometheus is read in steps of the same length. */
bool option_window(Arena *arena, Slice value, void *target, Error *error) {
    Options *options = target;
    return option_time(arena, value, &options->window_s, error) &&
           option_time(arena, value, &options->read.step_s, error);
}

/* Likewise. */
bool option_interval(Arena *arena, Slice value, void *target, Error *error) {
    Options *options = target;
    return option_time(arena, value, &options->scaling.interval_s, error) &&
           option_time(arena, value, &options->read.step_s, error);
}

bool option_bound(Arena *arena, Slice value, void *target, Error *error) {
    const char *name = take_name(arena, &value);
    uint32_t bound = 0;
    return units_parse_whole(value, LIMIT_WORKERS, &bound, error) &&
           (ARRAY_PUSH(arena, *(NamedNumbers *)target, (NamedNumber){name, bound}) ||
            error_no_memory(error));
}

bool option_excluded(Arena *arena, Slice value, void *target, Error *error) {
    NamedNumber excluded = {.value = 1};
    return option_text(arena, value, &excluded.name, error) &&
           (ARRAY_PUSH(arena, *(NamedNumbers *)target, excluded) || error_no_memory(error));
}

bool option_optional_time(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    OptionalTime *time = target;
    time->is_given = true;
    return units_parse_seconds(value, &time->seconds, error);
}

bool option_ratio(Arena *arena, Slice value, void *target, Error *error) {
    return option_positive(arena, value, target, error) &&
           (*(double *)target >= 1 || error_set(error, "the ratio must be at least 1"));
}

bool option_history_size(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    return units_parse_bytes(value, target, error) &&
           (*(double *)target >= 1e5 || error_set(error, "the size must be at least 100kB"));
}

bool option_alignment(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    static const char *const names[] = {
        [ALIGN_BALANCED] = "balanced", [ALIGN_EVEN] = "even", [ALIGN_OFF] = "off"};
    for (Alignment alignment = 0; alignment < COUNT_OF(names); alignment++) {
        if (slice_is(value, names[alignment])) {
            *(Alignment *)target = alignment;
            return true;
        }
    }
    return error_set(error, "\"%s\" is not balanced, even or off", value.bytes);
}

bool option_thread_dumps(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    *(ThreadDumps *)target = slice_is(value, "never")    ? DUMPS_NEVER
                             : slice_is(value, "always") ? DUMPS_ALWAYS
                                                         : DUMPS_AUTO;
    return *(ThreadDumps *)target != DUMPS_AUTO || slice_is(value, "auto") ||
           error_set(error, "\"%s\" is not auto, never or always", value.bytes);
}

bool option_ignored(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    Ignored *ignored = target;
    FindingKinds named = slice_is(value, "throttling") ? FINDING_BIT(FINDING_THROTTLING)
                         : slice_is(value, "state")    ? FINDING_BIT(FINDING_STATE)
                         : slice_is(value, "gc")       ? FINDING_BIT(FINDING_GC)
                         : slice_is(value, "checkpoint") || slice_is(value, "checkpoints")
                             ? FINDING_BIT(FINDING_CHECKPOINT)
                             : 0;
    ignored->interference |= named;
    ignored->settings |= slice_is(value, "settings");
    ignored->rollbacks |= slice_is(value, "rollbacks");
    ignored->unobserved |= slice_is(value, "unobserved");
    return named || slice_is(value, "settings") || slice_is(value, "unobserved") ||
           slice_is(value, "rollbacks") ||
           error_set(
               error,
               "\"%s\" is not throttling, checkpoint, gc, state, unobserved, rollbacks or settings",
               value.bytes);
}

/* "95", "95%" or "p95" */
bool option_percentile(Arena *arena, Slice value, void *target, Error *error) {
    Slice number = slice_after(value, slice_starts_with(value, "p"));
    number.length -= slice_ends_with(number, "%");
    double *fraction = target;
    if (!option_positive(arena, number, fraction, error) || *fraction <= 1 || *fraction > 100)
        return error_set(error, "\"%s\" is not above 1 and up to 100, such as 95", value.bytes);
    *fraction /= 100;
    return true;
}

bool option_quiet(Arena *arena, Slice value, void *target, Error *error) {
    QuietPeriod period;
    return quiet_parse(value.bytes, &period, error) &&
           (ARRAY_PUSH(arena, *(QuietPeriods *)target, period) || error_no_memory(error));
}

bool option_utilization(Arena *arena, Slice value, void *target, Error *error) {
    bool is_percent = slice_ends_with(value, "%");
    double *fraction = target;
    if (!option_positive(arena, (Slice){value.bytes, value.length - is_percent}, fraction, error))
        return false;
    *fraction /= is_percent ? 100 : 1;
    return *fraction <= 1 ||
           error_set(error, "\"%s\" is above 100%%; write 80%% or 0.8", value.bytes);
}

bool option_allowance(Arena *arena, Slice value, void *target, Error *error) {
    (void)arena;
    Allowance *allowance = target;
    double percent = 0;
    if (slice_ends_with(value, "%") &&
        units_parse_count((Slice){value.bytes, value.length - 1}, &percent, error)) {
        allowance->fraction = percent / 100;
        return allowance->has_fraction = true;
    }
    return (allowance->has_seconds = units_parse_seconds(value, &allowance->seconds, error)) ||
           error_set(error, "\"%s\" is neither a percentage, such as 10%%, nor a time, such as 30s",
                     value.bytes);
}

bool option_parallelism(Arena *arena, Slice value, void *target, Error *error) {
    uint32_t copies = 0;
    return option_named_number(arena, value, target, error) &&
           option_cores(arena, slice_of(strrchr(value.bytes, '=') + 1), &copies, error);
}

bool option_records(Arena *arena, Slice value, void *target, Error *error) {
    const char *equals = strrchr(value.bytes, '=');
    if (!units_check_point(equals ? slice_of(equals + 1) : value, error))
        return false;
    if (equals)
        return option_named_number(arena, value, target, error);
    NamedNumber bare = {0};
    return option_positive(arena, value, &bare.value, error) &&
           (ARRAY_PUSH(arena, *(NamedNumbers *)target, bare) || error_no_memory(error));
}

static bool add_machine(Arena *arena, FlowMachines *machines, FlowMachine machine, Error *error) {
    if (machines->count >= MOST_MACHINES)
        return error_set(error, "more machines than the limit of %d", MOST_MACHINES);
    machine.name = arena_printf(arena, "machine %zu", machines->count + 1);
    return ARRAY_PUSH(arena, *machines, machine) || error_no_memory(error);
}

/* "3" is a count; "8,4,4@0.5" gives each machine's cores and, after the @, its speed. */
bool option_machines(Arena *arena, Slice value, void *target, Error *error) {
    ((FlowMachines *)target)->count = 0;
    if (!strpbrk(value.bytes, ",@")) {
        uint32_t count = 0;
        bool parsed = units_parse_whole(value, MOST_MACHINES, &count, error);
        while (parsed && count--)
            parsed = add_machine(arena, target, (FlowMachine){.speed = 1, .share = 1}, error);
        return parsed;
    }
    for (;;) {
        Slice item = {value.bytes, strcspn(value.bytes, ",")};
        Slice cores = {value.bytes, strcspn(value.bytes, ",@")};
        FlowMachine machine = {.speed = 1, .share = 1};
        if (!option_cores(arena, cores, &machine.cores, error) ||
            (cores.length < item.length &&
             !option_positive(arena, slice_after(item, cores.length + 1), &machine.speed, error)) ||
            !add_machine(arena, target, machine, error))
            return false;
        if (item.length == value.length)
            return true;
        value = slice_after(value, item.length + 1);
    }
}
