/* explain, predict and size for a whole cluster. */
#include "app/cluster/cases.h"
#include "app/methods.h"
#include "base/units.h"

/* More of these, and the answer is not about the cluster that there is. */
static const double MAX_PARTIAL_PART = 0.1, MAX_MISFIT = 0.3;
static const double USUAL_SLOWDOWN = 0.1;

static void warn_about_logs(Answer *answer, const ClusterOutlook *outlook) {
    Arena *arena = &answer->arena;
    const Submissions *all = &outlook->before->submissions;
    size_t partial = 0, mixed = 0;
    for (size_t i = 0; i < all->count; i++) {
        const Run *run = all->items[i].application->run;
        partial += !run_is_whole(run) && !run->stopped_ns;
        mixed += run->is_mixed;
    }
    if (partial)
        ((double)partial > MAX_PARTIAL_PART * (double)all->count ? warnings_add_caveat
                                                                 : warnings_add)(
            arena, &answer->warnings,
            "%zu of %zu logs show only a part of their application's work", partial, all->count);
    if (mixed)
        warnings_add(arena, &answer->warnings,
                     "%zu of %zu applications have executors of several sizes, which all count as "
                     "their commonest",
                     mixed, all->count);
    double misfit = case_misfit(arena, outlook->before, &outlook->recorded);
    if (misfit > MAX_MISFIT)
        warnings_add_caveat(
            arena, &answer->warnings,
            "on the hosts that they ran on, the replay misses the logs' own times by %s at the "
            "median; the description of those hosts may be wrong, or other work may have shared "
            "them",
            percent_text(misfit).text);
}

static void warn_about_stream(Answer *answer, const ClusterAnswer *content, size_t index) {
    const ClusterOutlook *outlook = &content->outlook;
    const StreamJob *job = &outlook->after->streams.items[index];
    const Placement *placement = &outlook->likely.placements[index];
    bool spans_hosts = false;
    for (uint32_t i = 1; placement->max_units && i < job->unit_count; i++)
        spans_hosts |= placement->hosts[i] != placement->hosts[0];
    if (spans_hosts && cluster_has_links(&outlook->after->cluster) && !stream_job_knows_bytes(job))
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "the bytes that %s sends are not known, so a link may limit it",
                            job->name);
    if (job->never_restarts && (content->after.losses.count || content->goal.survival))
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "%s does not restart after a failure, so it ends if it is on a host "
                            "that is lost; give it checkpoints and a restart strategy",
                            job->name);
    if (job->may_shrink && !placement->max_units)
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "%s lacks slots, and its source does not tell whether its scheduler "
                            "would run it on fewer; give the job's URL, or record it anew",
                            job->name);
    if (job->guesses_cores && outlook->streams[index].low < 1 &&
        is_cores_resource(&outlook->likely.list, placement->resource))
        warnings_add_caveat(&answer->arena, &answer->warnings,
                            "the CPU time of %s was not measured, so all its busy time counts, "
                            "although it may be waiting",
                            job->name);
}

static void warn_about_case(Answer *answer, const ClusterAnswer *content) {
    const ClusterOutlook *outlook = &content->outlook;
    const ClusterCase *after = outlook->after;
    for (size_t i = 0; i < after->streams.count; i++)
        warn_about_stream(answer, content, i);
    for (size_t i = 0; i < after->losses.count; i++)
        if (after->losses.items[i].time_ns > outlook->likely.shared.end_ns)
            warnings_add(&answer->arena, &answer->warnings,
                         "%s is lost only after the last application has ended",
                         after->losses.items[i].name);
}

static bool look_ahead(Answer *answer, ClusterAnswer *content, Error *error) {
    ClusterOutlook *outlook = &content->outlook;
    if (!outlook_make(&answer->arena, &content->before, &content->after, outlook))
        return error_no_memory(error);
    warn_about_logs(answer, outlook);
    warn_about_case(answer, content);
    for (size_t i = 0; i < content->after.submissions.count; i++) {
        const ApplicationOutlook *own = &outlook->applications[i];
        ARRAY_PUSH(&answer->arena, answer->cases,
                   (TimeRange){own->response_s, own->low_s, own->high_s});
    }
    return true;
}

