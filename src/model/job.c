/* A new text in the model needs a line here; tests/cli/secrets.sh looks for those that lack one. */
#include "model/job.h"

#include "base/secrets.h"
#include "model/run.h"
#include "model/samples.h"

#include <stdlib.h>

/* The job is walked to see whether any text holds a secret. If one does, it is walked twice more:
 * to gather its texts, and to replace them. */
typedef struct {
    Arena scratch, *arena;
    Names texts;
    bool is_screening; /* most names recur with other numbers, and need only one look */
    ARRAY(char) blurred;
    const char **replacements; /* for each text, or NULL; NULL during the first walk */
} Masker;

static const char *replacement_of(Masker *masker, Slice text) {
    if (masker->is_screening && text.length &&
        ARRAY_RESERVE(&masker->scratch, masker->blurred, text.length)) {
        text.bytes = memcpy(masker->blurred.items, text.bytes, text.length);
        secrets_blur_numbers(masker->blurred.items, text.length);
    }
    if (!masker->replacements) {
        names_intern(&masker->scratch, &masker->texts, text);
        return NULL;
    }
    uint32_t id = names_find(&masker->texts, text);
    return id == NO_ID ? NULL : masker->replacements[id];
}

static void visit(Masker *masker, const char **text) {
    const char *replacement = *text ? replacement_of(masker, slice_of(*text)) : NULL;
    if (replacement)
        *text = replacement;
}

static void visit_names(Masker *masker, Names *names) {
    Names replaced = {0};
    for (size_t i = 0; i < names_count(names); i++) {
        Slice name = names->texts.items[i];
        const char *replacement = replacement_of(masker, name);
        if (masker->replacements)
            names_intern(masker->arena, &replaced, replacement ? slice_of(replacement) : name);
    }
    if (masker->replacements)
        *names = replaced;
}

#define VISIT_EACH(masker, array, member)                                                          \
    for (size_t each = 0; each < (array).count; each++)                                            \
    visit(masker, &(array).items[each].member)

static void visit_flow(Masker *masker, Flow *flow) {
    if (!flow)
        return;
    visit(masker, &flow->name);
    VISIT_EACH(masker, flow->operators, name);
    VISIT_EACH(masker, flow->operators, type);
    VISIT_EACH(masker, flow->operators, cost_class);
    VISIT_EACH(masker, flow->operators, logic.scales_with);
    VISIT_EACH(masker, flow->machines, name);
    VISIT_EACH(masker, flow->runs, flow_name);
    for (size_t i = 0; i < flow->runs.count; i++)
        VISIT_EACH(masker, flow->runs.items[i].steps, name);
}

static void visit_node(Masker *masker, const PlanNode *node) {
    if (!node)
        return;
    visit(masker, &((PlanNode *)node)->name);
    visit(masker, &((PlanNode *)node)->text);
}

static void visit_run(Masker *masker, Run *run) {
    visit(masker, &run->name);
    visit(masker, &run->engine);
    visit(masker, &run->id);
    VISIT_EACH(masker, run->properties, key);
    visit(masker, &run->queue);
    VISIT_EACH(masker, run->operators, name);
    VISIT_EACH(masker, run->operators, label);
    VISIT_EACH(masker, run->operators, site);
    VISIT_EACH(masker, run->stages, failure);
    VISIT_EACH(masker, run->executors, name);
    VISIT_EACH(masker, run->executors, id);
    visit_names(masker, &run->hosts);
    visit_names(masker, &run->queries);
    for (size_t i = 0; i < run->operators.count; i++) {
        for (const PlanNode *node = run->operators.items[i].nodes; node;
             node = node->next_in_stage) {
            visit_node(masker, node);
            visit_node(masker, node->consumer);
            visit_node(masker, node->inputs[0]);
            visit_node(masker, node->inputs[1]);
        }
    }
}

static void visit_topology(Masker *masker, Topology *topology) {
    VISIT_EACH(masker, topology->vertices, id);
    VISIT_EACH(masker, topology->vertices, name);
    for (size_t v = 0; v < topology->vertices.count; v++) {
        const Vertex *vertex = &topology->vertices.items[v];
        for (uint32_t i = 0; vertex->places && i < vertex->parallelism; i++)
            visit(masker, &vertex->places[i]);
        VISIT_EACH(masker, topology->vertices.items[v].chain, name);
        VISIT_EACH(masker, topology->vertices.items[v].chain, detail);
    }
}

