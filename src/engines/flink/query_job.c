/* Runs a query on a session cluster, as the job of adapters/queries, and measures it. */
#include "analysis/learned/labels.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/units.h"
#include "engines/flink/answers.h"
#include "engines/flink/local_flink.h"
#include "engines/flink/rest.h"
#include "engines/query_runner.h"

#include <errno.h>
#include <stdlib.h>

typedef struct {
    LocalFlink local;
    FlinkRest rest;
    ReadOptions options;
    const char *jar_id;
    Names managers;           /* by their ids */
    IdArray manager_machines; /* of each */
    const StopCheck *stop;
} QuerySession;

#define BOUNDARY "weir-8f1c6e2a74d95b30"

static const double grace_s = 60, poll_s = 0.02;

/* "pekko.tcp://flink@host:6122/user/..."; one inside the JobManager's JVM names no host. */
static const char *host_of(Arena *arena, const char *path) {
    const char *at = strchr(path, '@');
    if (!at)
        return "local";
    size_t length = strcspn(++at, "/");
    while (length && at[length] != ':')
        length--;
    return arena_copy(arena, (Slice){at, length});
}

static uint32_t whole(double number) {
    return number >= 1 ? (uint32_t)fmin(number, LIMIT_CORES) : 1;
}

static int compare_machines(const void *one, const void *other) {
    return strcmp(((const FlowMachine *)one)->name, ((const FlowMachine *)other)->name);
}

static uint32_t find_machine(const FlowMachines *machines, const char *name) {
    for (uint32_t i = 0; i < machines->count; i++)
        if (strcmp(machines->items[i].name, name) == 0)
            return i;
    return NO_ID;
}

static bool add_manager(Arena *arena, const JsonNode *manager, FlowMachines *machines) {
    const JsonNode *hardware = node_member(manager, "hardware");
    FlowMachine machine = {
        .name = host_of(arena, node_text(manager, "path")),
        .cores = whole(node_number(hardware, "cpuCores")),
        .speed = 1,
        .share = 1,
        .slots = whole(node_number(manager, "slotsNumber")),
        .memory_bytes = round(known_or(node_number(hardware, "physicalMemory"), 0) / 1e9) * 1e9};
    if (find_machine(machines, machine.name) == NO_ID && !ARRAY_PUSH(arena, *machines, machine))
        return false;
    machines->items[find_machine(machines, machine.name)].task_managers++;
    return true;
}

static bool apply_hardware(const FlowMachines *hardware, FlowMachines *machines, Error *error) {
    for (size_t i = 0; i < hardware->count; i++) {
        FlowMachine stated = hardware->items[i];
        uint32_t at = find_machine(machines, stated.name);
        if (at == NO_ID)
            return error_set(error, "--hardware: no TaskManager is on \"%s\"; one is on \"%s\"",
                             stated.name, machines->items[0].name);
        FlowMachine *machine = &machines->items[at];
        stated.task_managers = machine->task_managers;
        stated.slots = machine->slots;
        stated.memory_bytes = stated.memory_bytes > 0 ? stated.memory_bytes : machine->memory_bytes;
        *machine = stated;
    }
    return true;
}

/* One machine for each host of its TaskManagers. */
static bool list_machines(QuerySession *session, Arena *arena, const FlowMachines *hardware,
                          FlowMachines *machines, Error *error) {
    const JsonNode *answer = flink_get(&session->rest, arena, error, "/taskmanagers");
    if (!answer)
        return false;
    FOR_EACH_CHILD(manager, node_member(answer, "taskmanagers")) {
        if (!add_manager(arena, manager, machines))
            return error_no_memory(error);
    }
    if (!machines->count)
        return error_set(error, "%s: the cluster has no TaskManagers",
                         session->rest.connection.name);
    qsort(machines->items, machines->count, sizeof *machines->items, compare_machines);
    FOR_EACH_CHILD(manager, node_member(answer, "taskmanagers")) {
        if (names_intern(arena, &session->managers, slice_of(node_text(manager, "id"))) ==
            session->manager_machines.count)
            ARRAY_PUSH(arena, session->manager_machines,
                       find_machine(machines, host_of(arena, node_text(manager, "path"))));
    }
    if (!apply_hardware(hardware, machines, error))
        return false;
    /* A data set may be passed on, so it does not name the hosts. */
    for (size_t i = 0; i < machines->count; i++)
        machines->items[i].name = arena_printf(arena, "host%zu", i + 1);
    return !arena->exhausted || error_no_memory(error);
}

