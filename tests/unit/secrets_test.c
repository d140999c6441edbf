#include "base/secrets.h"
#include "support/testing.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/random.h"

/* Each secret stands in «». */
static const char *const secrets[] = {
    /* Logins */
    "read s3a://«AKID:se@cret»@bucket/a@b",
    "read s3a://«AKID:4se/cr+et»@bucket/a@b",
    "read s3a://«AKID:/secret»@bucket",
    "stage 3 (read s3a://«AKID:se/cr»…)",
    "from jdbc:mysql://«ann:hunt»…",
    "clone https://«a1b2c3»@git.example.org/x",
    "redis://«:pw»@cache:6379",
    "jdbc:oracle:thin:scott/«ti@ger»@//db:1521/x",
    "jdbc:oracle:oci:scott/«\"a b/c\"»@db",
    "sqlplus scott/«tiger»@orcl",
    "user:«pw»@tcp(db:3306)/x",
    "dsn=root:«pw»@tcp(db:3306)/x",
    /* Settings */
    "jdbc:pg://db/x?user=ann&password=«hunter2»&ssl=1",
    "jdbc:pg://db/x?password=«a&b;c)d» failed",
    "stage 1 (load password=«x») [Scan; pwd=«y»]",
    "Server=db;PWD=«a\\b»;Port=1",
    "PWD={«a;b c»};Port=1",
    "https://a/b?sv=1&sig=«abc%3D» and https://f/api?code=«xyz»",
    "https://b.s3.amazonaws.com/k?X-Amz-Expires=60&X-Amz-Signature=«09afbe»",
    "fs.azure.account.key.a.dfs.core.windows.net=«k+/==»",
    "set fs.s3a.secret.key=«abc/def»",
    "spark.hadoop.fs.s3a.secret.key «hunter2»",
    "PGPASSWORD=«x» SECRET_KEY_BASE=«y» DB_PASS=«swordfish» psql",
    "OPTIONS (user 'ann', PASSWORD '«it''s two»')",
    "WITH ('s3.secret-key' = '«k»', 'a' = 'b')",
    "f(PASSWORD => '«x»', password := N'«y»', password = “«z»”)",
    "PlainLoginModule required username=\"ann\" password=\"«a\\\"b»\";",
    "{\"token\": \"«it's»\", \"n\": 1}",
    "{\"name\": \"DB_PASSWORD\", \"value\": \"«x»\"}",
    "user: ann password: «letmein» host: db",
    "access key: «Zq9xHv2k»",
    "<password>«a b»</password><name>fs.s3a.secret.key</name> <value>«x»</value>",
    "<property name=\"password\" value=\"«x»\"/>",
    "Map(user -> ann, password -> «letmein»), (db.password,«x»)",
    ".option(\"password\", \"«x»\").setPassword('«y»'); env[\"API_KEY\"] = \"«z»\"",
    "password='«never closed»",
    "stage 3: count [load password='«cut sh»…]",
    /* Escaped */
    "url=jdbc%3Apg%3A%2F%2Fdb%3Fpassword%3D«x»",
    "next=https%253A%252F%252F«ann%253Apw»%2540host",
    "\"{\\\"password\\\":\\\"«a b»\\\"}\" password\\u003d«x»",
    "password=&quot;«a b»&quot;",
    /* Headers */
    "curl -H 'Authorization: Bearer «a.b-c»' -H \"X-Api-Key: «abc»\"",
    "{\"Authorization\": \"Basic «YW5uOnB3»\"}",
    "Authorization: Api-Token «Zq9xHv2k» sent",
    "-H 'Cookie: «sid=1; theme=dark»' x",
    /* Command lines */
    "sqoop --password «x» --table t",
    "['--api-token', '«x»']",
    "mysql -u root -p«SECRET» db && cp -pr a b",
    "beeline -u jdbc:hive2://h:1/x -n ann -p «x»",
    "curl -u ann:«x» -u '«token»:' http://host",
    "keytool -storepass «x»",
    /* SQL */
    "CREATE USER ann IDENTIFIED BY «tiger»;",
    "create user ann identified with sha2 by '«a b»'",
    "aes_decrypt(unbase64(concat(a, 'x')), '«key»', 'GCM'), AES_ENCRYPT(ssn#1, «0x6B6579», GCM)",
    /* What marks itself */
    "key: -----BEGIN RSA PRIVATE KEY-----\n«MIIE\nabc=\n»-----END RSA PRIVATE KEY----- done",
    "as «eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln» failed",
    "«AKIAIOSFODNN7EXAMPLE» «wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»",
    "with «dap\1510123456789abcdef0123456789abcdef» or «ghp_a1B2c3D4»…",
    "vendor_«q7XbT2mWk9ZrLc4NvY8dHs3JfQ»",
    "https://hooks.slack.com/services/«T0/B0/xyz»",
};

