#include "engines/spark/plan_text.h"

#include "base/digits.h"

enum {
    LONGEST_TEXT = 90
};

/* The name's first word. Plug-ins put "Gpu", "Comet", "Velox" or "Photon" in front of Spark's, so
 * it is known by its end, which Gluten and Comet may extend. */
static Slice first_word(Slice name) {
    static const char *const extensions[] = {"Transformer", "Exec"};
    Slice word = {name.bytes, 0};
    while (word.length < name.length && name.bytes[word.length] >= 'A')
        word.length++;
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        slice_take_end(&word, extensions[i]);
    return word;
}

/* Compares one letter first: every node of every plan comes here. */
static bool ends_as(Slice word, Slice ending) {
    return word.length >= ending.length &&
           word.bytes[word.length - ending.length] == ending.bytes[0] &&
           slice_equals(slice_after(word, word.length - ending.length), ending);
}

#define ENDING(text)                                                                               \
    { text, sizeof(text) - 1 }

bool spark_is_plumbing(Slice name) {
    static const Slice endings[] = {
        ENDING("WholeStageCodegen"), ENDING("InputAdapter"), ENDING("ShuffleQueryStage"),
        ENDING("AdaptiveSparkPlan"), ENDING("AQEShuffleRead"), ENDING("CustomShuffleReader"),
        ENDING("mapPartitionsInternal"), ENDING("mapPartitionsWithIndexInternal"),
        /* These change the form or the size of batches, not the partitions. */
        ENDING("ColumnarToRow"), ENDING("ToCarrierRow"), ENDING("Columnar"),
        ENDING("ShuffleCoalesce"), ENDING("Batches"), ENDING("InputIterator")};
    Slice word = first_word(name);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_as(word, endings[i]))
            return true;
    return name.length == 0 || slice_is(word, "Exchange");
}

bool spark_passes_rows_on(Slice name) {
    Slice word = first_word(name);
    bool is_projection = slice_ends_with(word, "Project") && !slice_ends_with(word, "AndProject");
    return is_projection || slice_ends_with(word, "QueryStage") ||
           slice_is(word, "ReusedExchange") ||
           (spark_is_plumbing(name) && !slice_is(word, "Exchange"));
}

bool spark_is_subquery(Slice name) {
    return slice_find(first_word(name), "Subquery");
}

bool spark_works_outside(Slice name) {
    Slice word = first_word(name);
    return slice_starts_with(word, "Gpu") || slice_find(word, "Python") ||
           slice_ends_with(word, "InPandas") || slice_ends_with(word, "InArrow");
}

NodeKind spark_node_kind(Slice name) {
    static const struct {
        Slice ending;
        NodeKind kind;
    } kinds[] = {
        {ENDING("Scan"), NODE_SCAN},
        {ENDING("BroadcastExchange"), NODE_BROADCAST},
        {ENDING("Exchange"), NODE_SHUFFLE},
        {ENDING("Aggregate"), NODE_AGGREGATE},
        {ENDING("Sort"), NODE_SORT},
        {ENDING("SortMergeJoin"), NODE_SHUFFLED_JOIN},
        {ENDING("BroadcastHashJoin"), NODE_BROADCAST_JOIN},
        {ENDING("StreamingSymmetricHashJoin"), NODE_BROADCAST_JOIN},
        {ENDING("HashJoin"), NODE_SHUFFLED_JOIN},
        {ENDING("DeltaMergeJoin"), NODE_OTHER}, /* takes the rows of a join */
        {ENDING("Join"), NODE_BROADCAST_JOIN},
        {ENDING("CartesianProduct"), NODE_BROADCAST_JOIN},
        {ENDING("Window"), NODE_WINDOW},
        {ENDING("Coalesce"), NODE_COALESCE},
        {ENDING("BatchEvalPython"), NODE_PYTHON_ROWS},
    };
    Slice word = first_word(name);
    if (slice_is(word, "Execute") &&
        (slice_find(name, "InsertInto") || slice_find(name, "AsSelect")))
        return NODE_WRITE;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (ends_as(word, kinds[i].ending))
            return kinds[i].kind;
    return NODE_OTHER;
}

