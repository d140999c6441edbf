#include "support/simulated_cluster.h"

#include "support/testing.h"

#include <math.h>
#include <stdlib.h>

static double now_s(const SimulatedCluster *cluster) {
    return seconds_of(cluster->now_ns);
}

static bool is_alive(const SimulatedJob *job) {
    return job->is_listed && job->state == JOB_RUNNING;
}

static uint32_t slots_of(const SimulatedJob *job) {
    uint32_t slots = 0;
    for (size_t v = 0; is_alive(job) && v < job->flow.count; v++)
        slots = MAX(slots, job->flow.operators[v].parallelism);
    return slots;
}

static uint32_t free_slots(const SimulatedCluster *cluster) {
    uint32_t slots = cluster->slots;
    for (size_t i = 0; i < cluster->job_count; i++)
        slots -= MIN(slots, slots_of(&cluster->jobs[i]));
    return slots;
}

static void restart(const SimulatedCluster *cluster, SimulatedJob *job) {
    job->flow.run++;
    job->started_s = now_s(cluster) + job->restart_s;
    job->taken = 0;
    memset(job->counters, 0, sizeof job->counters);
}

static void follow_request(const SimulatedCluster *cluster, SimulatedJob *job, double span_s) {
    uint32_t room = MAX(slots_of(job) + free_slots(cluster), 1);
    bool differs = false;
    for (size_t v = 0; v < job->flow.count; v++)
        differs |= job->flow.operators[v].parallelism != MIN(job->requested[v], room);
    job->differs_s = differs && !job->ignores_requests ? job->differs_s + span_s : 0;
    if (job->differs_s < SIMULATED_COOLDOWN_S)
        return;
    for (size_t v = 0; v < job->flow.count; v++)
        job->flow.operators[v].parallelism = MIN(job->requested[v], room);
    job->rescales++;
    restart(cluster, job);
}

static bool crashes(const SimulatedJob *job) {
    for (size_t v = 1; v < job->flow.count; v++) {
        uint32_t parallelism = job->flow.operators[v].parallelism;
        if (parallelism < job->crashes_below ||
            (job->crashes_above && parallelism > job->crashes_above))
            return true;
    }
    return false;
}

/* For each operator, the arrivals that it can take in a second. */
typedef struct {
    double most_per_s[PAPER_VERTICES], top_share[PAPER_VERTICES];
} Capacities;

/* Of the operators from `first` to before `end`, the one that takes least. */
static size_t slowest(const Capacities *capacities, size_t first, size_t end) {
    size_t found = first;
    for (size_t v = first; v < end; v++)
        if (!(capacities->most_per_s[v] >= capacities->most_per_s[found]) &&
            !isnan(capacities->most_per_s[v]))
            found = v;
    return found;
}

/* `in` and `out` are in arrivals. */
static void count(SimulatedJob *job, const Capacities *capacities, size_t v, double in, double out,
                  double blocked_s, double span_s) {
    const PaperJob *flow = &job->flow;
    const PaperOperator *op = &flow->operators[v];
    double top = capacities->top_share[v], top_busy_s = in / capacities->most_per_s[v];
    double shares[] = {top, (1 - top) / MAX(op->parallelism - 1, 1)};
    if (op->is_async && top_busy_s < 0.999 * span_s)
        top_busy_s /= 20;
    for (int i = 0; i < 2; i++) {
        Counters *counters = &job->counters[v][i];
        double busy_s = top_busy_s * shares[i] / top, rest_s = span_s - known_or(busy_s, 0);
        counters->records_in += v ? shares[i] * in * paper_records_per_arrival(flow, v) : 0;
        counters->records_out +=
            v + 1 < flow->count ? shares[i] * out * paper_records_per_arrival(flow, v + 1) : 0;
        counters->busy_s += busy_s;
        counters->blocked_s += MIN(blocked_s, rest_s);
        counters->idle_s += rest_s - MIN(blocked_s, rest_s);
    }
}