static const char *const ordinary[] = {
    "the token expired",
    "Source: api_key_events -> Map -> secrets: Writer",
    "tokens=5 password= tokenizer=bert max_token=512 token_type=word use_password=false",
    "stage 3: hash password: it is slow",
    "Join(order_key = o_key), where=[part.key = 7], primary key (id), key=value",
    "Join(where=[(token = token0)], select=[token, password]) on a.password = b.password",
    "s3://b/events/country=DE/key=7/code=404/part-00000-3f2a9c1e-7b4d-4e8a-9c55-0d1e2f3a4b5c",
    "change \"check token\" from 1 to 5, \"secret\", \"count\" from 1 to 8",
    "http://host:8081/a@b http://[::1]/a@b hdfs://host:8020/a/lo… hdfs://host:port/a",
    "abfss://logs@account.dfs.core.windows.net/b pekko.tcp://flink@host:6122/user",
    "jdbc:oracle:thin:@db:1521/x ann@example.org data/in/part@2 hive/host@REALM",
    "jdbc:sqlserver://db;user=ann@corp Source:Reader@1f2e3d image:1.2@sha256:ab",
    "cp -pr a b; mkdir -p c; flink run -p 4; docker run -u 1000:1000",
    "rows identified by key, bearer bonds, basic statistics, second pass: 3",
    "secretary=ann secret_name=db --password-file pw.txt PyJWT==2.3.0",
    "hf_load_model_v2_finetuned sk-learn-pipeline-2024-nightly ASIA_PACIFIC_REVENUE_2024",
    "_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfEEEEvT1_ JceSm4CtrCryptoCodec",
    /* weir's own */
    "--token-file FILE and --credentials-file: logins/password: must hold USER:PASSWORD",
    "secret: No such file or directory",
    "token:12: a line is cut short",
    "explain has no flag --token; did you mean --token-file?",
};

static void assert_masks(const char *marked) {
    char text[256] = "", wanted[256] = "", *in = text, *out = wanted;
    bool is_secret = false;
    for (const char *at = marked; *at;) {
        if (slice_starts_with(slice_of(at), is_secret ? "»" : "«")) {
            at += strlen("«");
            if ((is_secret = !is_secret))
                *out++ = '*';
            continue;
        }
        if (!is_secret)
            *out++ = *at;
        *in++ = *at++;
    }
    Arena arena = {0};
    assert_string_equal(secrets_masked(&arena, slice_of(text)), wanted);
    assert_ptr_equal(secrets_masked_if_any(&arena, wanted), wanted);
    bool has_secret = strcmp(text, wanted) != 0;
    secrets_blur_numbers(text, strlen(text));
    assert_int_equal(secrets_masked_if_any(&arena, text) != text, has_secret);
    arena_free(&arena);
}

static void secrets_are_masked(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(secrets); i++)
        assert_masks(secrets[i]);
}

static void other_text_stays(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ordinary); i++)
        assert_masks(ordinary[i]);
}

static void a_message_is_masked_before_it_is_shortened(void **state) {
    (void)state;
    Error error;
    error_set(&error, "%*spassword='%0900d' is wrong", 600, "", 7);
    assert_contains(error.message, "password='*' is wrong");
}

/* Under the sanitizers this also shows that no form reads past either end. */
static void any_text_is_masked_in_linear_time(void **state) {
    (void)state;
    static const char *const pieces[] = {
        "password", "token",  "=",  ":",  " ",       "'",         "\"",  "\\",         "://", "@",
        "/",        "…",      "x",  "%",  "%25",     "\\u00",     "->",  "{",          "(",   ",",
        "<",        ">",      "-u", "-p", "mysql ",  "encrypt(",  "key", "value",      "0x",  "“",
        "&",        "cookie", "</", "?",  "--BEGIN", "sqlplus a", "by ", "identified "};
    Random random = {1};
    for (int round = 0; round < 50000; round++) {
        Arena arena = {0};
        const char *text = "";
        for (int i = 0; i <= round % 8; i++)
            text =
                arena_printf(&arena, "%s%s", text, pieces[random_below(&random, COUNT_OF(pieces))]);
        char *exact = memcpy(ARENA_NEW(&arena, char, strlen(text) + 1), text, strlen(text));
        assert_true(strlen(secrets_masked_if_any(&arena, exact)) <= strlen(text));
        arena_free(&arena);
    }
    enum {
        LENGTH = 1 << 20 /* at its square, one text would take minutes */
    };
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        Arena arena = {0};
        char *text = ARENA_NEW(&arena, char, LENGTH + 1);
        for (size_t at = 0, length = strlen(pieces[i]); at < LENGTH; at++)
            text[at] = pieces[i][at % length];
        int64_t start_ns = clock_now_ns();
        secrets_masked_if_any(&arena, text);
        assert_true(clock_now_ns() - start_ns < 60 * NS_PER_S);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked),
        cmocka_unit_test(other_text_stays),
        cmocka_unit_test(a_message_is_masked_before_it_is_shortened),
        cmocka_unit_test(any_text_is_masked_in_linear_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