typedef struct {
    char bytes[LONGEST_TEXT + sizeof "(…)" + sizeof "…"];
    size_t length;
    bool is_cut;
} Text;

static void put(Text *text, const char *bytes, size_t length) {
    bool goes_on_character = (bytes[0] & 0xC0) == 0x80 && text->length < LONGEST_TEXT + 3;
    if (text->is_cut)
        return;
    if (text->length >= LONGEST_TEXT && !goes_on_character) {
        text->is_cut = true;
        bytes = "…";
        length = strlen(bytes);
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
}

static void put_word(Text *text, const char *word) {
    for (; *word; word++)
        put(text, word, 1);
}

/* Moves `rest` past the next list in these brackets, and returns what is in it. */
static Slice take_list(Slice *rest, char open, char close) {
    const char *start = rest->length ? memchr(rest->bytes, open, rest->length) : NULL;
    *rest = slice_after(*rest, start ? (size_t)(start - rest->bytes) + 1 : rest->length);
    Slice list = {rest->bytes, 0};
    for (size_t depth = 1; list.length < rest->length; list.length++) {
        depth += list.bytes[list.length] == open;
        if (list.bytes[list.length] == close && --depth == 0)
            break;
    }
    *rest = slice_after(*rest, list.length + 1);
    return list;
}

/* Without Spark's "#12L" after each column, and without arguments, which may be secrets. */
static void put_expressions(Text *text, const char *open, Slice list, const char *close) {
    put_word(text, open);
    while (list.length && !text->is_cut) {
        size_t length = 1;
        if (list.bytes[0] == '(') {
            take_list(&list, '(', ')');
            put(text, "(…)", strlen("(…)"));
            continue;
        }
        if (list.bytes[0] == '#') {
            while (length < list.length && is_digit(list.bytes[length]))
                length++;
            length += length < list.length && list.bytes[length] == 'L';
        } else {
            put(text, list.bytes, 1);
        }
        list = slice_after(list, length);
    }
    put_word(text, close);
}

/* "SortMergeJoin [a#1], [b#2], LeftOuter, (condition)"; one without keys has no lists. */
static void describe_join(Text *text, Slice rest, PlanNode *node) {
    static const struct {
        const char *type;
        bool left, right;
    } types[] = {{"Inner", true, true},      {"Cross", true, true},     {"LeftOuter", true, false},
                 {"LeftSemi", true, false},  {"LeftAnti", true, false}, {"RightOuter", false, true},
                 {"FullOuter", false, false}};
    node->has_no_keys = strstr(node->name, "NestedLoop") || strstr(node->name, "Cartesian");
    if (!node->has_no_keys) {
        put_expressions(text, " [", take_list(&rest, '[', ']'), "],");
        put_expressions(text, " [", take_list(&rest, '[', ']'), "],");
    }
    Slice head = slice_take_until(&rest, "(");
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (!slice_find(head, types[i].type))
            continue;
        node->may_split[0] = types[i].left;
        node->may_split[1] = types[i].right;
        put_word(text, " ");
        put_word(text, types[i].type);
        return;
    }
}

static uint32_t last_number(Slice list) {
    uint32_t number = 0;
    /* RAPIDS names its hash function after the number. */
    if (slice_ends_with(list, "Mode"))
        while (list.length && list.bytes[--list.length] != ',') {
        }
    for (uint32_t unit = 1; list.length && is_digit(list.bytes[list.length - 1]) && unit < 1e9;
         unit *= 10)
        number += unit * (uint32_t)(list.bytes[--list.length] - '0');
    return number;
}

/* "Exchange hashpartitioning(a#1, 200), ENSURE_REQUIREMENTS". Spark 3.0 has "true" or "false" for
 * whether it may change the number, and 2.x has nothing. */
