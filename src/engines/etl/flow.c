/* Pentaho Data Integration's .ktr files and Apache Hop's .hpl files.
 *
 * Only names, types and counts leave this reader: connections, SQL and parameters' values, where
 * the secrets are, never do. */
#include "engines/etl/flow.h"

#include "base/limits.h"
#include "base/spelling.h"
#include "engines/etl/freedom.h"
#include "model/flow_graph.h"

enum {
    DEFAULT_BUFFER_ROWS = 10000,
    MAX_VARIABLE_STEPS = 8 /* a default may be another variable */
};

/* Elements by the text of their <name>. */
typedef struct {
    Names names;
    ARRAY(const XmlElement *) elements;
} Directory;

typedef struct {
    const EtlDialect *dialect;
    Arena scratch;
    Job *job;
    Flow *flow;
    const XmlElement *root;
    Directory steps, parameters, partition_schemas; /* a step's number is its operator's */
    Names folded_names; /* the engines find a step by its name in any case */
    IdArray steps_by_folded_name;
    IdMap edges;
    Error *error;
} EtlReader;

/* False if the name was there already, or memory ran out. */
static bool directory_add(Arena *arena, Directory *directory, const XmlElement *element) {
    Slice name = slice_of(xml_text(element, "name"));
    return names_intern(arena, &directory->names, name) == directory->elements.count &&
           ARRAY_PUSH(arena, directory->elements, element);
}

static const XmlElement *directory_find(const Directory *directory, Slice name) {
    uint32_t id = names_find(&directory->names, name);
    return id < directory->elements.count ? directory->elements.items[id] : NULL;
}

static void directory_fill(EtlReader *reader, Directory *directory, const char *path) {
    for (const XmlElement *element = xml_find(reader->root, path); element;
         element = xml_next(element))
        directory_add(&reader->scratch, directory, element);
}

static bool fail_at(EtlReader *reader, const XmlElement *element) {
    return reader->scratch.exhausted
               ? error_no_memory(reader->error)
               : error_prefix(reader->error, "%s:%u", reader->job->source, element->line);
}

/* A number, or ${NAME} or %%NAME%% for a parameter whose default is one. */
static bool resolve_count(const EtlReader *reader, const char *text, double *count) {
    for (int i = 0; i < MAX_VARIABLE_STEPS; i++) {
        Slice use = slice_trim(slice_of(text));
        bool is_unix = slice_starts_with(use, "${") && slice_ends_with(use, "}");
        bool is_windows =
            use.length > 4 && slice_starts_with(use, "%%") && slice_ends_with(use, "%%");
        if (!is_unix && !is_windows)
            break;
        Slice name = {use.bytes + 2, use.length - (is_unix ? 3 : 4)};
        text = xml_text(directory_find(&reader->parameters, name), "default_value");
    }
    return etl_parse_count(text, count);
}

static bool is_partitioned(const XmlElement *step) {
    const char *method = xml_text(step, "partitioning/method");
    return *method && strcmp(method, "none") != 0 && *xml_text(step, "partitioning/schema_name");
}

/* A partitioned step has one copy for each partition, whatever its <copies> says. */
static double count_partitions(EtlReader *reader, const XmlElement *step) {
    const char *name = xml_text(step, "partitioning/schema_name");
    const XmlElement *schema = directory_find(&reader->partition_schemas, slice_of(name));
    double count = 0;
    if (etl_flag(schema, "dynamic", false))
        resolve_count(reader, xml_text(schema, "partitions_per_slave"), &count);
    else
        for (const XmlElement *each = xml_find(schema, "partition"); each; each = xml_next(each))
            count++;
    if (count < 1)
        warnings_add(&reader->job->arena, &reader->job->warnings,
                     "the copies of \"%s\" are not known: the file does not give the size of the "
                     "partition schema \"%s\"",
                     xml_text(step, "name"), name);
    return count;
}

static double count_copies(EtlReader *reader, const XmlElement *step) {
    if (is_partitioned(step))
        return count_partitions(reader, step);
    const char *text = xml_text(step, "copies");
    double count = 1;
    if (!slice_trim(slice_of(text)).length || (resolve_count(reader, text, &count) && count >= 1))
        return count;
    bool is_variable = strstr(text, "${") || strstr(text, "%%");
    warnings_add(&reader->job->arena, &reader->job->warnings,
                 "the copies of \"%s\" are not known: \"%s\" %s", xml_text(step, "name"), text,
                 is_variable ? "has no default in the file that is a number"
                             : "is not a whole number above 0");
    return 0;
}

static Slice folded(Arena *arena, const char *name) {
    size_t length = strlen(name);
    char *lower = ARENA_NEW(arena, char, length + 1);
    for (size_t i = 0; lower && i < length; i++)
        lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    return slice_of(lower ? lower : "");
}