/* Flink answers with a stack trace, whose last cause says most. */
static bool fail_with_cause(const char *what, const char *trace, Error *error) {
    for (const char *cause; (cause = strstr(trace, "Caused by: "));)
        trace = cause + strlen("Caused by: ");
    return error_set(error, "%s: %.*s", what, (int)MIN(strcspn(trace, "\n"), 300), trace);
}

static const JsonNode *post(FlinkRest *rest, Arena *arena, HttpRequest request, Error *error) {
    Slice body = {0};
    request.method = "POST";
    bool sent = flink_send(rest, arena, request, &body, error);
    const JsonNode *answer = json_tree_parse(arena, body);
    const JsonNode *reason = node_child(node_member(answer, "errors"), 0);
    if (!sent && reason && reason->kind == NODE_STRING)
        fail_with_cause(arena_printf(arena, "%s refused it", rest->connection.name), reason->text,
                        error);
    else if (sent && !answer)
        error_set(error, "%s: the answer is not JSON", rest->connection.name);
    return sent ? answer : NULL;
}

static bool is_fit_for_a_url(const char *id) {
    return *id && !id[strspn(id, "0123456789abcdefghijklmnopqrstuvwxyz-_.")];
}

/* The jar's id there, or NULL. */
static const char *upload_jar(FlinkRest *rest, Arena *arena, const char *path, Error *error) {
    static const char opening[] =
        "--" BOUNDARY
        "\r\nContent-Disposition: form-data; name=\"jarfile\"; filename=\"weir-queries.jar\"\r\n"
        "Content-Type: application/x-java-archive\r\n\r\n";
    static const char closing[] = "\r\n--" BOUNDARY "--\r\n";
    enum {
        MOST_JAR_BYTES = 4 << 20
    };
    FILE *file = fopen(path, "rb");
    if (!file) {
        error_system(error, path, errno);
        return NULL;
    }
    char *body = ARENA_NEW(arena, char, sizeof opening + MOST_JAR_BYTES + sizeof closing);
    size_t length = sizeof opening - 1;
    if (body) {
        memcpy(body, opening, length);
        length += fread(body + length, 1, MOST_JAR_BYTES, file);
        memcpy(body + length, closing, sizeof closing);
    }
    fclose(file);
    HttpRequest request = {.url = "/jars/upload",
                           .body = {body, length + sizeof closing - 1},
                           .content_type = "multipart/form-data; boundary=" BOUNDARY};
    const JsonNode *answer =
        body || error_no_memory(error) ? post(rest, arena, request, error) : NULL;
    const char *id = strrchr(node_text(answer, "filename"), '/');
    if (id && is_fit_for_a_url(id + 1))
        return id + 1;
    if (answer || rest->status == 404)
        error_set(error, "%s: takes no jars; it must be a session cluster with web.submit.enable",
                  rest->connection.name);
    return NULL;
}

static void tell(FlinkRest *rest, const char *method, const char *path, const char *id,
                 const char *query) {
    Arena scratch = {0};
    HttpRequest request = {.method = method,
                           .url = arena_printf(&scratch, "%s/%s%s", path, id, query)};
    flink_send(rest, &scratch, request, &(Slice){0}, &(Error){0});
    arena_free(&scratch);
}

/* False if the run is stopped first. */
static bool sleep_until(const StopCheck *stop, int64_t end_ns) {
    for (int64_t left_ns; (left_ns = end_ns - clock_now_ns()) > 0;) {
        clock_sleep_ns(MIN(left_ns, NS_PER_S / 2));
        if (stop_is_raised(stop))
            return false;
    }
    return true;
}

