/* Seeded jobs of many kinds, with faults, for days on end under the autoscaler's own loop.
 *
 * Its arguments are the number of jobs, and the first seed. Each job runs for four days. With one
 * job, it prints that job's decisions. */
#include "support/simulated_cluster.h"
#include "support/testing.h"

#include <math.h>
#include <stdlib.h>

enum {
    HOUR_S = 3600,
    DAY_S = 24 * HOUR_S,
    DAYS = 4,
    MOST_ROLLBACKS = 64
};

/* The loop polls this often, so that a thousand days take seconds. It is also the longest pause
 * that a window outlasts. */
static const double POLL_S = 30, TAU = 6.283185307179586;

typedef enum {
    STEPS,
    DAILY,
    HOURLY,
    BURSTS,
    ASYNC,
    HOT_KEY,
    STATE,
    SQL,
    TIMERS,
    CAPPED_SINK,
    KINDS
} Kind;

typedef enum {
    NO_FAULT,
    OUTAGES,
    REJECTIONS,
    IGNORED_REQUESTS,
    CRASHES_WHEN_LARGE,
    CRASHES_WHEN_SMALL,
    POISON,
    FAULTS
} Fault;

typedef struct {
    uint32_t from[PAPER_VERTICES], to[PAPER_VERTICES];
} Step;

typedef struct {
    unsigned steps, shrinks, rollbacks, harmful_shrinks, repeated_steps;
    double behind_s, slot_s;
} Tally;

typedef struct {
    SimulatedCluster cluster;
    SimulatedJob *job;
    Kind kind;
    Fault fault;
    double base_per_s, level, phase, next_change_s, next_fault_s;
    Step last, undone[MOST_ROLLBACKS];
    unsigned undone_count;
    bool is_verbose;
    Tally *tally;
} Rig;

static unsigned job_count = KINDS, first_seed = 1;

static double between(Rig *rig, double low, double high) {
    return low + (high - low) * random_fraction(&rig->cluster.random);
}

static PaperJob make_flow(Rig *rig) {
    double rate = rig->base_per_s / between(rig, 2, 10);
    PaperOperator source = {1, .rate = 100 * rig->base_per_s};
    PaperOperator op = {1 + random_below(&rig->cluster.random, 24), .rate = rate};
    PaperOperator cheap = {2, .rate = 50 * rig->base_per_s};
    op.is_async = rig->kind == ASYNC;
    op.key_groups = rig->kind == HOT_KEY || rig->kind == STATE || rig->kind == SQL ? 120 : 0;
    op.hot_share = rig->kind == HOT_KEY ? between(rig, 0.3, 0.7) * rate / rig->base_per_s : 0;
    op.exponent = rig->kind == STATE ? between(rig, 0.75, 0.95) : 1;
    op.most_per_s = rig->kind == CAPPED_SINK ? between(rig, 1.1, 1.4) * rig->base_per_s : 0;
    PaperOperator join = {4, .rate = 2 * rate, .selectivity = between(rig, 0.3, 2),
                          .key_groups = 128};
    return rig->kind == TIMERS ? (PaperJob){3, .operators = {source, cheap, op}}
           : rig->kind == SQL  ? (PaperJob){3, .operators = {source, join, op}}
                               : (PaperJob){2, .operators = {source, op}};
}

static double load_at(Rig *rig, double now_s) {
    bool has_steps = rig->kind == STEPS || rig->kind == ASYNC || rig->kind == TIMERS;
    if (now_s >= rig->next_change_s && rig->kind == BURSTS) {
        rig->level = rig->level == 1 ? between(rig, 1.5, 3) : 1;
        rig->next_change_s =
            now_s + (rig->level > 1 ? between(rig, 60, 600) : between(rig, 600, 4 * HOUR_S));
    } else if (now_s >= rig->next_change_s && has_steps) {
        rig->level = exp(between(rig, -1, 1));
        rig->next_change_s = now_s + between(rig, HOUR_S, 12 * HOUR_S);
    }
    double day = has_steps ? 0 : 0.5 * sin(TAU * (now_s / DAY_S + rig->phase));
    double hour = rig->kind == HOURLY ? 0.3 * sin(TAU * (now_s / HOUR_S + rig->phase)) : 0;
    return rig->base_per_s * rig->level * (1 + day) * (1 + hour);
}

/* The passing ones come and go. */
static void switch_fault(Rig *rig, double now_s) {
    SimulatedJob *job = rig->job;
    bool is_on = false;
    if (rig->fault == OUTAGES)
        is_on = rig->cluster.is_unreachable = !rig->cluster.is_unreachable;
    if (rig->fault == REJECTIONS)
        is_on = job->rejects_requests = !job->rejects_requests;
    if (rig->fault == IGNORED_REQUESTS)
        is_on = job->ignores_requests = !job->ignores_requests;
    if (rig->fault == POISON) {
        is_on = !job->crashes_below;
        job->crashes_below = is_on ? UINT32_MAX : 0;
    }
    rig->next_fault_s = now_s + (is_on ? between(rig, 60, 1800) : between(rig, HOUR_S, 8 * HOUR_S));
}

static void tick(void *context) {
    Rig *rig = context;
    PaperJob *flow = &rig->job->flow;
    double now_s = seconds_of(rig->cluster.now_ns);
    flow->arriving_per_s = load_at(rig, now_s) * between(rig, 0.97, 1.03);
    rig->tally->behind_s += flow->backlog > 2 * POLL_S * flow->arriving_per_s +
                                                rig->job->period_s * flow->arriving_per_s
                                ? POLL_S
                                : 0;
    if (now_s >= rig->next_fault_s)
        switch_fault(rig, now_s);
}