static bool add_step(EtlReader *reader, const XmlElement *step) {
    const char *name = xml_text(step, "name"), *word = reader->dialect->step;
    if (!*name)
        return error_set(reader->error, "a %s has no name", word);
    if (!directory_add(&reader->scratch, &reader->steps, step))
        return error_set(reader->error, "a second %s is named \"%s\"", word, name);
    if (names_intern(&reader->scratch, &reader->folded_names, folded(&reader->scratch, name)) ==
        reader->steps_by_folded_name.count)
        ARRAY_PUSH(&reader->scratch, reader->steps_by_folded_name,
                   (uint32_t)reader->flow->operators.count);
    double copies = count_copies(reader, step);
    if (copies > LIMIT_WORKERS)
        return error_set(reader->error, "\"%s\" has more copies than the limit of %d", name,
                         LIMIT_WORKERS);
    Arena *arena = &reader->job->arena;
    FlowOperator *op = flow_add_operator(arena, reader->flow, slice_of(name), reader->error);
    if (!op)
        return false;
    Slice type = slice_trim(slice_of(xml_text(step, "type")));
    op->type = type.length ? arena_copy(arena, type) : NULL;
    op->parallelism = (uint32_t)copies;
    op->blocking = etl_step_blocks(step);
    op->distributes = etl_step_distributes(step);
    op->traits = etl_step_traits(step);
    etl_step_state_rows(step, op);
    return true;
}

static uint32_t step_named(EtlReader *reader, const XmlElement *parent, const char *path) {
    const char *name = xml_text(parent, path);
    uint32_t id = names_find(&reader->steps.names, slice_of(name));
    if (id != NO_ID)
        return id;
    id = names_find(&reader->folded_names, folded(&reader->scratch, name));
    return id < reader->steps_by_folded_name.count ? reader->steps_by_folded_name.items[id] : NO_ID;
}

static bool fail_unknown_step(EtlReader *reader, const char *name) {
    Spelling spelling = {.typed = name};
    for (size_t i = 0; i < reader->flow->operators.count; i++)
        spelling_consider(&spelling, reader->flow->operators.items[i].name);
    return error_set(reader->error, "a hop names \"%s\", which is no %s of this %s%s", name,
                     reader->dialect->step, reader->dialect->root,
                     spelling_hint(&reader->scratch, &spelling));
}

