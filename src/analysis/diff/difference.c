#include "analysis/diff/difference.h"

#include "model/run.h"

static const char *const side_names[] = {"before", "after"};

/* NULL if it has none. */
static const char *lack_of(const Job *job, const Job *other) {
    const Run *run = job->run;
    if (!run)
        return job->is_cut_off ? "is cut off, or still being written" : NULL;
    if (run->open_jobs)
        return "ends while a job is running";
    /* Where a platform logs no end, only the other log can show what is lacking. */
    if (run->is_cut_off ||
        (run->is_unfinished && other->run && run->jobs.count < other->run->jobs.count))
        return "is cut off, or still being written";
    if (run->stopped_ns)
        return "ends with a job that failed";
    return run_is_whole(run) ? NULL : "lacks tasks that ran";
}

static bool make_breakdown(Arena *arena, const Job *const jobs[2], int side, Difference *difference,
                           Warnings *warnings, Error *error) {
    const Job *job = jobs[side];
    Warnings own = {0};
    warnings_copy(arena, &own, &job->warnings);
    if (!breakdown_make(arena, job, &difference->breakdowns[side], &own, error))
        return error_prefix(error, "%s", job->source);
    const char *lack = lack_of(job, jobs[!side]), *caveat = warnings_first_caveat(&own);
    /* A run that did only part of its work would pass any limit, or make any other run fail it. */
    if ((lack || caveat) && allowance_is_given(difference->allowance))
        return error_set(error, "%s: %s, so --fail-over cannot judge it", job->source,
                         lack ? lack : caveat);
    if (lack && !caveat)
        warnings_add_caveat(arena, &own, "it %s", lack);
    for (size_t i = 0; i < own.count; i++)
        (own.items[i].is_caveat ? warnings_add_caveat : warnings_add)(
            arena, warnings, "%s: %s", side_names[side], own.items[i].message);
    return true;
}

static Items activities_of(Arena *arena, const Breakdown *breakdown) {
    Items activities = {0};
    for (ActivityType type = 0; type < ACTIVITY_TYPE_COUNT; type++) {
        Item item = item_named(activity_type_name(type));
        for (size_t i = 0; i < breakdown->operators.count; i++)
            item.amount_s += breakdown->operators.items[i].activities_s[type];
        if (item.amount_s > 0)
            ARRAY_PUSH(arena, activities, item);
    }
    return activities;
}

static void note(Arena *arena, Difference *difference, const char *name, const char *before,
                 const char *after) {
    if (before && after ? strcmp(before, after) != 0 : before != after)
        ARRAY_PUSH(arena, difference->config_changes, (ConfigChange){name, {before, after}});
}

static void note_count(Arena *arena, Difference *difference, const char *name, size_t before,
                       size_t after) {
    note(arena, difference, name, arena_printf(arena, "%zu", before),
         arena_printf(arena, "%zu", after));
}

/* Those that the run's last query had. */
static const Settings *last_settings(const Run *run) {
    for (size_t i = run->jobs.count; i-- > 0;)
        if (run->jobs.items[i].settings)
            return run->jobs.items[i].settings;
    return &run->settings;
}

/* The settings that are not among `keys` yet. */
static void compare_properties(Arena *arena, Arena *scratch, const Run *const runs[2], Names *keys,
                               Difference *difference) {
    size_t first = names_count(keys);
    size_t room = first + runs[BEFORE]->properties.count + runs[AFTER]->properties.count;
    const Property **pairs = ARENA_NEW(scratch, const Property *, 2 * room);
    for (int side = 0; pairs && side < 2; side++) {
        for (size_t i = 0; i < runs[side]->properties.count; i++) {
            const Property *property = &runs[side]->properties.items[i];
            uint32_t id = names_intern(scratch, keys, slice_of(property->key));
            if (id != NO_ID)
                pairs[2 * id + side] = property;
        }
    }
    for (size_t id = first; !scratch->exhausted && id < names_count(keys); id++) {
        const Property *old = pairs[2 * id], *now = pairs[2 * id + 1];
        if (!old || !now || old->hash != now->hash)
            note(arena, difference, (old ? old : now)->key,
                 !old        ? NULL
                 : old->text ? old->text
                             : "(hidden)",
                 !now                ? NULL
                 : now->text         ? now->text
                 : old && !old->text ? "(changed)"
                                     : "(hidden)");
    }
}