/* Asks nothing while the job is sure to run, since answering takes the cluster's time. */
static bool await_end(QuerySession *session, Arena *arena, const char *job, double length_s,
                      Error *error) {
    int64_t start_ns = clock_now_ns();
    FlinkRest *rest = &session->rest;
    double late_s = 0.05;
    while (late_s < length_s + grace_s) {
        if (!sleep_until(session->stop, start_ns + (int64_t)((length_s + late_s) * NS_PER_S)))
            return error_set(error, "the job was stopped");
        late_s += fmax(poll_s, late_s / 10);
        const JsonNode *answer = flink_get(rest, arena, error, "/jobs/%s/status", job);
        const char *status = node_text(answer, "status");
        if (!answer)
            return false;
        if (strcmp(status, "FINISHED") == 0)
            return true;
        if (!job_state_is_final(flink_job_state(status)))
            continue;
        answer = flink_get(rest, arena, error, "/jobs/%s/exceptions", job);
        answer = node_child(node_member(node_member(answer, "exceptionHistory"), "entries"), 0);
        return fail_with_cause("the job ended early",
                               answer ? node_text(answer, "stacktrace") : status, error);
    }
    return error_set(error, "the job had not ended after %s; are its slots free?",
                     seconds_text(2 * length_s + grace_s).text);
}

/* A vertex that is as wide as the job has an instance in each slot. */
static bool find_placement(QuerySession *session, Arena *arena, const JsonNode *job, uint32_t slots,
                           uint32_t *placement, Error *error) {
    const char *widest = "";
    FOR_EACH_CHILD(vertex, node_member(job, "vertices")) {
        if (node_number(vertex, "parallelism") == slots)
            widest = node_text(vertex, "id");
    }
    if (!is_fit_for_a_url(widest) || !is_fit_for_a_url(node_text(job, "jid")))
        return error_set(error, "no vertex of the job has the parallelism %u", slots);
    const JsonNode *answer = flink_get(&session->rest, arena, error, "/jobs/%s/vertices/%s",
                                       node_text(job, "jid"), widest);
    for (uint32_t slot = 0; answer && slot < slots; slot++) {
        const JsonNode *subtask = node_child(node_member(answer, "subtasks"), slot);
        uint32_t id =
            names_find(&session->managers, slice_of(node_text(subtask, "taskmanager-id")));
        if (id == NO_ID)
            return error_set(error, "it ran on a TaskManager that has joined meanwhile");
        placement[slot] = session->manager_machines.items[id];
    }
    return answer != NULL;
}

/* `list` holds its arguments, in JSON. Cancels the job if it takes far longer than it should, or is
 * stopped. Returns its accumulators, or NULL. */
static const JsonNode *run_jar(QuerySession *session, Arena *arena, const char *list,
                               double length_s, uint32_t slots, uint32_t *placement, Error *error) {
    FlinkRest *rest = &session->rest;
    HttpRequest request = {.url = arena_printf(arena, "/jars/%s/run", session->jar_id),
                           .body =
                               slice_of(arena_printf(arena, "{\"programArgsList\":[%s]}", list))};
    const JsonNode *answer = post(rest, arena, request, error);
    const char *job = node_text(answer, "jobid");
    if (!answer ||
        !(is_fit_for_a_url(job) || error_set(error, "%s: named no job", rest->connection.name)))
        return NULL;
    if (!await_end(session, arena, job, length_s, error)) {
        tell(rest, "PATCH", "/jobs", job, "?mode=cancel");
        return NULL;
    }
    /* While its web page is open, Flink answers from a copy that is a few seconds old. */
    for (int tries = 0; tries < 30; tries++) {
        if (!(answer = flink_get(rest, arena, error, "/jobs/%s", job)))
            return NULL;
        if (strcmp(node_text(answer, "state"), "FINISHED") == 0)
            break;
        sleep_until(session->stop, clock_now_ns() + NS_PER_S / 2);
    }
    if (!find_placement(session, arena, answer, slots, placement, error))
        return NULL;
    answer = flink_get(rest, arena, error, "/jobs/%s/accumulators", job);
    const JsonNode *accumulators = node_member(answer, "user-task-accumulators");
    if (answer && !accumulators)
        error_set(error, "%s: the job left no counts", rest->connection.name);
    return accumulators;
}

