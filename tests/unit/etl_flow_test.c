#include "support/damage.h"

#define FIXTURE "tests/fixtures/etl/orders.ktr"
#define TRANSFORM(name, more) "<transform><name>" name "</name>" more "</transform>\n"
#define HOP(from, to) "<hop><from>" from "</from><to>" to "</to></hop>\n"
#define PIPELINE(content) "<pipeline>\n" content "</pipeline>"

static void a_transformation_is_read_whole(void **state) {
    (void)state;
    Arena arena = {0};
    Job *job = open_text(file_content(&arena, FIXTURE).bytes);
    const Flow *flow = job->flow;
    const FlowOperator *ops = flow->operators.items;
    assert_string_equal(flow->name, "orders");
    assert_near(flow->buffer_records, 500, 0);
    static const uint32_t copies[] = {2, 1, 3, 2, 0, 1, 1};
    assert_int_equal(flow->operators.count, COUNT_OF(copies));
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        assert_int_equal(ops[i].parallelism, copies[i]);
        assert_int_equal(ops[i].blocking, i == 3);
        assert_int_equal(ops[i].distributes, i != 1);
    }
    assert_near(ops[0].records, 2000, 0);
    assert_near(ops[1].records, 2, 0);
    assert_near(ops[6].records, 0, 0);
    assert_true(isnan(ops[2].cost_s));
    assert_int_equal(flow->edges.count, 5);
    for (size_t i = 0; i < flow->edges.count; i++) {
        assert_int_equal(flow->edges.items[i].read_first, i == 1);
        assert_int_equal(flow->edges.items[i].shuffles, i == 2);
        assert_int_equal(flow->edges.items[i].is_error, i == 3);
    }
    assert_int_equal(flow->waits.count, 1);
    assert_true(flow->waits.items[0].first == 4 && flow->waits.items[0].then == 5);
    assert_warns(job, "the copies of \"rejects\" are not known: \"%%KEY%%\" has no default");
    assert_warns(job, "\"debug\" does not run");
    weir_job_free(job);
    arena_free(&arena);
}

static void settings_decide_what_a_transform_does(void **state) {
    (void)state;
    static const struct {
        const char *type, *settings;
        bool blocks, reads_a_first, reads_b_first;
    } cases[] = {
        {"GroupBy", "<group/>", true, false, false},
        {"GroupBy", "<group><field/></group>", false, false, false},
        {"SortRows", "<fields><field><presorted>Y</presorted></field></fields>", false, false,
         false},
        {"BlockingTransform", "", true, false, false},
        {"TableInput", "<lookup>a</lookup>", true, false, false},
        {"MergeJoin", "", false, false, false},
        {"Append", "<head_name>b</head_name><tail_name>a</tail_name>", false, false, true},
        {"JoinRows", "<main>b</main>", false, true, false},
        {"JoinRows", "", false, false, true},
        {"XMLJoin", "<targetXmlTransform>a</targetXmlTransform>", true, true, false},
        {"Validator",
         "<validator_field><is_sourcing_values>Y</is_sourcing_values>"
         "<sourcing_transform>b</sourcing_transform></validator_field>",
         false, false, true},
        {"PrioritizeStreams", "<transforms>" TRANSFORM("b", "") TRANSFORM("a", "") "</transforms>",
         false, false, true},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Job *job = open_text(arena_printf(
            &arena,
            PIPELINE(TRANSFORM("c", "<type>%s</type>%s") TRANSFORM("a", "")
                         TRANSFORM("b", "") "<order>" HOP("a", "c") HOP("b", "c") "</order>"),
            cases[i].type, cases[i].settings));
        assert_int_equal(job->flow->operators.items[0].blocking, cases[i].blocks);
        assert_int_equal(job->flow->edges.items[0].read_first, cases[i].reads_a_first);
        assert_int_equal(job->flow->edges.items[1].read_first, cases[i].reads_b_first);
        weir_job_free(job);
    }
    arena_free(&arena);
}

