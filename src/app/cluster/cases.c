#include "app/cluster/cases.h"

#include "app/cluster/host_changes.h"
#include "app/cluster/workload.h"
#include "base/moment.h"
#include "base/random.h"
#include "engines/spark/applications.h"
#include "formats/cluster/cluster_file.h"

#include <stdlib.h>

/* A copy of an application arrives within this time of it. */
#define COPY_SPREAD_NS (1800 * NS_PER_S)

typedef struct {
    Answer *answer;
    Arena *arena;
    const Options *options;
    ClusterAnswer *content;
    Cluster hardware; /* that the logs ran on, as far as that is known */
    bool knows_recorded;
    Period span;
    Error *error;
} CaseMaker;

static bool read_clusters(CaseMaker *maker, bool is_as_recorded) {
    const ClusterOptions *asked = &maker->options->cluster;
    Cluster *after = &maker->content->after.cluster;
    Warnings *warnings = &maker->answer->warnings;
    if (asked->recorded_path &&
        !read_cluster_with_warnings(maker->arena, asked->recorded_path, &maker->hardware,
                                    asked->path ? &(Warnings){0} : warnings, maker->error))
        return false;
    if (asked->path &&
        !read_cluster_with_warnings(maker->arena, asked->path, after, warnings, maker->error))
        return false;
    maker->knows_recorded = asked->recorded_path || (is_as_recorded && asked->path);
    if (!asked->path)
        *after = cluster_copy(maker->arena, &maker->hardware);
    if (!asked->recorded_path)
        maker->hardware = cluster_copy(maker->arena, after);
    for (size_t i = 0; !maker->knows_recorded && i < maker->hardware.types.count; i++)
        maker->hardware.types.items[i].speed = 1;
    if (!maker->hardware.types.count)
        ARRAY_PUSH(maker->arena, maker->hardware.types, host_type_new("", 1));
    return !maker->arena->exhausted || error_no_memory(maker->error);
}

/* The hosts of the logs, with as many cores behind each slot as the cluster file's have. */
static bool infer_recorded(CaseMaker *maker, Applications applications, Cluster *cluster) {
    const HostType *like = commonest_host_type(&maker->hardware);
    if (!recorded_cluster(maker->arena, applications, cluster))
        return error_no_memory(maker->error);
    for (size_t i = 0; like->slots > like->cores && i < cluster->types.count; i++)
        cluster->types.items[i].cores = MIN(like->cores, cluster->types.items[i].slots);
    return true;
}

static uint32_t queue_named(const Cluster *cluster, const char *name) {
    Slice wanted = slice_of(name);
    slice_take(&wanted, "root.");
    uint32_t found = NO_ID;
    for (uint32_t i = 0; i < cluster->queues.count; i++) {
        const char *own = cluster->queues.items[i].name, *dot = strrchr(own, '.');
        if (slice_is(wanted, own) || (found == NO_ID && dot && slice_is(wanted, dot + 1)))
            found = i;
    }
    return found;
}

/* Of the rules that match, the first to give a queue or a deadline counts. */
static void apply_rules(CaseMaker *maker, ClusterCase *one, bool warns) {
    const Cluster *cluster = &one->cluster;
    bool *is_used = ARENA_NEW(maker->arena, bool, cluster->rules.count);
    for (size_t i = 0; is_used && i < one->submissions.count; i++) {
        Submission *submission = &one->submissions.items[i];
        const Run *run = submission->application->run;
        submission->queue = queue_named(cluster, run->queue ? run->queue : "default");
        submission->deadline_s = maker->options->deadline_s > 0 ? maker->options->deadline_s : NAN;
        for (size_t k = cluster->rules.count; k-- > 0;) {
            const ApplicationRule *rule = &cluster->rules.items[k];
            if (!spark_matches(rule->match, run, submission->id))
                continue;
            is_used[k] = true;
            submission->queue = rule->queue == NO_ID ? submission->queue : rule->queue;
            submission->deadline_s = known_or(rule->deadline_s, submission->deadline_s);
        }
    }
    for (size_t k = 0; warns && is_used && k < cluster->rules.count; k++)
        if (!is_used[k])
            warnings_add(maker->arena, &maker->answer->warnings, "no application matches \"%s\"",
                         cluster->rules.items[k].match);
}

static int compare_arrivals(const void *first, const void *second) {
    const Submission *a = first, *b = second;
    int order = COMPARE(a->arrival_ns, b->arrival_ns);
    order = order ? order : COMPARE(a->recorded, b->recorded);
    return order ? order : strcmp(a->id, b->id);
}

static void sort_submissions(Submissions *submissions) {
    if (submissions->count)
        qsort(submissions->items, submissions->count, sizeof(Submission), compare_arrivals);
}