static bool repartitions(const XmlElement *from, const XmlElement *to) {
    static const char *const settings[] = {"partitioning/method", "partitioning/schema_name",
                                           "partitioning/field_name"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (strcmp(xml_text(from, settings[i]), xml_text(to, settings[i])) != 0)
            return is_partitioned(to);
    return false;
}

typedef struct {
    bool has_input, has_enabled_hop, has_disabled_hop;
} StepHops;

static bool add_hop(EtlReader *reader, const XmlElement *hop, StepHops *hops) {
    uint32_t from = step_named(reader, hop, "from"), to = step_named(reader, hop, "to");
    if (!etl_flag(hop, "enabled", true)) {
        if (from != NO_ID && to != NO_ID)
            hops[from].has_disabled_hop = hops[to].has_disabled_hop = true;
        return true;
    }
    if (from == NO_ID || to == NO_ID)
        return fail_unknown_step(reader, xml_text(hop, from == NO_ID ? "from" : "to"));
    Flow *flow = reader->flow;
    if (id_map_get(&reader->edges, id_pair(from, to)) != NO_ID)
        return true;
    id_map_put(&reader->scratch, &reader->edges, id_pair(from, to), (uint32_t)flow->edges.count);
    if (!flow_add_edge(&reader->job->arena, flow, from, to, reader->error))
        return false;
    const XmlElement **steps = reader->steps.elements.items;
    ARRAY_LAST(flow->edges).shuffles = repartitions(steps[from], steps[to]);
    ARRAY_LAST(flow->edges).read_first = etl_step_reads_first(
        reader->dialect, steps[to], flow->operators.items[from].name, !hops[to].has_input);
    hops[to].has_input = hops[from].has_enabled_hop = hops[to].has_enabled_hop = true;
    return true;
}

/* The engines start a step that has no hops, unless Kettle hides it, but not one whose hops are all
 * disabled. */
static void silence_unused_steps(EtlReader *reader, const StepHops *hops) {
    for (size_t i = 0; i < reader->flow->operators.count; i++) {
        FlowOperator *op = &reader->flow->operators.items[i];
        bool is_hidden = reader->dialect->drawn &&
                         !etl_flag(reader->steps.elements.items[i], reader->dialect->drawn, true);
        if (hops[i].has_enabled_hop || !(hops[i].has_disabled_hop || is_hidden))
            continue;
        op->records = op->cost_s = op->wait_s = 0;
        op->rate_per_s = NAN;
        warnings_add(&reader->job->arena, &reader->job->warnings, "\"%s\" does not run: %s",
                     op->name, hops[i].has_disabled_hop ? "its hops are disabled" : "it is hidden");
    }
}

static bool add_hops(EtlReader *reader) {
    StepHops *hops = ARENA_NEW(&reader->scratch, StepHops, reader->flow->operators.count);
    if (!hops)
        return error_no_memory(reader->error);
    for (const XmlElement *hop = xml_find(reader->root, "order/hop"); hop; hop = xml_next(hop))
        if (!add_hop(reader, hop, hops))
            return fail_at(reader, hop);
    silence_unused_steps(reader, hops);
    return true;
}

static void mark_error_hops(EtlReader *reader) {
    const EtlDialect *dialect = reader->dialect;
    for (const XmlElement *record = xml_find(reader->root, dialect->error_record); record;
         record = xml_next(record)) {
        uint32_t edge =
            id_map_get(&reader->edges, id_pair(step_named(reader, record, dialect->error_source),
                                               step_named(reader, record, dialect->error_target)));
        if (edge != NO_ID && etl_flag(record, "is_enabled", false))
            reader->flow->edges.items[edge].is_error = true;
    }
}

/* A step is listed once for each of its copies that is waited for. */
static void add_waits(EtlReader *reader, uint32_t waiter, IdMap *added) {
    const XmlElement *step = reader->steps.elements.items[waiter];
    for (const XmlElement *listed = xml_find(step, reader->dialect->listed_step); listed;
         listed = xml_next(listed)) {
        uint32_t awaited = step_named(reader, listed, "name");
        if (awaited == NO_ID)
            warnings_add_caveat(&reader->job->arena, &reader->job->warnings,
                                "\"%s\" waits for \"%s\", which is no %s here",
                                xml_text(step, "name"), xml_text(listed, "name"),
                                reader->dialect->step);
        else if (id_map_get(added, id_pair(awaited, waiter)) == NO_ID &&
                 id_map_put(&reader->scratch, added, id_pair(awaited, waiter), 0))
            ARRAY_PUSH(&reader->job->arena, reader->flow->waits, (FlowOrder){awaited, waiter});
    }
}

static void read_settings(EtlReader *reader) {
    directory_fill(reader, &reader->parameters, "info/parameters/parameter");
    directory_fill(reader, &reader->partition_schemas, "info/partitionschemas/partitionschema");
    const char *name = xml_text(reader->root, "info/name");
    reader->flow->name = *name ? arena_copy(&reader->job->arena, slice_of(name)) : NULL;
    if (strstr(xml_text(reader->root, "info/trans_type"), "SingleThreaded"))
        warnings_add_caveat(
            &reader->job->arena, &reader->job->warnings,
            "the transformation is set to run all steps in one thread, and is read as if "
            "each copy had its own");
    const char *path = reader->dialect->buffer_rows,
               *size = path ? xml_text(reader->root, path) : "";
    double *rows = &reader->flow->buffer_records;
    if (etl_parse_count(size, rows) && *rows >= 1)
        return;
    *rows = DEFAULT_BUFFER_ROWS;
    if (*size)
        warnings_add(&reader->job->arena, &reader->job->warnings,
                     "size_rowset \"%s\" is not a whole number above 0; %d is used", size,
                     DEFAULT_BUFFER_ROWS);
}

static bool add_steps(EtlReader *reader) {
    bool is_clustered = false;
    for (const XmlElement *step = xml_find(reader->root, reader->dialect->step); step;
         step = xml_next(step)) {
        if (!add_step(reader, step))
            return fail_at(reader, step);
        is_clustered |= *xml_text(step, "cluster_schema") != '\0';
    }
    if (is_clustered)
        warnings_add_caveat(
            &reader->job->arena, &reader->job->warnings,
            "some steps are set to run on a cluster, and are read as on one machine");
    return reader->flow->operators.count ||
           error_set(reader->error, "%s: the %s has no %ss", reader->job->source,
                     reader->dialect->root, reader->dialect->step);
}

static bool read_root(EtlReader *reader) {
    const EtlDialect *dialect = reader->dialect;
    const char *source = reader->job->source, *root = reader->root->name;
    if (strcmp(root, dialect->root) != 0)
        return error_set(reader->error, "%s:%u: starts with <%s>, not <%s>", source,
                         reader->root->line, root, dialect->root);
    read_settings(reader);
    if (!add_steps(reader) || !add_hops(reader))
        return false;
    mark_error_hops(reader);
    IdMap waits = {0};
    for (uint32_t i = 0; i < reader->flow->operators.count; i++)
        if (etl_step_waits(reader->steps.elements.items[i]))
            add_waits(reader, i, &waits);
    FlowGraph graph;
    if (!flow_graph_build(&reader->scratch, reader->flow, &graph, reader->error))
        return fail_at(reader, graph.on_cycle == NO_ID
                                   ? reader->root
                                   : reader->steps.elements.items[graph.on_cycle]);
    etl_find_freedom(&reader->scratch, reader->flow, &graph, reader->steps.elements.items);
    return !reader->scratch.exhausted || error_no_memory(reader->error);
}

bool etl_read_flow(const EtlDialect *dialect, const XmlElement *root, Job *job, Error *error) {
    EtlReader reader = {.dialect = dialect, .job = job, .root = root, .error = error};
    if (!(job->flow = reader.flow = ARENA_NEW(&job->arena, Flow, 1)))
        return error_no_memory(error);
    bool read = read_root(&reader);
    arena_free(&reader.scratch);
    return read;
}