/* While the second operator emits what it has kept, it takes nothing. */
static void work_in_bursts(SimulatedJob *job, const Capacities *capacities, double end_s,
                           double span_s) {
    PaperJob *flow = &job->flow;
    if (floor(end_s / job->period_s) > floor((end_s - span_s) / job->period_s)) {
        job->firing += job->held;
        job->held = 0;
    }
    double drain_per_s = capacities->most_per_s[slowest(capacities, 2, flow->count)];
    double firing_s = MIN(job->firing / drain_per_s, span_s), emitted = firing_s * drain_per_s;
    double taken =
        MIN(flow->backlog, (span_s - firing_s) * capacities->most_per_s[slowest(capacities, 0, 2)]);
    job->firing = MAX(job->firing - emitted, 0);
    job->held += taken;
    flow->backlog -= taken;
    job->taken += taken;
    for (size_t v = 0; v < flow->count; v++)
        count(job, capacities, v, v < 2 ? taken : emitted, v < 1 ? taken : emitted,
              v < 2 ? firing_s : 0, span_s);
}

/* Operators before the one that limits the job are blocked for the rest of their time. */
static void work(SimulatedCluster *cluster, SimulatedJob *job, double span_s) {
    PaperJob *flow = &job->flow;
    Capacities capacities = {0};
    for (size_t v = 0; v < flow->count; v++) {
        const PaperOperator *op = &flow->operators[v];
        double luck = 1 + job->noise * (2 * random_fraction(&cluster->random) - 1);
        capacities.top_share[v] = paper_top_share(op, op->parallelism);
        capacities.most_per_s[v] = luck * paper_rate(op, op->parallelism) /
                                   capacities.top_share[v] / paper_records_per_arrival(flow, v);
    }
    if (job->period_s > 0) {
        work_in_bursts(job, &capacities, now_s(cluster), span_s);
        return;
    }
    size_t limit = slowest(&capacities, 0, flow->count);
    double taken = fmin(flow->backlog, span_s * capacities.most_per_s[limit]);
    flow->backlog -= taken;
    job->taken += taken;
    for (size_t v = 0; v < flow->count; v++)
        count(job, &capacities, v, taken, taken, v < limit && flow->backlog > 0 ? span_s : 0,
              span_s);
}

static void advance(SimulatedCluster *cluster, SimulatedJob *job, double span_s) {
    job->slot_seconds += slots_of(job) * span_s;
    job->flow.backlog += job->flow.arriving_per_s * span_s;
    double age_s = now_s(cluster) - job->started_s;
    if (age_s > 0)
        work(cluster, job, MIN(span_s, age_s));
    job->worst_backlog = MAX(job->worst_backlog, job->flow.backlog);
    if (age_s >= SIMULATED_CRASH_S && crashes(job)) {
        ARRAY_PUSH(&cluster->arena, job->failures_s, now_s(cluster));
        restart(cluster, job);
    }
    follow_request(cluster, job, span_s);
}

static int64_t clock_now(void *context) {
    return ((SimulatedCluster *)context)->now_ns;
}

static double clock_wall(void *context) {
    return SIMULATED_EPOCH_S + now_s(context);
}

static void clock_sleep(void *context, int64_t ns) {
    SimulatedCluster *cluster = context;
    if (cluster->tick)
        cluster->tick(cluster->context);
    ns = MAX(ns, (int64_t)(cluster->least_sleep_s * NS_PER_S));
    cluster->now_ns += ns;
    for (size_t i = 0; i < cluster->job_count; i++)
        if (is_alive(&cluster->jobs[i]))
            advance(cluster, &cluster->jobs[i], seconds_of(ns));
    for (; cluster->past_events < cluster->events.count; cluster->past_events++) {
        const SimulatedEvent *event = &cluster->events.items[cluster->past_events];
        if (event->time_s > now_s(cluster))
            break;
        memcpy(event->target, event->value, event->size);
    }
}

typedef struct {
    Connection connection;
    SimulatedCluster *cluster;
} SimulatedConnection;

/* NULL if it does not answer. */
static SimulatedCluster *reach(Connection *connection, Error *error) {
    SimulatedConnection *own = (SimulatedConnection *)connection;
    connection->withholds = false;
    if (!own->cluster->is_unreachable)
        return own->cluster;
    error_set(error, "%s: no answer after %.0f ms", connection->name, now_s(own->cluster));
    return NULL;
}

static SimulatedJob *reach_job(Connection *connection, const char *id, Error *error) {
    SimulatedCluster *cluster = reach(connection, error);
    SimulatedJob *job = cluster ? &cluster->jobs[*id - '0'] : NULL;
    if (!job || job->is_listed)
        return job;
    connection->withholds = true;
    error_set(error, "%s: no such job", connection->name);
    return NULL;
}

