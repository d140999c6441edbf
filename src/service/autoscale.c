#include "service/autoscale.h"

#include "base/units.h"
#include "engine/command.h"
#include "read/flink/live.h"

#include <errno.h>
#include <math.h>

/* Flink waits for a cooldown, for slots, and for up to three checkpoints. */
static const double STEP_TIMEOUT_S = 300, STEP_TIMEOUT_CHECKPOINTS = 3;
static const double COMMAND_TIMEOUT_S = 1800, LONGEST_BACK_OFF_S = 3600, CLOCK_SKEW_S = 60;

/* A rescale that was asked for, and has not been seen yet. */
typedef struct {
    IdArray from, to; /* empty: there is none */
    double asked_s, give_up_s;
    double more_slots;
} Step;

typedef struct {
    Arena arena;
    const char *id, *name;
    Pilot pilot;
    Step step;
    bool is_vetted, is_refused;
    unsigned failures; /* in a row */
    double retry_s;
} Watched;

typedef struct {
    const Autoscaler *autoscaler;
    FlinkRest rest;
    Arena arena;
    ARRAY(Watched) jobs;
    Pilot voice; /* for remarks about the cluster */
    Cluster cluster;
    bool is_lone; /* at the start there was one job, so the operators that flags name are its */
    uint32_t steps;
    bool is_done;
} Loop;

static Snapshot now_of(const Watched *job) {
    Snapshot now = snapshot_blank(clock_wall_s());
    now.job_id = job->id;
    now.job_name = job->name;
    return now;
}

static bool run_command(const Loop *loop, const Entry *entry, Error *error) {
    FILE *input = tmpfile();
    if (!input)
        return error_system(error, "cannot make the command's input", errno);
    loop->autoscaler->write_order(input, entry, loop->rest.name);
    bool ran = shell_command_run(loop->autoscaler->command, input, COMMAND_TIMEOUT_S, error);
    fclose(input);
    return ran;
}

static bool request(Loop *loop, const Snapshot *snapshot, const Decision *decision, Arena *scratch,
                    Error *error) {
    uint32_t *asked = ARENA_NEW(scratch, uint32_t, snapshot->topology.vertices.count);
    for (size_t v = 0; asked && v < snapshot->topology.vertices.count; v++)
        asked[v] = decision->plan.operators[v].why == WHY_EXCLUDED ? 0 : decision->to[v];
    return asked ? flink_request(&loop->rest, snapshot, asked, error) : error_no_memory(error);
}

static void begin_step(Loop *loop, Watched *job, const Snapshot *snapshot, const uint32_t *to,
                       double asked_s) {
    Step *step = &job->step;
    const Topology *topology = &snapshot->topology;
    for (size_t v = 0; v < topology->vertices.count; v++) {
        ARRAY_PUSH(&job->arena, step->from, topology->vertices.items[v].parallelism);
        ARRAY_PUSH(&job->arena, step->to, to[v]);
    }
    step->asked_s = asked_s;
    step->give_up_s =
        clock_wall_s() + STEP_TIMEOUT_S + STEP_TIMEOUT_CHECKPOINTS * snapshot->checkpoint_period_s;
    step->more_slots = fmax((double)topology_slots(&job->arena, topology, to) -
                                topology_slots(&job->arena, topology, NULL),
                            0);
    loop->cluster.free_slots -= step->more_slots;
}

static bool back_off(const Loop *loop, Watched *job, const char *why, Error *error) {
    double pause_s = ldexp(loop->autoscaler->cockpit.interval_s, (int)MIN(job->failures, 20));
    pause_s = MIN(pause_s, LONGEST_BACK_OFF_S);
    job->failures++;
    job->retry_s = clock_wall_s() + pause_s;
    Snapshot now = now_of(job);
    return pilot_remark(&job->pilot, &now, "failed", error, "%s; no new try for %s", why,
                        seconds_text(pause_s).text);
}