/* By the job's true capacities, and what truly arrives. */
static void judge_step(Rig *rig, const Entry *entry) {
    Step step = {0};
    bool shrinks = false, harms = false, repeats = false;
    for (size_t v = 0; v < entry->operators.count; v++) {
        step.from[v] = entry->operators.items[v].from;
        step.to[v] = entry->operators.items[v].to;
        shrinks |= step.to[v] < step.from[v];
        harms |= step.to[v] < step.from[v] && paper_utilization(&rig->job->flow, v, step.to[v]) > 1;
    }
    for (unsigned i = 0; i < rig->undone_count; i++)
        repeats |= memcmp(&rig->undone[i], &step, sizeof step) == 0;
    if (harms || repeats)
        print_message("seed %u at %.0f s: %s\n", first_seed, entry->time_s - SIMULATED_EPOCH_S,
                      harms ? "a shrink under the rate" : "a step that was rolled back");
    rig->last = step;
    rig->tally->shrinks += shrinks;
    rig->tally->harmful_shrinks += harms;
    rig->tally->repeated_steps += repeats;
}

static bool note_entry(void *context, const Entry *entry, bool repeats, Error *error) {
    (void)error;
    Rig *rig = context;
    if (rig->is_verbose && !repeats)
        print_message("%7.0f %6.0f/s %u %s %u: %s; %s\n", entry->time_s - SIMULATED_EPOCH_S,
                      rig->job->flow.arriving_per_s,
                      rig->job->flow.operators[rig->job->flow.count - 1].parallelism, entry->action,
                      entry->operators.count ? ARRAY_LAST(entry->operators).to : 0, entry->reason,
                      entry->operators.count ? ARRAY_LAST(entry->operators).reason : "");
    if (strcmp(entry->action, "rescale") == 0)
        judge_step(rig, entry);
    /* A poisoned job fails at any size, so that is no verdict on the step. */
    bool is_poisoned = rig->fault == POISON && strstr(entry->reason, "has failed");
    if (strcmp(entry->action, "rollback") == 0 && !is_poisoned) {
        assert_in_range(rig->undone_count, 0, MOST_ROLLBACKS - 1);
        rig->undone[rig->undone_count++] = rig->last;
        rig->tally->rollbacks++;
    }
    return true;
}

static void run_job(unsigned seed, Tally *tallies) {
    Rig rig = {.cluster = {.slots = 200,
                           .least_sleep_s = POLL_S,
                           .tick = tick,
                           .context = &rig,
                           .random = {seed}},
               .kind = seed % KINDS,
               .fault = seed % FAULTS,
               .level = 1,
               .next_change_s = HOUR_S,
               .next_fault_s = HOUR_S / 2.0,
               .is_verbose = job_count == 1,
               .tally = &tallies[seed % KINDS]};
    rig.base_per_s = exp(between(&rig, log(100), log(1e6)));
    rig.phase = between(&rig, 0, 1);
    SimulatedJob *job = rig.job = simulated_submit(&rig.cluster, "job", make_flow(&rig));
    uint32_t first = job->flow.operators[job->flow.count - 1].parallelism;
    job->restart_s = rig.kind == STATE ? between(&rig, 60, 300) : between(&rig, 5, 60);
    job->period_s = rig.kind == TIMERS ? 60 * floor(between(&rig, 2, 11)) : 0;
    job->noise = 0.05;
    job->crashes_above = rig.fault == CRASHES_WHEN_LARGE ? MAX(first, 12) : 0;
    job->crashes_below =
        rig.fault == CRASHES_WHEN_SMALL && job->flow.count == 2 ? MIN(first, 6) : 0;
    ScalingOptions options = {.interval_s = 2 * POLL_S};
    Autoscaler autoscaler = simulated_autoscaler(
        &rig.cluster, &options, (DecisionLog){.write = note_entry, .context = &rig});
    autoscaler.duration_s = DAYS * DAY_S;
    assert_true(simulated_autoscale(&rig.cluster, &autoscaler, NULL, &(Error){0}));
    rig.tally->steps += job->rescales;
    rig.tally->slot_s += job->slot_seconds;
    arena_free(&rig.cluster.arena);
}

static void test_no_shrink_harms_and_no_failed_step_is_made_again(void **state) {
    (void)state;
    static const char *const names[KINDS] = {"steps",   "daily", "hourly", "bursts", "async",
                                             "hot key", "state", "sql",    "timers", "capped sink"};
    Tally tallies[KINDS] = {0}, all = {0};
    for (unsigned left = job_count; left--; first_seed++)
        run_job(first_seed, tallies);
    for (Kind kind = 0; kind < KINDS; kind++) {
        const Tally *tally = &tallies[kind];
        print_message(
            "%-12s %5u steps %5u shrinks %4u rollbacks %7.0f slot-hours %6.1f hours behind\n",
            names[kind], tally->steps, tally->shrinks, tally->rollbacks, tally->slot_s / HOUR_S,
            tally->behind_s / HOUR_S);
        all.shrinks += tally->shrinks;
        all.rollbacks += tally->rollbacks;
        all.harmful_shrinks += tally->harmful_shrinks;
        all.repeated_steps += tally->repeated_steps;
    }
    assert_int_equal(all.harmful_shrinks, 0);
    assert_int_equal(all.repeated_steps, 0);
    /* Doing nothing would pass those two. */
    assert_true(job_count < KINDS * FAULTS ||
                (all.shrinks > job_count && all.rollbacks > job_count / KINDS));
}

int main(int count, char **arguments) {
    job_count = count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : job_count;
    first_seed = count > 2 ? (unsigned)strtoul(arguments[2], NULL, 10) : first_seed;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_shrink_harms_and_no_failed_step_is_made_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