static void visit_snapshot(Masker *masker, Snapshot *snapshot) {
    visit_topology(masker, &snapshot->topology);
    visit(masker, &snapshot->checkpoints.failure);
    visit(masker, &snapshot->failures.exception);
    visit(masker, &snapshot->failures.site);
    visit(masker, &snapshot->failures.task);
    visit(masker, &snapshot->stacks_lack);
    VISIT_EACH(masker, snapshot->stacks, function);
    for (size_t v = 0; snapshot->strains && v < snapshot->topology.vertices.count; v++)
        visit(masker, &snapshot->strains[v].emitted.splits);
}

static void visit_samples(Masker *masker, Samples *samples) {
    VISIT_EACH(masker, samples->snapshots, version);
    VISIT_EACH(masker, samples->snapshots, cluster_id);
    VISIT_EACH(masker, samples->settings, value);
    VISIT_EACH(masker, samples->snapshots, job_id);
    VISIT_EACH(masker, samples->snapshots, job_name);
    VISIT_EACH(masker, samples->windows, job_id);
    VISIT_EACH(masker, samples->windows, job_name);
    for (size_t i = 0; i < samples->snapshots.count; i++)
        visit_snapshot(masker, &samples->snapshots.items[i]);
    for (size_t i = 0; i < samples->windows.count; i++)
        visit_topology(masker, &samples->windows.items[i].topology);
}

/* Not the source, which must still open, nor the live URL. */
static void visit_job(Masker *masker, Job *job) {
    visit_flow(masker, job->flow);
    visit_flow(masker, job->plan);
    if (job->trace) {
        visit_names(masker, &job->trace->workers);
        visit_names(masker, &job->trace->operators);
    }
    if (job->run)
        visit_run(masker, job->run);
    if (job->samples)
        visit_samples(masker, job->samples);
}

typedef struct {
    const char *text, *masked;
    uint32_t id;
} MaskedText;

static int compare_changes(const void *first, const void *second) {
    return strcmp(((const MaskedText *)first)->text, ((const MaskedText *)second)->text);
}

/* Texts that would become equal are numbered, in an order that is the same in every file that has
 * them all. False if no text changes. */
static bool choose_replacements(Masker *masker) {
    Arena *scratch = &masker->scratch;
    ARRAY(MaskedText) changes = {0};
    size_t count = names_count(&masker->texts);
    for (uint32_t id = 0; id < count; id++) {
        const char *text = names_text(&masker->texts, id);
        const char *masked = secrets_masked_if_any(scratch, text);
        if (masked != text)
            ARRAY_PUSH(scratch, changes, (MaskedText){text, masked, id});
    }
    if (!changes.count)
        return false;
    qsort(changes.items, changes.count, sizeof(MaskedText), compare_changes);
    size_t room = count + changes.count;
    masker->replacements = ARENA_NEW(scratch, const char *, room);
    uint32_t *numbers = ARENA_NEW(scratch, uint32_t, room); /* given out, after each text */
    for (size_t i = 0; i < changes.count && !scratch->exhausted; i++) {
        const char *masked = changes.items[i].masked, *name = masked;
        uint32_t twin = names_find(&masker->texts, slice_of(masked));
        while (!scratch->exhausted && names_find(&masker->texts, slice_of(name)) != NO_ID)
            name = arena_printf(scratch, "%s #%u", masked, ++numbers[twin] + 1);
        names_intern(scratch, &masker->texts, slice_of(name));
        masker->replacements[changes.items[i].id] = arena_copy(masker->arena, slice_of(name));
    }
    return !scratch->exhausted;
}

static bool may_hold_secrets(Job *job) {
    Masker masker = {.is_screening = true};
    visit_job(&masker, job);
    bool may = false;
    for (uint32_t id = 0; !may && id < names_count(&masker.texts); id++) {
        const char *text = names_text(&masker.texts, id);
        may = secrets_masked_if_any(&masker.scratch, text) != text;
    }
    may |= masker.scratch.exhausted;
    arena_free(&masker.scratch);
    return may;
}

bool job_mask_secrets(Job *job) {
    if (!may_hold_secrets(job))
        return !job->arena.exhausted;
    Masker masker = {.arena = &job->arena};
    visit_job(&masker, job);
    if (choose_replacements(&masker))
        visit_job(&masker, job);
    job->arena.exhausted |= masker.scratch.exhausted;
    arena_free(&masker.scratch);
    return !job->arena.exhausted;
}
