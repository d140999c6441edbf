#include "engines/etl/freedom.h"

#include "engines/etl/steps.h"

#include <strings.h>

enum {
    MAX_STEPS_PASSED = 32,
    MAX_FIELDS_TESTED = 64
};

/* Copies mix the rows up, so these forbid them all the way back to the last sort. */
static const char needing_order[] =
    "GroupBy Unique MergeJoin MultiwayMergeJoin MergeRows SortedMerge Denormaliser AnalyticQuery "
    "DetectLastRow FieldsChangeSequence Flattener SampleRows";
/* Each must see all rows, or writes to one file, or would race with itself for a key. */
static const char needing_one_copy[] =
    "UniqueRowsByHashSet Sequence SetVariable Append JoinRows SortRows DimensionLookup "
    "CombinationLookup InsertUpdate SynchronizeAfterMerge TextFileOutput ExcelOutput "
    "TypeExitExcelWriter TypeExitExcelWriterTransform JsonOutput EnhancedJsonOutput XMLOutput "
    "ParquetFileOutput";
/* These work on each row by itself, write nowhere, and name every field that they set. */
static const char without_effects[] =
    "ReplaceString StringOperations StringCut Calculator CheckSum Constant ValueMapper NumberRange "
    "ConcatFields FieldSplitter RegexEval SetValueConstant SetValueField Formula Janino DBLookup "
    "StreamLookup SortRows FilterRows Delay Dummy";

static void keep_copies(FlowOperator *op) {
    op->max_parallelism = flow_copies(op);
}

static void limit_copies(Flow *flow, const FlowGraph *graph, const XmlElement *const *steps,
                         bool *must_keep_order) {
    for (size_t at = flow->operators.count; at-- > 0;) {
        uint32_t id = graph->order[at];
        FlowOperator *op = &flow->operators.items[id];
        must_keep_order[id] |= etl_has_type(steps[id], needing_order);
        if (must_keep_order[id] || etl_has_type(steps[id], needing_one_copy))
            keep_copies(op);
        for (uint32_t i = 0; i < flow_group_size(graph->inputs, id); i++) {
            const FlowEdge *edge = &flow->edges.items[flow_group_item(graph->inputs, id, i)];
            must_keep_order[edge->from] |= must_keep_order[id] && !op->blocking;
            op->traits.is_named_target |= etl_step_names_targets(steps[edge->from]);
            /* A reference comes from one copy, and each of the reader's would get a part of it. */
            if (edge->read_first) {
                keep_copies(op);
                keep_copies(&flow->operators.items[edge->from]);
            }
        }
    }
}

typedef ARRAY(const XmlElement *) Elements;

static void list_descendants(Arena *scratch, const XmlElement *element, Elements *all) {
    all->count = 0;
    ARRAY_PUSH(scratch, *all, element);
    for (size_t i = 0; i < all->count; i++)
        for (const XmlElement *child = all->items[i]->first_child; child; child = child->next)
            ARRAY_PUSH(scratch, *all, child);
}

static bool mentions(const Elements *elements, const Texts *fields) {
    for (size_t i = 0; i < elements->count; i++)
        for (size_t k = 0; k < fields->count; k++)
            if (strcasecmp(elements->items[i]->text, fields->items[k]) == 0)
                return true;
    return false;
}

static bool is_link_of_chain(const Flow *flow, const FlowGraph *graph, uint32_t op) {
    uint32_t edge = flow_only_main_input(flow, graph, op);
    return edge != NO_ID && !flow->edges.items[edge].is_error &&
           flow_group_size(graph->outputs, op) == 1;
}

static uint32_t count_passable(Arena *scratch, const Flow *flow, const FlowGraph *graph,
                               const XmlElement *const *steps, uint32_t op) {
    Elements elements = {0};
    Texts fields = {0};
    list_descendants(scratch, steps[op], &elements);
    for (size_t i = 0; i < elements.count; i++) {
        const XmlElement *element = elements.items[i];
        if (*element->text &&
            (!strcmp(element->name, "leftvalue") || !strcmp(element->name, "rightvalue")))
            ARRAY_PUSH(scratch, fields, element->text);
    }
    uint32_t count = 0;
    for (; fields.count && fields.count <= MAX_FIELDS_TESTED && count < MAX_STEPS_PASSED; count++) {
        op = flow->edges.items[flow_only_main_input(flow, graph, op)].from;
        if (!is_link_of_chain(flow, graph, op) || !etl_has_type(steps[op], without_effects) ||
            etl_flag(steps[op], "unique_rows", false))
            break;
        list_descendants(scratch, steps[op], &elements);
        if (mentions(&elements, &fields))
            break;
    }
    arena_release(scratch, elements.items);
    return count;
}

void etl_find_freedom(Arena *scratch, Flow *flow, const FlowGraph *graph,
                      const XmlElement *const *steps) {
    bool *must_keep_order = ARENA_NEW(scratch, bool, flow->operators.count);
    if (must_keep_order)
        limit_copies(flow, graph, steps, must_keep_order);
    for (uint32_t id = 0; id < flow->operators.count; id++)
        if (etl_has_type(steps[id], "FilterRows") && is_link_of_chain(flow, graph, id))
            flow->operators.items[id].traits.may_pass =
                count_passable(scratch, flow, graph, steps, id);
}
