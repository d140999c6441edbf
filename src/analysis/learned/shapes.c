#include "analysis/learned/shapes.h"

#include "analysis/learned/query.h"

typedef struct {
    Arena *arena;
    Random *random;
    Flow *flow;
    double rate_per_s, longest_window_s;
    FlowOperator spare; /* stands in once memory has run out */
} Drawing;

/* An operator's output, with a rough rate by which the next one's keys are chosen. */
typedef struct {
    uint32_t op;
    double per_s;
} Branch;

double two_digits(double value) {
    double unit = pow(10, floor(log10(value)) - 1);
    return round(value / unit) * unit;
}

double draw_between(Random *random, double low, double high) {
    return two_digits(low * pow(high / low, random_fraction(random)));
}

bool draw_chance(Random *random, double probability) {
    return random_fraction(random) < probability;
}

static void draw_width(Drawing *drawing, FlowOperator *op) {
    op->logic.fields = 1 + random_below(drawing->random, 15);
    if (draw_chance(drawing->random, 0.5))
        op->record_bytes =
            op->logic.fields * BYTES_PER_FIELD + round(draw_between(drawing->random, 8, 300));
}

static void draw_skew(Drawing *drawing, FlowLogic *logic) {
    if (draw_chance(drawing->random, 0.3))
        logic->hottest_key = draw_between(drawing->random, 0.05, 0.6);
}

/* Continues the branch with an operator, whose pointer holds until the next is added. */
static FlowOperator *extend(Drawing *drawing, Branch *branch, OperatorKind kind) {
    Flow *flow = drawing->flow;
    uint32_t id = (uint32_t)flow->operators.count;
    const char *name = arena_printf(drawing->arena, "%s%u", operator_kind_names[kind], id);
    FlowOperator *op = flow_add_operator(drawing->arena, flow, slice_of(name), &(Error){0});
    if (!op)
        return &drawing->spare;
    if (kind != KIND_SOURCE)
        flow_add_edge(drawing->arena, flow, branch->op, id, &(Error){0});
    branch->op = id;
    op->logic.kind = kind;
    if (kind == KIND_FILTER || kind == KIND_MAP || kind == KIND_SINK) {
        double way = random_fraction(drawing->random);
        op->logic.starts_chain = way < 0.15;
        op->logic.partitioning = way > 0.85  ? PARTITIONING_REBALANCE
                                 : way > 0.8 ? PARTITIONING_HASH
                                             : PARTITIONING_UNSTATED;
        if (op->logic.partitioning == PARTITIONING_HASH)
            op->logic.keys = draw_between(drawing->random, 100, 100000);
    }
    if (kind == KIND_AGGREGATE || op->logic.partitioning == PARTITIONING_HASH)
        draw_skew(drawing, &op->logic);
    if (kind != KIND_FILTER && kind != KIND_SINK)
        draw_width(drawing, op);
    return op;
}

static Branch source(Drawing *drawing, double share) {
    Branch branch = {.per_s = two_digits(drawing->rate_per_s * share)};
    extend(drawing, &branch, KIND_SOURCE)->rate_per_s = branch.per_s;
    return branch;
}

static Branch select_some(Drawing *drawing, Branch branch, OperatorKind kind, double selectivity) {
    extend(drawing, &branch, kind)->selectivity = selectivity;
    branch.per_s *= selectivity;
    return branch;
}

static Branch filter(Drawing *drawing, Branch branch) {
    return select_some(drawing, branch, KIND_FILTER,
                       two_digits(0.1 + 0.9 * random_fraction(drawing->random)));
}

static Branch map(Drawing *drawing, Branch branch) {
    return select_some(drawing, branch, KIND_MAP,
                       draw_chance(drawing->random, 0.7) ? 1 : draw_between(drawing->random, 1, 4));
}

static Branch perhaps(Drawing *drawing, double probability, Branch (*add)(Drawing *, Branch),
                      Branch branch) {
    return draw_chance(drawing->random, probability) ? add(drawing, branch) : branch;
}

static double whole_ms(double seconds) {
    return fmax(round(seconds * 1000), 1) / 1000;
}

static double draw_span_s(Drawing *drawing) {
    return whole_ms(draw_between(drawing->random, 0.2, 1) * drawing->longest_window_s);
}

static double draw_slide_share(Drawing *drawing) {
    return 0.25 + 0.45 * random_fraction(drawing->random);
}

static void draw_time_window(Drawing *drawing, FlowLogic *logic, bool slides) {
    logic->window = draw_span_s(drawing);
    logic->slide = slides ? whole_ms(logic->window * draw_slide_share(drawing)) : 0;
}

static Branch time_aggregate(Drawing *drawing, Branch branch, bool slides) {
    FlowLogic *logic = &extend(drawing, &branch, KIND_AGGREGATE)->logic;
    draw_time_window(drawing, logic, slides);
    logic->keys = draw_between(drawing->random, 50, 20000);
    branch.per_s =
        fmin(branch.per_s * logic->window, logic->keys) / (slides ? logic->slide : logic->window);
    return branch;
}