static void submit(CaseMaker *maker, ClusterCase *one, const Application *application,
                   int64_t arrival_ns) {
    const char *id = *application->run->id ? application->run->id : application->source;
    ARRAY_PUSH(maker->arena, one->submissions,
               (Submission){application, id, arrival_ns, NO_ID, NAN, NO_ID,
                            one == &maker->content->after});
}

/* The logs may well have run on the cluster file's hosts. They are taken to if their times
 * are replayed better there than on the hosts that they name. */
static bool choose_recorded(CaseMaker *maker, StreamJobs streams) {
    ClusterCase *inferred = &maker->content->before, filed = *inferred;
    CaseReplay replays[] = {{.one = inferred}, {.one = &filed}};
    Arena scratch = {0};
    filed.cluster = maker->hardware;
    filed.streams = streams;
    ARRAY_UNSHARE(maker->arena, filed.submissions);
    bool is_replayed = !maker->arena->exhausted;
    if (is_replayed)
        apply_rules(maker, &filed, false);
    is_replayed = is_replayed && cases_replay(&scratch, replays, COUNT_OF(replays));
    double lead_s = 0;
    for (size_t i = 0; is_replayed && i < filed.submissions.count; i++) {
        double recorded_s = submission_recorded_s(&filed.submissions.items[i]);
        lead_s += fabs(replays[0].outcome.shared.outcomes[i].response_s - recorded_s) -
                  fabs(replays[1].outcome.shared.outcomes[i].response_s - recorded_s);
    }
    if (lead_s > 0)
        *inferred = filed;
    arena_free(&scratch);
    return is_replayed || error_no_memory(maker->error);
}

static bool make_recorded_case(CaseMaker *maker, Tenants *tenants) {
    ClusterCase *before = &maker->content->before;
    Applications applications = tenants->applications;
    int64_t origin_ns = applications.count ? NEVER_NS : 0, end_ns = 0;
    for (size_t i = 0; i < applications.count; i++) {
        origin_ns = MIN(origin_ns, run_arrival_ns(applications.items[i]->run));
        end_ns = MAX(end_ns, run_departure_ns(applications.items[i]->run));
    }
    maker->span = (Period){seconds_of(origin_ns), seconds_of(end_ns)};
    maker->content->origin_s = applications.count ? maker->span.start_s : NAN;
    *before =
        (ClusterCase){maker->hardware, .data_scale = 1, .threads = options_threads(maker->options)};
    for (size_t i = 0; i < applications.count; i++)
        submit(maker, before, applications.items[i],
               run_arrival_ns(applications.items[i]->run) - origin_ns);
    sort_submissions(&before->submissions);
    for (uint32_t i = 0; i < before->submissions.count; i++)
        before->submissions.items[i].recorded = i;
    if (maker->knows_recorded)
        before->streams = tenants->streams;
    else if (!infer_recorded(maker, applications, &before->cluster))
        return false;
    apply_rules(maker, before, false);
    return (recorded_measure(maker->arena, applications, &maker->hardware) ||
            error_no_memory(maker->error)) &&
           (maker->knows_recorded || !maker->options->cluster.path ||
            choose_recorded(maker, tenants->streams));
}

/* Each application comes `load` times on average. */
static void copy_load(CaseMaker *maker, StreamJobs streams, double load) {
    const Submissions *recorded = &maker->content->before.submissions;
    ClusterCase *after = &maker->content->after;
    Random random = {1};
    for (size_t i = 0; i < recorded->count; i++) {
        Submission submission = recorded->items[i];
        int64_t first_ns = MAX(submission.arrival_ns - COPY_SPREAD_NS, 0);
        int64_t last_ns =
            MIN(submission.arrival_ns + COPY_SPREAD_NS, ARRAY_LAST(*recorded).arrival_ns);
        int copies = (int)(round((double)(i + 1) * load) - round((double)i * load));
        for (int copy = 1; copy <= copies; copy++) {
            ARRAY_PUSH(maker->arena, after->submissions, submission);
            submission.id = arena_printf(maker->arena, "%s #%d", recorded->items[i].id, copy + 1);
            submission.arrival_ns =
                first_ns + (int64_t)(random_fraction(&random) * (double)(last_ns - first_ns));
            submission.recorded = NO_ID;
        }
    }
    sort_submissions(&after->submissions);
    for (size_t i = 0; i < streams.count; i++) {
        StreamJob stream = streams.items[i];
        if (!ARRAY_UNSHARE(maker->arena, stream.operators) ||
            !ARRAY_UNSHARE(maker->arena, stream.edges))
            return;
        stream_job_scale(&stream, load);
        ARRAY_PUSH(maker->arena, after->streams, stream);
    }
}