static void describe_shuffle(Text *text, Slice rest, PlanNode *node) {
    static const char *const schemes[] = {
        " hashpartitioning(",    " rangepartitioning(",    " RoundRobinPartitioning(",
        " gpuhashpartitioning(", " gpurangepartitioning(", " gpuroundrobinpartitioning("};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        const char *found = slice_find(rest, schemes[i]);
        if (!found)
            continue;
        rest = slice_after(rest, (size_t)(found - rest.bytes));
        Slice list = take_list(&rest, '(', ')');
        put_expressions(text, schemes[i], list, ")");
        node->partitions = last_number(list);
        bool is_fixed = slice_find(rest, "_NUM") || slice_starts_with(rest, ", false");
        node->sizing = is_fixed ? SIZED_BY_CODE : SIZED_BY_SETTING;
        return;
    }
    if (slice_find(rest, " SinglePartition") || slice_find(rest, " gpusinglepartitioning")) {
        put_word(text, " SinglePartition");
        node->partitions = 1;
        node->sizing = slice_find(rest, "REPARTITION") ? SIZED_BY_CODE : SIZED_AS_ONE;
    }
}

/* By a path's last folder, with the partitions below it. What is left out may hold a login. */
static void name_place(Arena *arena, Slice path, PlanNode *node) {
    size_t start = 0, end = 0;
    for (; end < path.length && !strchr(",?", path.bytes[end]); end++) {
        Slice rest = slice_after(path, end + 1);
        if (strchr("/@", path.bytes[end]) && rest.length && rest.bytes[0] != ',') {
            Slice step = slice_take_until(&rest, "/");
            bool is_partition =
                path.bytes[end] == '/' && slice_find(slice_take_until(&step, "?"), "=");
            start = start && is_partition ? start : end + 1;
        }
    }
    Text text = {0};
    put_word(&text, node->name);
    put_expressions(&text, " …/", (Slice){path.bytes + start, end - start}, "");
    /* A path that Spark has shortened ends in the middle of some other name. */
    if (start && end > start && !slice_ends_with((Slice){path.bytes, end}, "..."))
        node->text = arena_copy(arena, (Slice){text.bytes, text.length});
}

/* "Execute InsertIntoHiveTable `db`.`table`, …", or the same with a path. */
static void describe_write(Arena *arena, Slice rest, PlanNode *node) {
    rest = slice_trim(slice_after(rest, strlen(node->name)));
    Slice place = slice_take_until(&rest, ",");
    if (slice_starts_with(place, "`") && slice_ends_with(place, "`") && place.length < LONGEST_TEXT)
        node->text = arena_printf(arena, "%s %.*s", node->name, (int)place.length, place.bytes);
    else
        name_place(arena, place, node);
}

void spark_describe_node(Arena *arena, Slice whole, PlanNode *node) {
    node->text = node->name;
    if (node->kind == NODE_WRITE)
        describe_write(arena, whole, node);
    if (!node_is_join(node) && node->kind != NODE_SHUFFLE && node->kind != NODE_COALESCE &&
        node->kind != NODE_PYTHON_ROWS)
        return;
    Text text = {0};
    put_word(&text, node->name);
    if (node_is_join(node))
        describe_join(&text, whole, node);
    else if (node->kind == NODE_SHUFFLE)
        describe_shuffle(&text, whole, node);
    else if (node->kind == NODE_PYTHON_ROWS)
        put_expressions(&text, " [", take_list(&whole, '[', ']'), "]");
    else
        put_expressions(&text, "", slice_after(whole, strlen(node->name)), "");
    node->text = arena_copy(arena, (Slice){text.bytes, text.length});
}

/* "InMemoryFileIndex(2 paths)[s3://bucket/table, ...]" */
void spark_locate_scan(Arena *arena, Slice location, PlanNode *node) {
    const char *space = strchr(node->name, ' ');
    if (!space || !strchr(space + 1, ' '))
        name_place(arena, take_list(&location, '[', ']'), node);
}