/* The URL is the cluster's address in memory. */
static Connection *open_connection(const char *url, const ReadOptions *options,
                                   const Snapshot *earlier, Error *error) {
    (void)earlier;
    void *cluster = NULL;
    assert_int_equal(sscanf(url, "%p", &cluster), 1);
    SimulatedConnection *own = malloc(sizeof *own);
    assert_non_null(own);
    *own = (SimulatedConnection){{simulated_engine.collector, options, .name = "cluster"},
                                 .cluster = cluster};
    if (reach(&own->connection, error))
        return &own->connection;
    free(own);
    return NULL;
}

static void close_connection(Connection *connection) {
    free(connection);
}

static JobState state_of(const SimulatedCluster *cluster, const SimulatedJob *job) {
    return job->state == JOB_RUNNING && now_s(cluster) < job->started_s ? JOB_UNSETTLED
                                                                        : job->state;
}

static bool list_jobs(Connection *connection, Arena *arena, ListedJobs *jobs, Error *error) {
    const SimulatedCluster *cluster = reach(connection, error);
    for (size_t i = 0; cluster && i < cluster->job_count; i++) {
        const SimulatedJob *job = &cluster->jobs[i];
        if (job->is_listed)
            ARRAY_PUSH(arena, *jobs,
                       (ListedJob){job->id, job->name, state_of(cluster, job),
                                   SIMULATED_EPOCH_S + job->submitted_s});
    }
    return cluster != NULL;
}

static bool read_cluster(Connection *connection, ClusterStatus *status, Error *error) {
    const SimulatedCluster *cluster = reach(connection, error);
    if (cluster)
        *status = (ClusterStatus){cluster->slots, free_slots(cluster), NAN, 1, NAN, NAN};
    return cluster != NULL;
}

static bool take_snapshot(Connection *connection, const char *id, Arena *arena, Snapshot *snapshot,
                          Error *error) {
    const SimulatedJob *job = reach_job(connection, id, error);
    if (!job)
        return false;
    SimulatedCluster *cluster = ((SimulatedConnection *)connection)->cluster;
    *snapshot = snapshot_blank(clock_wall(cluster));
    snapshot->job_id = job->id;
    snapshot->job_name = job->name;
    snapshot->cluster_id = connection->name;
    snapshot->vocabulary = simulated_engine.vocabulary;
    snapshot->state = state_of(cluster, job);
    snapshot->is_batch = job->is_batch;
    snapshot->is_whole = snapshot->state != JOB_UNSETTLED;
    snapshot->run = job->flow.run;
    snapshot->failed_s =
        job->failures_s.count ? SIMULATED_EPOCH_S + ARRAY_LAST(job->failures_s) : 0;
    snapshot->topology = paper_topology(arena, &job->flow);
    assert_true(snapshot_add_intakes(arena, snapshot));
    snapshot->intakes[0] =
        (Intake){job->taken, job->flow.backlog, counters_age_s(job->counters[0])};
    for (size_t v = 0; v < job->flow.count; v++) {
        snapshot->strains[v].counts_callbacks = true;
        snapshot->strains[v].callbacks_per_s = job->flow.operators[v].is_async;
        for (uint32_t i = 0; i < job->flow.operators[v].parallelism; i++)
            ARRAY_PUSH(arena, snapshot->counters, job->counters[v][i > 0]);
    }
    return true;
}

static bool read_settings(Connection *connection, const char *id, Arena *arena,
                          JobSettings *settings, Error *error) {
    const SimulatedJob *job = reach_job(connection, id, error);
    if (!job)
        return false;
    connection->withholds = job->gives_settings == REFUSED;
    if (job->gives_settings != CLEARED)
        return error_set(error, "the settings are hidden");
    return !job->setting.key || ARRAY_PUSH(arena, *settings, job->setting);
}

static bool read_failures(Connection *connection, const char *id, double after_ms, unsigned most,
                          JobFailures *failures, Error *error) {
    const SimulatedJob *job = reach_job(connection, id, error);
    *failures = (JobFailures){.latest_ms = after_ms, .latest_class = "OutOfMemoryError"};
    for (size_t i = job ? job->failures_s.count : 0; i-- > 0 && most-- > 0;) {
        failures->count += 1000 * job->failures_s.items[i] > after_ms;
        failures->latest_ms = MAX(failures->latest_ms, 1000 * job->failures_s.items[i]);
    }
    return job != NULL;
}