/* NULL on failure. */
static ClusterAnswer *prepare(const Job *job, const Options *options, bool is_as_recorded,
                              Answer *answer, Error *error) {
    ClusterAnswer *content = ARENA_NEW(&answer->arena, ClusterAnswer, 1);
    if (!(content || error_no_memory(error)) ||
        !cluster_cases_make(answer, job, options, is_as_recorded, content, error))
        return NULL;
    answer->content = content;
    return content;
}

bool explain_cluster(const Job *job, const Options *options, Answer *answer, Error *error) {
    /* The what-ifs are for the other two questions. */
    Options own = *options;
    own.cluster = (ClusterOptions){options->cluster.recorded_path ? options->cluster.recorded_path
                                                                  : options->cluster.path,
                                   .sources = options->cluster.sources};
    own.data_scale = 0;
    ClusterAnswer *content = prepare(job, &own, true, answer, error);
    answer->write_text = cluster_explanation_write_text;
    answer->write_json = cluster_explanation_write_json;
    return content && look_ahead(answer, content, error);
}

bool predict_cluster(const Job *job, const Options *options, Answer *answer, Error *error) {
    ClusterAnswer *content = prepare(job, options, false, answer, error);
    answer->write_text = cluster_prediction_write_text;
    answer->write_json = cluster_prediction_write_json;
    return content && look_ahead(answer, content, error);
}

/* The hosts that are recommended may have other names, so to lose one is to survive any. */
static bool set_goal(const ClusterOptions *asked, ClusterAnswer *content, Error *error) {
    const Allowance *allowance = &asked->slowdown;
    const Cluster *cluster = &content->after.cluster;
    HostGoal *goal = &content->goal;
    *goal = (HostGoal){allowance->has_fraction || allowance->has_seconds ? allowance->fraction
                                                                         : USUAL_SLOWDOWN,
                       allowance->seconds, SURVIVE_NOTHING};
    if (asked->survival && strcmp(asked->survival, "host") != 0 &&
        strcmp(asked->survival, "rack") != 0)
        return error_usage(error, "--survive: \"%s\" is neither host nor rack", asked->survival);
    if (content->after.losses.count + (asked->survival != NULL) > 1)
        return error_usage(error, "size allows for one loss; give --survive or one --lose");
    goal->survival = asked->survival && *asked->survival == 'r'       ? SURVIVE_RACK
                     : asked->survival || content->after.losses.count ? SURVIVE_HOST
                                                                      : SURVIVE_NOTHING;
    for (size_t i = 0; i < cluster->types.count; i++) {
        const char *rack = cluster->types.items[i].rack;
        if (rack && content->after.losses.count &&
            strcmp(rack, content->after.losses.items[0].name) == 0)
            goal->survival = SURVIVE_RACK;
        if (!rack && goal->survival == SURVIVE_RACK)
            return error_usage(error, "to survive the loss of a rack, give %s a rack",
                               cluster->types.items[i].name);
    }
    content->after.losses.count = 0;
    return true;
}

bool size_cluster(const Job *job, const Options *options, Answer *answer, Error *error) {
    ClusterAnswer *content = prepare(job, options, false, answer, error);
    if (!content || !set_goal(&options->cluster, content, error))
        return false;
    answer->write_text = cluster_sizing_write_text;
    answer->write_json = cluster_sizing_write_json;
    content->given = content->after.cluster;
    content->after.places_streams = true;
    HostChoice *choice = &content->choice;
    if (!host_search(&answer->arena, &content->before, &content->after, content->goal, choice))
        return error_no_memory(error);
    content->after.cluster = choice->cluster;
    answer->meets_target =
        choice->is_found && !choice->unreachable.count && !choice->unreachable_streams.count;
    answer->cores = (unsigned)fmin(ceil(cluster_cores(&choice->cluster)), UINT32_MAX);
    return look_ahead(answer, content, error);
}