static void compare_runs(Arena *arena, const Run *before, const Run *after,
                         Difference *difference) {
    note(arena, difference, "engine", before->engine, after->engine);
    note_count(arena, difference, "slots", before->peak_slots, after->peak_slots);
    Arena scratch = {0};
    Names noted = {0};
    const Settings *settings[] = {last_settings(before), last_settings(after)};
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        /* By value, so that "1g" is "1024m", and a default is the same as its value. */
        const Setting *old = &settings[BEFORE]->of[id], *now = &settings[AFTER]->of[id];
        if (old->value != now->value)
            note(arena, difference, now->key, old->text, now->text);
        if (old->text || now->text)
            names_intern(&scratch, &noted, slice_of(now->key));
    }
    compare_properties(arena, &scratch, (const Run *[]){before, after}, &noted, difference);
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
}

static void warn_if_unrelated(Arena *arena, const Difference *difference, Warnings *warnings) {
    double shared_s = 0, all_s = 0;
    for (size_t i = 0; i < difference->operators.count; i++) {
        const Change *change = &difference->operators.items[i];
        if (change->sums[BEFORE].is_remainder || change->sums[AFTER].is_remainder)
            continue;
        double own_s = change->sums[BEFORE].own_s + change->sums[AFTER].own_s;
        all_s += own_s;
        shared_s += change->counts[BEFORE] && change->counts[AFTER] ? own_s : 0;
    }
    if (shared_s < all_s / 4)
        warnings_add(arena, warnings,
                     "most of the time is in parts that only one of the two has; are they runs of "
                     "the same job?");
}

static bool check_comparable(const Job *const jobs[2], const Difference *difference, Error *error) {
    static const char *const measures[] = {[MEASURE_DURATION] = "a duration",
                                           [MEASURE_WORK] = "the work of a batch",
                                           [MEASURE_WORK_PER_RECORD] =
                                               "a stream's work per record"};
    const Breakdown *breakdowns = difference->breakdowns;
    if (breakdowns[BEFORE].measure != breakdowns[AFTER].measure)
        return error_set(error, "%s gives %s, but %s gives %s", jobs[BEFORE]->source,
                         measures[breakdowns[BEFORE].measure], jobs[AFTER]->source,
                         measures[breakdowns[AFTER].measure]);
    return true;
}

static void compare_traces(Arena *arena, const Trace *before, const Trace *after,
                           Difference *difference) {
    note_count(arena, difference, "workers", names_count(&before->workers),
               names_count(&after->workers));
    if (difference->parts.count)
        note_count(arena, difference, "steps", before->profile->steps.count,
                   after->profile->steps.count);
}

bool difference_find(Arena *arena, const Job *const jobs[2], Allowance allowance,
                     Difference *difference, Warnings *warnings, Error *error) {
    *difference =
        (Difference){.allowance = allowance, .is_of_stages = jobs[BEFORE]->run && jobs[AFTER]->run};
    Breakdown *before = &difference->breakdowns[BEFORE], *after = &difference->breakdowns[AFTER];
    if (!make_breakdown(arena, jobs, BEFORE, difference, warnings, error) ||
        !make_breakdown(arena, jobs, AFTER, difference, warnings, error) ||
        !check_comparable(jobs, difference, error))
        return false;
    Items old_activities = activities_of(arena, before), activities = activities_of(arena, after);
    if (!changes_find(arena, before->operators, after->operators, &difference->operators) ||
        (old_activities.count && activities.count &&
         !changes_find(arena, old_activities, activities, &difference->activities)) ||
        (before->parts.count && after->parts.count &&
         !changes_find(arena, before->parts, after->parts, &difference->parts)) ||
        (difference->is_of_stages &&
         !changes_find(arena, before->queries, after->queries, &difference->queries)))
        return error_no_memory(error);
    if (jobs[BEFORE]->run && jobs[AFTER]->run)
        compare_runs(arena, jobs[BEFORE]->run, jobs[AFTER]->run, difference);
    else if (jobs[BEFORE]->trace && jobs[AFTER]->trace)
        compare_traces(arena, jobs[BEFORE]->trace, jobs[AFTER]->trace, difference);
    warn_if_unrelated(arena, difference, warnings);
    return true;
}

bool difference_exceeds_allowance(const Difference *difference) {
    Allowance allowance = difference->allowance;
    double before_s = difference->breakdowns[BEFORE].total_s;
    /* Exactly at the limit is within it, however the two totals were rounded. */
    double growth_s = difference_change_s(difference) - 1e-12 * before_s;
    return allowance_is_given(allowance) &&
           (!allowance.has_fraction || growth_s > allowance.fraction * before_s) &&
           (!allowance.has_seconds || growth_s > allowance.seconds);
}