static void declared_encodings_are_followed_unless_they_are_stale(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"ISO-8859-1", "caf\xE9", "café"},  {"windows-1252", "\x80", "€"},
        {"windows-1251", "\xE4\xE0", "да"}, {"GBK", "\xB1\xED", "表"},
        {"ISO-8859-1", "café", "café"},     {"UTF-16", "caf&#xe9;", "café"},
        {"UTF-8", "caf\xE9", "café"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Job *job = open_text(arena_printf(
            &arena,
            "\r\n<?xml version='1.0' encoding='%s'?><!-- <a> -->" PIPELINE(TRANSFORM("%s", "")),
            cases[i][0], cases[i][1]));
        assert_string_equal(job->flow->operators.items[0].name, cases[i][2]);
        assert_int_equal(job->warnings.count, i + 1 == COUNT_OF(cases));
        weir_job_free(job);
    }
    arena_free(&arena);
}

static void bad_flows_get_exact_errors(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {PIPELINE(""), ": the pipeline has no transforms"},
        {PIPELINE(TRANSFORM("", "")), ":2: a transform has no name"},
        {PIPELINE(TRANSFORM("a", "") TRANSFORM("a", "")), ":3: a second transform is named \"a\""},
        {PIPELINE(TRANSFORM("a", "<copies>1000001</copies>")),
         ":2: \"a\" has more copies than the limit of 1000000"},
        {PIPELINE(TRANSFORM("sort", "") "<order>" HOP("sort", "srot") "</order>"),
         ":3: a hop names \"srot\", which is no transform of this pipeline; did you mean "
         "\"sort\"?"},
        {"\n<pipeline>\n<info>", ":3: the file stops inside <info>"},
        {PIPELINE("<a></b>"), ":2: is not valid XML: mismatched tag"},
        {"<job></job>", ": the job has no start, so nothing in it runs"},
        {"<!DOCTYPE pipeline [<!ENTITY a 'b'>]>" PIPELINE("&a;"),
         ":1: a DOCTYPE with declarations is not read"},
        {"<?xml version='1.0' encoding='none'?>" PIPELINE("\xE9"),
         ": declares the unknown encoding \"none\"; save it as UTF-8"},
        {"<?xml version='1.0' encoding='GBK'?>" PIPELINE("\xE9"),
         ": byte 47: is not GBK, which the file declares; save it as UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
    Arena arena = {0};
    const char *deep = "<pipeline>";
    for (int i = 0; i < 512; i++)
        deep = arena_printf(&arena, "%s<a>", deep);
    assert_refused(deep, ":1: elements are nested deeper than the limit of 512");
    arena_free(&arena);
}

static void a_file_is_read_as_its_engine_would(void **state) {
    (void)state;
    Job *job = open_text(
        "<transformation><info><trans_type>SerialSingleThreaded</trans_type></info>"
        "<step><name>Read</name></step><step><name>write</name><GUI><draw>N</draw></GUI></step>"
        "<step><name>old</name><GUI><draw>N</draw></GUI></step>"
        "<order>" HOP("READ", "Write") "</order></transformation>");
    const Flow *flow = job->flow;
    assert_true(flow->edges.items[0].from == 0 && flow->edges.items[0].to == 1);
    assert_true(isnan(flow->operators.items[1].cost_s));
    assert_near(flow->operators.items[2].cost_s, 0, 0);
    assert_warns(job, "\"old\" does not run: it is hidden");
    assert_warns(job, "all steps in one thread");
    weir_job_free(job);
    job = open_text(PIPELINE("<info><size_rowset>50</size_rowset></info>" TRANSFORM("a", "")));
    assert_near(job->flow->buffer_records, 10000, 0);
    weir_job_free(job);
}

static void a_cycle_is_refused(void **state) {
    (void)state;
    Error error;
    assert_null(open_bytes(slice_of(PIPELINE(TRANSFORM("a", "") TRANSFORM("b", "") "<order>" HOP(
                               "a", "b") HOP("b", "a") "</order>")),
                           &error));
    assert_contains(error.message, "cycle");
}

static void damaged_flows_are_read_or_refused(void **state) {
    (void)state;
    Arena arena = {0};
    assert_survives_damage(file_content(&arena, FIXTURE), 3000);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transformation_is_read_whole),
        cmocka_unit_test(settings_decide_what_a_transform_does),
        cmocka_unit_test(declared_encodings_are_followed_unless_they_are_stale),
        cmocka_unit_test(bad_flows_get_exact_errors),
        cmocka_unit_test(a_file_is_read_as_its_engine_would),
        cmocka_unit_test(a_cycle_is_refused),
        cmocka_unit_test(damaged_flows_are_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