static const char *sql_fault(const Query *query, const QueryOperator *op) {
    const FlowLogic *logic = &op->logic;
    bool is_keyed = logic->kind == KIND_AGGREGATE || logic->kind == KIND_JOIN;
    /* The planner would make it a join without windows. */
    for (const QueryOperator *other = query->operators; other < op; other++)
        if (logic->kind == KIND_JOIN && other->logic.kind == KIND_JOIN)
            return "is a second join in SQL";
    if (op->parallelism != query->operators[0].parallelism)
        return "has a parallelism of its own in SQL";
    if (is_keyed && !(has_time_window(op) && query->settings.watermark_interval_s > 0 &&
                      fabs(remainder(window_overlap(op), 1)) < 1e-6))
        return "is in SQL without a watermark_interval and a time window of whole slides";
    if (op->input_count && op->has_readers && !is_keyed &&
        (op->input_count > 1 || op->cost_s + op->wait_s > 0 ||
         (logic->kind == KIND_MAP && op->out_per_s != op->in_per_s)))
        return "is in SQL with a cost, several inputs or a map's selectivity";
    return NULL;
}

static bool check(const Query *query, Error *error) {
    for (const QueryOperator *op = query->operators; op < query->operators + query->count; op++) {
        const FlowLogic *logic = &op->logic;
        const char *fault = NULL;
        if (logic->partitioning == PARTITIONING_BROADCAST)
            fault = "reads a broadcast";
        else if (logic->kind == KIND_JOIN && !(logic->window > 0))
            fault = "is a join without a window";
        else if ((logic->kind == KIND_JOIN || logic->kind == KIND_AGGREGATE) &&
                 logic->partitioning != PARTITIONING_HASH)
            fault = "is not partitioned by hash";
        else if ((logic->kind == KIND_SINK) == op->has_readers)
            fault = op->has_readers ? "is a sink with readers" : "leads to no sink";
        else if (logic->keys > INT32_MAX || op->record_bytes > 1e7 || !(op->in_per_s > 0))
            fault = "has over 2 billion keys, records of over 10 MB, or no input";
        else if (query->is_sql)
            fault = sql_fault(query, op);
        for (uint32_t i = 0; i < op->input_count; i++)
            if (op->inputs[i].per_s != query->operators[op->inputs[i].from].out_per_s)
                fault = "takes only a share of an input";
        if (fault)
            return error_set(error, "\"%s\" %s, which the query job cannot run", op->name, fault);
    }
    return true;
}

/* With an exponent, since the decimal point depends on the locale. */
static const char *number_text(Arena *arena, double number) {
    return arena_printf(arena, "%.0fe-6", number * 1e6);
}

static const char *step_argument(Arena *arena, const QueryOperator *op) {
    const FlowLogic *logic = &op->logic;
    double unit = logic->counts_records ? 1 : 1000;
    const char *inputs = "";
    for (uint32_t i = 0; i < op->input_count; i++)
        inputs = arena_printf(arena, "%s%s%u", inputs, i ? " " : "", op->inputs[i].from);
    return arena_printf(
        arena,
        "kind=%s,inputs=%s,parallelism=%u,partitioning=%s,chain=%s,keys=%.0f,hottest_key=%s,"
        "unit=%s,window=%.0f,slide=%.0f,"
        "fields=%u,bytes=%.0f,rate=%s,selectivity=%s,cost_ns=%s,wait_ns=%s",
        operator_kind_names[logic->kind], inputs, op->parallelism,
        partitioning_names[logic->partitioning], logic->starts_chain ? "false" : "true",
        logic->keys, number_text(arena, logic->hottest_key),
        logic->counts_records ? "records" : "ms", logic->window * unit, logic->slide * unit,
        logic->fields, op->record_bytes, number_text(arena, op->in_per_s),
        number_text(arena, op->out_per_s / op->in_per_s), number_text(arena, op->cost_s * 1e9),
        number_text(arena, op->wait_s * 1e9));
}