/* Takes "@TIME" off the text, if that is a time. Else the time is -1, and the error says why. */
static const char *take_time(CaseMaker *maker, const char *text, int64_t *time_ns) {
    const char *at = strrchr(text, '@');
    double moment_s = 0;
    *time_ns = -1;
    if (!at || !moment_parse(slice_of(at + 1), maker->span, &moment_s, maker->error))
        return text;
    *time_ns = llround(CLAMP(moment_s - maker->span.start_s, 0, 1e9) * 1e9);
    return arena_copy(maker->arena, slice_between(text, at));
}

static bool add_losses(CaseMaker *maker) {
    ClusterCase *after = &maker->content->after;
    const Texts *texts = &maker->options->cluster.losses;
    for (size_t i = 0; i < texts->count; i++) {
        HostLoss loss;
        loss.name = take_time(maker, texts->items[i], &loss.time_ns);
        if (loss.time_ns < 0 && strchr(loss.name, '@'))
            return error_usage(maker->error, "--lose: %s", maker->error->message);
        if (!check_host_name(maker->arena, &after->cluster, loss.name, maker->error))
            return false;
        loss.time_ns = after->submissions.count ? MAX(loss.time_ns, 0) : 0;
        ARRAY_PUSH(maker->arena, after->losses, loss);
    }
    return true;
}

/* Several logs keep their distances. With no time, they go where the cluster is quietest. */
static bool add_applications(CaseMaker *maker, Applications added, int64_t time_ns) {
    ClusterCase *after = &maker->content->after;
    int64_t first_ns = NEVER_NS, last_ns = 0;
    for (size_t i = 0; i < added.count; i++) {
        first_ns = MIN(first_ns, run_arrival_ns(added.items[i]->run));
        last_ns = MAX(last_ns, run_departure_ns(added.items[i]->run));
    }
    apply_rules(maker, after, false);
    if (added.count && time_ns < 0 && (time_ns = quietest_start_ns(after, last_ns - first_ns)) < 0)
        return error_no_memory(maker->error);
    for (size_t i = 0; i < added.count; i++)
        submit(maker, after, added.items[i],
               later(time_ns, run_arrival_ns(added.items[i]->run) - first_ns));
    sort_submissions(&after->submissions);
    return true;
}

static bool add_source(CaseMaker *maker, const char *text) {
    Tenants added = {0};
    int64_t time_ns;
    const char *source = take_time(maker, text, &time_ns);
    Options reading = *maker->options;
    reading.since = reading.match = NULL;
    if (!tenants_open(maker->answer, source, &reading, commonest_host_type(&maker->hardware),
                      &added, maker->error))
        return error_prefix(maker->error, "--add");
    for (size_t i = 0; i < added.streams.count; i++)
        ARRAY_PUSH(maker->arena, maker->content->after.streams, added.streams.items[i]);
    return (recorded_measure(maker->arena, added.applications, &maker->hardware) ||
            error_no_memory(maker->error)) &&
           add_applications(maker, added.applications, time_ns) &&
           add_applications(maker, added.flows, time_ns);
}

static bool make_asked_case(CaseMaker *maker, const Tenants *tenants) {
    const ClusterOptions *asked = &maker->options->cluster;
    ClusterCase *after = &maker->content->after;
    if (!after->cluster.types.count)
        after->cluster = cluster_copy(maker->arena, &maker->content->before.cluster);
    if (!after->cluster.types.count)
        return error_usage(maker->error, "only Spark's logs name their hosts; give --cluster FILE");
    after->threads = options_threads(maker->options);
    after->data_scale = maker->options->data_scale > 0 ? maker->options->data_scale : 1;
    copy_load(maker, tenants->streams, asked->load > 0 ? asked->load : 1);
    if (!change_hosts(maker->arena, asked, &after->cluster, maker->error) ||
        !add_applications(maker, tenants->flows, 0) || !add_losses(maker))
        return false;
    for (size_t i = 0; i < asked->additions.count; i++)
        if (!add_source(maker, asked->additions.items[i]))
            return false;
    apply_rules(maker, after, true);
    return !maker->arena->exhausted || error_no_memory(maker->error);
}

bool cluster_cases_make(Answer *answer, const Job *job, const Options *options, bool is_as_recorded,
                        ClusterAnswer *content, Error *error) {
    CaseMaker maker = {answer, &answer->arena, options, content, .error = error};
    Tenants tenants = {0};
    if (!read_clusters(&maker, is_as_recorded))
        return false;
    const HostType *hosts = commonest_host_type(&maker.hardware);
    bool is_read = tenants_add(answer, job, options, hosts, &tenants, error);
    for (size_t i = 0; is_read && i < options->cluster.sources.count; i++)
        is_read = tenants_open(answer, options->cluster.sources.items[i], options, hosts, &tenants,
                               error);
    return is_read && make_recorded_case(&maker, &tenants) && make_asked_case(&maker, &tenants);
}
