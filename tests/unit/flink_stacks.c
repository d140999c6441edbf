#include "engines/flink/chain.h"
#include "engines/flink/failures.h"
#include "engines/flink/stack.h"
#include "support/testing.h"

#define AT(frame) "\tat app//" frame "(File.java:1)\n"
#define FLINK(frame) AT("org.apache.flink." frame)
#define HANDOVER FLINK("tasks.CopyingChainingOutput.pushToOperator")
#define FROM_HEAD FLINK("tasks.StreamTask.processInput")
#define LEGACY FLINK("tasks.SourceStreamTask$LegacySourceFunctionThread.run")
#define CALC "\tat StreamExecCalc$31.processElement(Unknown Source)\n"
#define SLEEP "\tat java.base@17/java.lang.Thread.sleep(Native Method)\n"

static const char BRANCHED[] = "[1]:TableSourceScan(table=[[orders]])<br/>"
                               "+- [2]:WatermarkAssigner(rowtime=[t])<br/>"
                               "   :- [3]:Calc(select=[id], where=[(price &gt; 5)])<br/>"
                               "   :  +- [4]:LocalWindowAggregate(groupBy=[id])<br/>"
                               "   :- [5]:Calc(select=[geo(ip) AS place])<br/>"
                               "   +- [6]:Calc(select=[rate(sum) AS euros])<br/>";

static void test_a_description_gives_the_chain(void **state) {
    (void)state;
    Arena arena = {0};
    Chain chain = flink_chain(&arena, "any", BRANCHED);
    assert_int_equal(chain.count, 6);
    assert_string_equal(chain.items[2].name, "Calc[3]");
    assert_string_equal(chain.items[2].detail, "Calc(select=[id], where=[(price > 5)])");
    assert_int_equal(chain.items[3].depth, 3);
    assert_int_equal(chain.items[5].depth, 2);
    chain = flink_chain(&arena, "totals -> put", "Window(Tumbling(2000))<br/>+- put<br/>");
    assert_string_equal(chain.items[0].name, "totals");
    assert_string_equal(chain.items[1].detail, "");
    chain = flink_chain(&arena, "a", "[1]:Scan(url=[jdbc://ann:hunter2@host])");
    assert_null(strstr(chain.items[0].detail, "hunter2"));
    arena_free(&arena);
}

static void test_a_stack_gives_the_operator_and_what_it_does(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint32_t op;
        Doing doing;
        const char *function;
    } cases[] = {
        {SLEEP AT("x.Db.ask") AT("x.GeoFunction.eval") CALC HANDOVER HANDOVER LEGACY, 4, DOING_WORK,
         "x.GeoFunction.eval"},
        {AT("x.Udfs$Rate.eval") CALC HANDOVER HANDOVER FROM_HEAD, 5, DOING_WORK,
         "x.Udfs$Rate.eval"},
        /* Either of two could call it. */
        {AT("x.Other.eval") CALC HANDOVER HANDOVER FROM_HEAD, NO_ID, DOING_WORK, "x.Other.eval"},
        {AT("x.GeoFunction.eval") CALC HANDOVER "\t...\n", 4, DOING_WORK, "x.GeoFunction.eval"},
        {AT("org.rocksdb.RocksDB.get") HANDOVER HANDOVER HANDOVER FROM_HEAD, 3, DOING_STATE, NULL},
        {AT("x.Reader.parse") LEGACY, 0, DOING_WORK, "x.Reader.parse"},
        {SLEEP AT("x.Reader.run") LEGACY, NO_ID, DOING_IDLE, NULL},
        {FLINK("mailbox.TaskMailboxImpl.take"), NO_ID, DOING_IDLE, NULL},
        {FLINK("LocalBufferPool.requestMemorySegmentBlocking")
             FLINK("io.RecordWriterOutput.collect") HANDOVER LEGACY,
         NO_ID, DOING_BLOCKED, NULL},
        {AT("com.esotericsoftware.kryo.Kryo.write") FLINK("io.RecordWriterOutput.collect")
             FROM_HEAD,
         NO_ID, DOING_SERIALIZATION, NULL},
        {AT("x.Sink.flush") HANDOVER FLINK("SubtaskCheckpointCoordinatorImpl.checkpointState")
             FROM_HEAD,
         NO_ID, DOING_CHECKPOINT, NULL},
    };
    Arena arena = {0};
    Chain chain = flink_chain(&arena, "any", BRANCHED);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        StackCount stack =
            flink_read_stack(&arena, &chain, flink_frames(&arena, slice_of(cases[i].text)));
        assert_int_equal(stack.op, cases[i].op);
        assert_int_equal(stack.doing, cases[i].doing);
        assert_string_equal(stack.function ? stack.function : "",
                            cases[i].function ? cases[i].function : "");
    }
    arena_free(&arena);
}

static void test_the_root_exception_is_the_last_cause(void **state) {
    (void)state;
    Arena arena = {0};
    const char *text =
        "{\"exceptionHistory\": {\"entries\": ["
        "{\"timestamp\": 9990000, \"taskName\": \"put (2/4) - execution #28\", \"stacktrace\": "
        "\"x.Outer: no\\n\\tat x.Job.map(Job.java:9)\\nCaused by: x.Refused: "
        "db://ann:hunter2@host\\n"
        "\\tat java.base/java.net.Socket.connect(Socket.java:1)\\n"
        "\\tSuppressed: x.Late\\n\\tCaused by: x.Aside\\n\"},"
        "{\"timestamp\": 9900000, \"stacktrace\": \"x.Other: a\"},"
        "{\"timestamp\": 9800000, \"stacktrace\": \"x.Refused: b\"},"
        "{\"timestamp\": 1000, \"stacktrace\": \"x.Refused: long ago\"}]}}";
    Snapshot snapshot = snapshot_blank(500);
    snapshot.state = JOB_RUNNING;
    flink_set_failures(&arena, json_tree_parse(&arena, slice_of(text)), 1e7, &snapshot);
    assert_string_equal(snapshot.failures.exception, "x.Refused: db://*@host");
    assert_string_equal(snapshot.failures.site, "x.Job.map(Job.java:9)");
    assert_string_equal(snapshot.failures.task, "put (2/4)");
    assert_near(snapshot.failures.count, 3, 0);
    assert_near(snapshot.failures.alike, 2, 0);
    assert_near(snapshot.failures.restarts, 28, 0);
    assert_near(snapshot.failures.first_s, 300, 0);
    assert_near(snapshot.failed_s, 490, 0);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_description_gives_the_chain),
        cmocka_unit_test(test_a_stack_gives_the_operator_and_what_it_does),
        cmocka_unit_test(test_the_root_exception_is_the_last_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