static Branch aggregate(Drawing *drawing, Branch branch) {
    double way = random_fraction(drawing->random),
           records = round(draw_between(drawing->random, 2, 100));
    double keys = floor(two_digits(branch.per_s * draw_span_s(drawing) / records));
    bool slides = draw_chance(drawing->random, 0.5), is_running = way > 0.9;
    if (!is_running && (way > 0.4 || keys < 16))
        return time_aggregate(drawing, branch, slides);
    FlowLogic *logic = &extend(drawing, &branch, KIND_AGGREGATE)->logic;
    logic->keys = is_running ? draw_between(drawing->random, 100, 100000) : keys;
    if (is_running)
        return branch;
    logic->counts_records = true;
    logic->window = records;
    logic->slide = slides ? ceil(records * draw_slide_share(drawing)) : 0;
    branch.per_s /= slides ? logic->slide : records;
    return branch;
}

static Branch join(Drawing *drawing, Branch left, Branch right, bool slides) {
    FlowLogic *logic = &extend(drawing, &left, KIND_JOIN)->logic;
    flow_add_edge(drawing->arena, drawing->flow, right.op, left.op, &(Error){0});
    draw_time_window(drawing, logic, slides);
    double pairs_per_s =
        left.per_s * right.per_s * logic->window * (slides ? logic->window / logic->slide : 1);
    double wanted_per_s = (left.per_s + right.per_s) * draw_between(drawing->random, 0.05, 1.5);
    logic->keys = fmax(round(two_digits(pairs_per_s / wanted_per_s)), 16);
    left.per_s = pairs_per_s / logic->keys;
    return left;
}

static Branch linear(Drawing *drawing, uint32_t sources) {
    Branch branch = perhaps(drawing, 0.4, map, source(drawing, 1.0 / sources));
    branch = perhaps(drawing, 0.75, aggregate, perhaps(drawing, 0.7, filter, branch));
    return perhaps(drawing, 0.25, filter, perhaps(drawing, 0.25, map, branch));
}

static Branch joins(Drawing *drawing, uint32_t sources) {
    Branch all = {0};
    for (uint32_t i = 0; i < sources; i++) {
        Branch next = source(drawing, draw_between(drawing->random, 0.5, 1.5) / sources);
        next = perhaps(drawing, 0.35, filter, perhaps(drawing, 0.15, map, next));
        all = i ? join(drawing, all, next, draw_chance(drawing->random, 0.4)) : next;
    }
    return perhaps(drawing, 0.3, filter, perhaps(drawing, 0.6, aggregate, all));
}

static Branch filter_chain(Drawing *drawing, uint32_t sources) {
    Branch branch = source(drawing, 1.0 / sources);
    for (uint32_t left = 2 + random_below(drawing->random, 3); left; left--)
        branch = filter(drawing, branch);
    return branch;
}

/* The operators of Nexmark's queries 1, 2, 3, 5, 7 and 8. Of its events 46 in 50 are bids, 3 are
 * auctions and 1 is a person. */
static Branch nexmark(Drawing *drawing, uint32_t sources) {
    static const unsigned queries[] = {1, 2, 3, 5, 7, 8};
    unsigned query = queries[random_below(drawing->random, COUNT_OF(queries))];
    if (query == 3 || query == 8) {
        Branch auctions = source(drawing, 0.75), persons = source(drawing, 0.25);
        if (query == 3) {
            auctions = select_some(drawing, auctions, KIND_FILTER, 0.2);
            persons = select_some(drawing, persons, KIND_FILTER, 0.5);
        }
        return select_some(drawing, join(drawing, auctions, persons, false), KIND_MAP, 1);
    }
    Branch bids = source(drawing, 1.0 / sources);
    if (query <= 2)
        return query == 1 ? select_some(drawing, bids, KIND_MAP, 1)
                          : select_some(drawing, bids, KIND_FILTER, 0.0081);
    /* The count or the highest price of each auction, then the highest of all. */
    bids = time_aggregate(drawing, bids, query == 5);
    FlowLogic first =
        drawing->arena->exhausted ? (FlowLogic){0} : ARRAY_LAST(drawing->flow->operators).logic;
    FlowLogic *highest = &extend(drawing, &bids, KIND_AGGREGATE)->logic;
    highest->window = query == 5 ? first.slide : first.window;
    highest->keys = 1;
    return bids;
}

static const struct {
    const char *name;
    Branch (*draw)(Drawing *drawing, uint32_t sources);
    uint32_t sources;
} shapes[] = {{"linear", linear, 1},    {"2-way-join", joins, 2}, {"3-way-join", joins, 3},
              {"4-way-join", joins, 4}, {"5-way-join", joins, 5}, {"filter-chain", filter_chain, 1},
              {"nexmark", nexmark, 1}};

const char *shape_name(uint32_t shape) {
    return shape < COUNT_OF(shapes) ? shapes[shape].name : NULL;
}

bool shape_draw(Arena *arena, uint32_t shape, Random *random, double rate_per_s,
                double longest_window_s, Flow *flow) {
    Drawing drawing = {.arena = arena,
                       .random = random,
                       .flow = flow,
                       .rate_per_s = rate_per_s,
                       .longest_window_s = longest_window_s};
    Branch last = shapes[shape].draw(&drawing, shapes[shape].sources);
    extend(&drawing, &last, KIND_SINK);
    return !arena->exhausted;
}
