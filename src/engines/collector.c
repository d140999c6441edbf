#include "engines/collector.h"

#include "base/secrets.h"

enum {
    MOST_JOBS_NAMED = 8
};

/* The names of jobs are masked, so the option must be too. */
bool connection_picks(const Connection *connection, const ListedJob *job) {
    Arena scratch = {0};
    const char *wanted = connection_wanted(connection);
    bool picks = !wanted || strcmp(job->id, wanted) == 0 ||
                 strcmp(job->name, secrets_masked_if_any(&scratch, wanted)) == 0;
    arena_free(&scratch);
    return picks;
}

const char *connection_pick_job(Connection *connection, Arena *arena, Error *error) {
    ListedJobs all = {0}, live = {0}, ended = {0};
    if (!connection->collector->list_jobs(connection, arena, &all, error))
        return NULL;
    for (size_t i = 0; i < all.count; i++) {
        ListedJobs *kind = job_state_is_final(all.items[i].state) ? &ended : &live;
        if (connection_picks(connection, &all.items[i]))
            ARRAY_PUSH(arena, *kind, all.items[i]);
    }
    ListedJobs jobs = live.count ? live : ended;
    if (jobs.count == 1)
        return jobs.items[0].id;
    const char *wanted = connection_wanted(connection), *names = "";
    for (size_t i = 0; i < MIN(jobs.count, MOST_JOBS_NAMED); i++)
        names = arena_printf(arena, "%s%s\"%.60s\" (%s)", names, i ? ", " : "", jobs.items[i].name,
                             jobs.items[i].id);
    if (jobs.count)
        error_usage(error, "%s: has %zu jobs; pick one with --job: %s", connection->name,
                    jobs.count, names);
    else if (wanted)
        error_set(error, "%s: has no job \"%s\"", connection->name, wanted);
    else
        error_set(error, "%s: has no jobs", connection->name);
    return NULL;
}

bool connection_snapshot(Connection *connection, const char *job_id, Arena *arena,
                         Snapshot *snapshot, Error *error) {
    ClusterStatus cluster;
    if (!connection->collector->read_cluster(connection, &cluster, error) ||
        !connection->collector->snapshot(connection, job_id, arena, snapshot, error))
        return false;
    snapshot->cluster = cluster_with(cluster, snapshot);
    return true;
}

bool job_fill_from_snapshot(Job *job, const Snapshot *snapshot, bool are_totals, Error *error) {
    if (!snapshot->topology.vertices.count)
        return error_set(error, "%s: the job has no plan yet", job->source);
    job->samples = ARENA_NEW(&job->arena, Samples, 1);
    if (!job->samples || !ARRAY_PUSH(&job->arena, job->samples->snapshots, *snapshot))
        return error_no_memory(error);
    job->samples->are_totals = are_totals;
    job->flow = topology_flow(&job->arena, &snapshot->topology, error);
    return job->flow != NULL;
}