static bool add_numbers(const JsonNode *list, size_t count, double *sums) {
    if (!list || list->kind != NODE_ARRAY || list->count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        sums[i] += list->children[i].kind == NODE_NUMBER ? list->children[i].number : 0;
    return true;
}

/* Its name is a word, then the operator that it is about. */
static bool add_accumulator(Arena *arena, const JsonNode *accumulator, const Query *query,
                            RunCounts *all) {
    const char *name = node_text(accumulator, "name"), *space = strrchr(name, ' ');
    const JsonNode *list = json_tree_parse(arena, slice_of(node_text(accumulator, "value")));
    unsigned long index = space ? strtoul(space + 1, NULL, 10) : query->count;
    if (index >= query->count)
        return false;
    RunCounts *counts = &all[index];
    size_t ticks = (size_t)counts->lanes * RUN_TICKS;
    const struct {
        const char *word;
        size_t count;
        double *sums;
    } known[] = {{"sent ", ticks, counts->arrived},
                 {"taken ", ticks, counts->taken},
                 {"unrested ", counts->lanes, counts->unrested},
                 {"cpu_ns ", 1, &counts->cpu_ns},
                 {"emitted ", 1, &counts->emitted},
                 {"firings ", 1, &counts->firings},
                 {"late_ms ", 1, &counts->late_sum_ms},
                 {"results ", 2, counts->results},
                 {"latency_us ", 2, counts->latency_sum_us}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (slice_starts_with(slice_of(name), known[i].word))
            return add_numbers(list, known[i].count, known[i].sums);
    return false;
}

static bool run_in(Arena *scratch, QuerySession *session, const Query *query, QueryRun *run,
                   uint32_t *placement, Error *error) {
    RunCounts *counts = run_counts_new(scratch, query, run->length_s);
    if (!counts)
        return error_no_memory(error);
    const QuerySettings *settings = &query->settings;
    const char *list = arena_printf(
        scratch, "\"length=%.0f,timeout=%.0f,watermark=%.0f,checkpoint=%.0f,rocksdb=%s,sql=%s\"",
        run->length_s * 1000, query->buffer_timeout_s * 1000,
        ceil(settings->watermark_interval_s * 1000), settings->checkpoint_interval_s * 1000,
        settings->has_state_on_disk ? "true" : "false", query->is_sql ? "true" : "false");
    for (uint32_t i = 0; i < query->count; i++)
        list =
            arena_printf(scratch, "%s,\"%s\"", list, step_argument(scratch, &query->operators[i]));
    const JsonNode *accumulators =
        run_jar(session, scratch, list, run->length_s, query_slots(query), placement, error);
    if (!accumulators)
        return false;
    FOR_EACH_CHILD(accumulator, accumulators) {
        if (!add_accumulator(scratch, accumulator, query, counts))
            return error_set(
                error,
                "the job's counts are not those of this weir; is its jar of another version?");
    }
    return label_run(scratch, query, counts, run, error);
}

static QueryOutcome run_query(void *context, const Query *query, QueryRun *run, uint32_t *placement,
                              Error *error) {
    QuerySession *session = context;
    Arena scratch = {0};
    bool ran = run_in(&scratch, session, query, run, placement, error);
    arena_free(&scratch);
    int status = session->rest.status;
    return ran                 ? QUERY_RAN
           : !status           ? QUERY_UNANSWERED
           : status / 100 == 2 ? QUERY_FAILED
                               : QUERY_REFUSED;
}

static void close_session(void *context) {
    QuerySession *session = context;
    if (session->jar_id)
        tell(&session->rest, "DELETE", "/jars", session->jar_id, "");
    rest_close(&session->rest);
    local_flink_stop(&session->local);
}

static void *open_session(Arena *arena, const QueryCluster *cluster, FlowMachines *machines,
                          Error *error) {
    QuerySession *session = ARENA_NEW(arena, QuerySession, 1);
    if (!session) {
        error_no_memory(error);
        return NULL;
    }
    FlinkRest *rest = &session->rest;
    /* Flink plans a job before it answers, which for the first in SQL takes long. */
    session->options = *cluster->options;
    if (!(session->options.timeout_s > 0))
        session->options.timeout_s = 2 * grace_s;
    if (!(cluster->url || local_flink_start(&session->local, cluster->program, cluster->cores,
                                            cluster->workers, cluster->slots, error)) ||
        !rest_open(rest, &flink_api, cluster->url ? cluster->url : session->local.url,
                   &session->options, error) ||
        !rest_greet(rest, &flink_api, arena, error) ||
        !list_machines(session, arena, &cluster->hardware, machines, error) ||
        !(session->jar_id = upload_jar(rest, arena, cluster->program, error))) {
        close_session(session);
        return NULL;
    }
    session->stop = cluster->stop;
    if (!cluster->url)
        machines->items[0].clock_ghz = local_clock_ghz();
    return session;
}

const QueryRunner flink_query_runner = {check, open_session, run_query, close_session};