static bool act(Loop *loop, Watched *job, const Snapshot *snapshot, const Decision *decision,
                Entry *entry, Arena *scratch, Error *error) {
    const Autoscaler *autoscaler = loop->autoscaler;
    if (!autoscaler->applies || job->is_refused)
        return pilot_advise(&job->pilot, decision, entry, error);
    double asked_s = clock_wall_s();
    if (asked_s < job->retry_s)
        return true;
    Error trouble;
    if (flink_clear(&loop->rest, snapshot, autoscaler->permissions, &trouble) != CLEARED)
        return pilot_remark(&job->pilot, snapshot, "refused", error, "%s", trouble.message);
    if (!pilot_announce(&job->pilot, decision, entry, error))
        return false;
    if (!(autoscaler->command ? run_command(loop, entry, &trouble)
                              : request(loop, snapshot, decision, scratch, &trouble)))
        return back_off(loop, job, trouble.message, error);
    controller_applied(&job->pilot.controller, decision);
    begin_step(loop, job, snapshot, decision->to, asked_s);
    return !job->arena.exhausted || error_no_memory(error);
}

static bool has_parallelism(const Snapshot *snapshot, const IdArray *parallelism) {
    if (snapshot->topology.vertices.count != parallelism->count)
        return false;
    for (size_t v = 0; v < parallelism->count; v++)
        if (snapshot->topology.vertices.items[v].parallelism != parallelism->items[v])
            return false;
    return true;
}

/* A request that is accepted is not yet carried out. One that never is gets withdrawn, or it would
 * restart the job at some later time. */
static bool follow_step(Loop *loop, Watched *job, const Snapshot *snapshot, Error *error) {
    Step *step = &job->step;
    bool has_moved = snapshot->is_whole && !has_parallelism(snapshot, &step->from);
    if (snapshot->state != JOB_RUNNING || !snapshot->is_whole ||
        (!has_moved && snapshot->time_s < step->give_up_s))
        return true;
    bool is_as_asked = has_parallelism(snapshot, &step->to);
    Error trouble;
    bool is_withdrawn = !has_moved && !loop->autoscaler->command &&
                        flink_request(&loop->rest, snapshot, step->from.items, &trouble);
    step->from.count = step->to.count = 0;
    if (!has_moved)
        return back_off(loop, job,
                        is_withdrawn
                            ? "the job was not rescaled in time, and the request is withdrawn"
                            : "the job was not rescaled in time",
                        error);
    job->failures = 0;
    loop->is_done |= ++loop->steps == loop->autoscaler->most_steps;
    return pilot_remark(&job->pilot, snapshot, "rescaled", error, "running again after %s%s",
                        seconds_text(snapshot->time_s - step->asked_s).text,
                        is_as_asked ? "" : ", but not as asked; slots may be short");
}

/* What can be told at once should not wait for the first decision. */
static bool vet(Loop *loop, Watched *job, const Snapshot *snapshot, Error *error) {
    const Autoscaler *autoscaler = loop->autoscaler;
    job->is_vetted = true;
    if (loop->is_lone && !goal_check(&autoscaler->cockpit.rules.goal, &snapshot->topology, error))
        return false;
    loop->is_lone = false;
    Error trouble = {.message = "it is a batch job"};
    job->is_refused =
        snapshot->is_batch ||
        (autoscaler->applies &&
         flink_clear(&loop->rest, snapshot, autoscaler->permissions, &trouble) == REFUSED);
    if (job->is_refused && loop->rest.job_id)
        return error_set(error, "%s/jobs/%s: %s", loop->rest.name, job->id, trouble.message);
    return !job->is_refused ||
           pilot_remark(&job->pilot, snapshot, "refused", error, "%s", trouble.message);
}

