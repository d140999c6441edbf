#include "model/samples.h"

#include <math.h>

const char *const job_state_names[JOB_STATE_COUNT] = {"unsettled", "running", "ended", "failed"};

const char *job_setting(const JobSettings *settings, const char *key) {
    for (size_t i = settings->count; i-- > 0;)
        if (strcmp(settings->items[i].key, key) == 0)
            return settings->items[i].value;
    return NULL;
}

bool job_name_is_its_own(const Vocabulary *vocabulary, const char *name) {
    const char *unnamed = vocabulary->stream.default_job_name;
    return !unnamed || strcmp(name, unnamed) != 0;
}

void samples_set_vocabulary(Samples *samples, const Vocabulary *vocabulary) {
    for (size_t i = 0; i < samples->snapshots.count; i++)
        samples->snapshots.items[i].vocabulary = vocabulary;
    for (size_t i = 0; i < samples->windows.count; i++)
        samples->windows.items[i].vocabulary = vocabulary;
}

static void advise(Arena *arena, const Run *run, Finding *finding) {
    (void)arena;
    (void)run;
    finding->remedy.advice = "Mend that first.";
}

/* For rates that no engine measured, such as a flow's. */
static const Vocabulary no_vocabulary = {
    .engine = "the engine", .worker = "worker", .advise = advise};

static ClusterStatus cluster_unknown(void) {
    return (ClusterStatus){NAN, NAN, NAN, NAN, NAN, NAN};
}

Snapshot snapshot_blank(double time_s) {
    return (Snapshot){.time_s = time_s,
                      .job_id = "",
                      .job_name = "",
                      .vocabulary = &no_vocabulary,
                      .cluster = cluster_unknown()};
}

double snapshot_youngest_s(const Snapshot *snapshot) {
    double age_s = NAN;
    for (size_t i = 0; i < snapshot->counters.count; i++)
        age_s = fmin(age_s, counters_age_s(&snapshot->counters.items[i]));
    return age_s;
}

bool snapshot_add_intakes(Arena *arena, Snapshot *snapshot) {
    snapshot->intakes = ARENA_NEW(arena, Intake, snapshot->topology.vertices.count);
    snapshot->strains = ARENA_NEW(arena, Strain, snapshot->topology.vertices.count);
    for (size_t v = 0; snapshot->intakes && v < snapshot->topology.vertices.count; v++)
        snapshot->intakes[v] = (Intake){NAN, NAN, NAN};
    return !arena->exhausted;
}

bool window_init(Arena *arena, Window *window, const Topology *topology) {
    *window = (Window){.job_id = "",
                       .job_name = "",
                       .vocabulary = &no_vocabulary,
                       .span_s = NAN,
                       .cpu_load = NAN,
                       .cluster = cluster_unknown(),
                       .topology = *topology,
                       .rates = ARENA_NEW(arena, Rates, topology->vertices.count),
                       .edge_shares = ARENA_NEW(arena, double, topology->edges.count)};
    if (arena->exhausted)
        return false;
    for (size_t v = 0; v < topology->vertices.count; v++)
        window->rates[v] = (Rates){.in_per_s = NAN,
                                   .out_per_s = NAN,
                                   .true_rate = NAN,
                                   .selectivity = NAN,
                                   .busy = NAN,
                                   .blocked = NAN,
                                   .peak_busy = NAN,
                                   .top_share = NAN,
                                   .active = topology->vertices.items[v].parallelism,
                                   .backlog = NAN,
                                   .backlog_growth_per_s = NAN,
                                   .unblocked_per_s = NAN,
                                   .stated_per_s = NAN,
                                   .sustained_per_s = NAN,
                                   .callbacks_per_s = NAN};
    for (size_t i = 0; i < topology->edges.count; i++)
        window->edge_shares[i] = 1;
    return true;
}

void window_add_finding(Arena *arena, const Window *window, Finding finding, Findings *findings) {
    if (finding.cause != CAUSE_UNNAMED)
        window->vocabulary->advise(arena, NULL, &finding);
    if (!finding.remedy.advice)
        advise(arena, NULL, &finding);
    findings_add(arena, findings, finding);
}