static Clearance check(const Actuator *actuator, Connection *connection, const Snapshot *snapshot,
                       Error *error) {
    (void)actuator;
    const SimulatedJob *job = reach_job(connection, snapshot->job_id, error);
    if (job && job->clearance != CLEARED)
        error_set(error, "it would lose its state");
    return job ? job->clearance : NOT_CLEARED;
}

static bool read_sizes(Connection *connection, const Snapshot *snapshot, double *sizes) {
    const SimulatedJob *job = reach_job(connection, snapshot->job_id, &(Error){0});
    for (size_t v = 0; job && v < job->flow.count; v++)
        sizes[v] = job->requested[v];
    return job != NULL;
}

static bool rescale(const Actuator *actuator, Connection *connection, const Snapshot *snapshot,
                    const uint32_t *sizes, const Entry *entry, Error *error) {
    (void)actuator;
    (void)entry;
    SimulatedJob *job = reach_job(connection, snapshot->job_id, error);
    if (!job)
        return false;
    job->requests++;
    if (job->rejects_requests)
        return error_set(error, "the request was rejected");
    for (size_t v = 0; v < job->flow.count; v++)
        job->requested[v] = sizes[v] ? sizes[v] : job->requested[v];
    return true;
}

static Adoption adopt_settings(Arena *arena, const JobSettings *settings, const Topology *topology,
                               bool is_autoscaling, ScalingOptions *options) {
    (void)topology;
    (void)is_autoscaling;
    const char *most = job_setting(settings, "max");
    if (!most)
        return (Adoption){.refusal = settings->count ? "a setting forbids it" : NULL};
    options->most = (NamedNumbers){0};
    ARRAY_PUSH(arena, options->most, (NamedNumber){NULL, strtod(most, NULL)});
    return (Adoption){.remark = arena_printf(arena, "takes max=%s", most)};
}

static bool shows_async_calls(const Vertex *vertex, const Rates *rates) {
    (void)vertex;
    return rates->callbacks_per_s > 0;
}

const Engine simulated_engine = {
    .name = "simulated",
    .vocabulary = &(const Vocabulary){.engine = "the simulation",
                                      .worker = "worker",
                                      .stream = {.default_job_name = "unnamed",
                                                 .shows_async_calls = shows_async_calls}},
    .collector = &(const Collector){.refresh_s = 10,
                                    .open = open_connection,
                                    .close = close_connection,
                                    .list_jobs = list_jobs,
                                    .read_cluster = read_cluster,
                                    .snapshot = take_snapshot,
                                    .read_settings = read_settings,
                                    .read_failures = read_failures},
    .actuator = &(const Actuator){.check = check, .read_sizes = read_sizes, .rescale = rescale},
    .adopt_settings = adopt_settings,
};

SimulatedJob *simulated_submit(SimulatedCluster *cluster, const char *name, PaperJob flow) {
    assert_in_range(cluster->job_count, 0, SIMULATED_JOBS - 1);
    SimulatedJob *job = &cluster->jobs[cluster->job_count];
    *job = (SimulatedJob){arena_printf(&cluster->arena, "%zu", cluster->job_count++),
                          name,
                          flow,
                          JOB_RUNNING,
                          .is_listed = true,
                          .restart_s = SIMULATED_RESTART_S};
    for (size_t v = 0; v < flow.count; v++)
        job->requested[v] = flow.operators[v].parallelism;
    return job;
}

void simulated_schedule(SimulatedCluster *cluster, SimulatedEvent event) {
    event.value = memcpy(ARENA_NEW(&cluster->arena, char, event.size), event.value, event.size);
    assert_true(ARRAY_PUSH(&cluster->arena, cluster->events, event));
    SimulatedEvent *at = &ARRAY_LAST(cluster->events);
    for (; at > cluster->events.items + cluster->past_events && at[-1].time_s > event.time_s; at--)
        *at = at[-1];
    *at = event;
}

Autoscaler simulated_autoscaler(SimulatedCluster *cluster, const ScalingOptions *options,
                                DecisionLog log) {
    cluster->clock = (Clock){clock_now, clock_wall, clock_sleep, cluster};
    return (Autoscaler){&simulated_engine, simulated_engine.actuator, &cluster->clock, options,
                        .log = log};
}

bool simulated_autoscale(SimulatedCluster *cluster, const Autoscaler *autoscaler, const char *job,
                         Error *error) {
    return autoscale_live(autoscaler, arena_printf(&cluster->arena, "%p", (void *)cluster),
                          &(ReadOptions){.job = job}, error);
}