static bool attend(Loop *loop, Watched *job, Arena *scratch, Error *error) {
    Snapshot snapshot;
    Error trouble;
    Cluster cluster = loop->cluster;
    cluster.free_slots = cluster.free_slots < 0 ? 0 : cluster.free_slots;
    if (!flink_snapshot(&loop->rest, job->id, cluster, scratch, &snapshot, &trouble)) {
        Snapshot now = now_of(job);
        return pilot_remark(&job->pilot, &now, "wait", error, "%s", trouble.message);
    }
    if (!job->is_vetted && snapshot.state == JOB_RUNNING && snapshot.topology.vertices.count &&
        !vet(loop, job, &snapshot, error))
        return false;
    if (job->step.to.count)
        return follow_step(loop, job, &snapshot, error);
    Window *window = NULL;
    if (snapshot.is_batch || !pilot_measure(&job->pilot, &snapshot, scratch, &window, error))
        return snapshot.is_batch;
    Decision decision;
    Entry entry;
    return !window || (pilot_decide(&job->pilot, window, scratch, &decision, &entry, error) &&
                       (!cause_acts(decision.cause) ||
                        act(loop, job, &snapshot, &decision, &entry, scratch, error)));
}

static Watched *find_watched(const Loop *loop, const char *id) {
    for (size_t i = 0; i < loop->jobs.count; i++)
        if (strcmp(loop->jobs.items[i].id, id) == 0)
            return &loop->jobs.items[i];
    return NULL;
}

static const FlinkJob *find_listed(const FlinkJobs *listed, const char *id) {
    for (size_t i = 0; i < listed->count; i++)
        if (strcmp(listed->items[i].id, id) == 0)
            return &listed->items[i];
    return NULL;
}

static void drop(Loop *loop, Watched *job) {
    pilot_free(&job->pilot);
    arena_free(&job->arena);
    *job = loop->jobs.items[--loop->jobs.count];
}

/* A command may submit the job anew, under another id. Only a lone heir is taken for it. */
static void follow_heir(Loop *loop, Watched *job, const FlinkJobs *listed) {
    const FlinkJob *heir = NULL;
    for (size_t i = 0; i < listed->count; i++) {
        const FlinkJob *other = &listed->items[i];
        if (job_state_is_final(other->state) || strcmp(other->name, job->name) != 0 ||
            other->start_s < job->step.asked_s - CLOCK_SKEW_S || find_watched(loop, other->id))
            continue;
        if (heir)
            return;
        heir = other;
    }
    if (heir)
        job->id = arena_copy(&job->arena, slice_of(heir->id));
    if (heir && loop->rest.job_id)
        loop->rest.job_id = job->id;
}

/* Sets `*is_gone` if the job is no longer to be watched. */
static bool see_off(Loop *loop, Watched *job, const FlinkJobs *listed, bool *is_gone,
                    Error *error) {
    const FlinkJob *found = find_listed(listed, job->id);
    if (found && !job_state_is_final(found->state))
        return true;
    Snapshot now = now_of(job);
    if (loop->autoscaler->command && job->step.to.count && now.time_s < job->step.give_up_s) {
        follow_heir(loop, job, listed);
        return true;
    }
    /* After a restart, a JobManager takes a while to recover its jobs. */
    if (!found && loop->rest.job_id)
        return true;
    *is_gone = true;
    loop->is_done |= loop->rest.job_id != NULL;
    bool is_lost = loop->autoscaler->command && (job->failures || job->step.to.count);
    bool has_failed = is_lost || (found && found->state == JOB_FAILED);
    const char *how = is_lost      ? "ended, and the command has not started it again"
                      : has_failed ? "failed"
                      : found      ? "ended"
                                   : "left the cluster";
    return pilot_remark(&job->pilot, &now, "ended", error, "the job has %s", how) &&
           (!has_failed || !loop->is_done ||
            error_set(error, "%s/jobs/%s: the job has %s", loop->rest.name, job->id, how));
}

static bool take_roll(Loop *loop, const FlinkJobs *listed, Error *error) {
    for (size_t i = loop->jobs.count; i-- > 0;) {
        bool is_gone = false;
        if (!see_off(loop, &loop->jobs.items[i], listed, &is_gone, error))
            return false;
        if (is_gone)
            drop(loop, &loop->jobs.items[i]);
    }
    for (size_t i = 0; !loop->is_done && i < listed->count; i++) {
        const FlinkJob *found = &listed->items[i];
        if (job_state_is_final(found->state) || !flink_is_picked(&loop->rest, found) ||
            find_watched(loop, found->id))
            continue;
        if (!ARRAY_PUSH(&loop->arena, loop->jobs,
                        (Watched){.pilot = pilot_new(&loop->autoscaler->cockpit)}))
            return error_no_memory(error);
        Watched *job = &ARRAY_LAST(loop->jobs);
        job->id = arena_copy(&job->arena, slice_of(found->id));
        job->name = arena_copy(&job->arena, slice_of(found->name));
        Snapshot now = now_of(job);
        if (!pilot_remark(&job->pilot, &now, "wait", error, "measuring, to %s",
                          loop->autoscaler->applies ? "rescale" : "advise"))
            return false;
    }
    return true;
}

static bool go_round(Loop *loop, Error *error) {
    Arena scratch = {0};
    FlinkJobs listed = {0};
    Error trouble;
    Snapshot now = snapshot_blank(clock_wall_s());
    bool answered = flink_list_jobs(&loop->rest, &scratch, &listed, &trouble) &&
                    flink_read_cluster(&loop->rest, &loop->cluster, &trouble);
    bool went = answered ? take_roll(loop, &listed, error)
                         : pilot_remark(&loop->voice, &now, "wait", error, "%s", trouble.message);
    arena_free(&scratch);
    if (!answered || !went || loop->is_done)
        return went;
    if (!loop->jobs.count)
        return pilot_remark(&loop->voice, &now, "wait", error, "no job is running");
    loop->voice.last_told = 0;
    for (size_t i = 0; i < loop->jobs.count; i++)
        if (loop->jobs.items[i].step.to.count)
            loop->cluster.free_slots -= loop->jobs.items[i].step.more_slots;
    for (size_t i = 0; went && !loop->is_done && i < loop->jobs.count; i++) {
        went = attend(loop, &loop->jobs.items[i], &scratch, error);
        arena_free(&scratch);
    }
    return went;
}

static bool start(Loop *loop, Arena *scratch, Error *error) {
    FlinkRest *rest = &loop->rest;
    FlinkJobs listed = {0};
    if (!flink_greet(rest, scratch, error) || !flink_list_jobs(rest, scratch, &listed, error))
        return false;
    if (!rest->job_id && rest->options->job && find_listed(&listed, rest->options->job))
        rest->job_id = rest->options->job;
    size_t picked = 0;
    for (size_t i = 0; i < listed.count; i++)
        picked +=
            flink_is_picked(rest, &listed.items[i]) && !job_state_is_final(listed.items[i].state);
    loop->is_lone = picked == 1;
    const char *wanted = rest->job_id ? rest->job_id : rest->options->job;
    return picked || !wanted || error_set(error, "%s: runs no job \"%s\"", rest->name, wanted);
}

bool autoscale_live(const Autoscaler *autoscaler, const char *url, const ReadOptions *options,
                    Error *error) {
    Loop loop = {.autoscaler = autoscaler, .voice = pilot_new(&autoscaler->cockpit)};
    Arena scratch = {0};
    bool ran = flink_open(&loop.rest, url, options, error) && start(&loop, &scratch, error);
    arena_free(&scratch);
    Pace pace =
        pace_start(autoscaler->cockpit.interval_s, autoscaler->duration_s, autoscaler->stop);
    while (ran && (ran = go_round(&loop, error)) && !loop.is_done && pace_wait(&pace))
        continue;
    while (loop.jobs.count)
        drop(&loop, &loop.jobs.items[0]);
    arena_free(&loop.arena);
    flink_close(&loop.rest);
    return ran;
}
