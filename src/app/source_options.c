#include "app/option_values.h"

enum {
    FOR_JOBS = FOR_QUESTIONS | FOR_LOOPS | FOR_DIFF | FOR_CALIBRATE | FOR_COLLECT,
    FOR_URLS = FOR_QUESTIONS | FOR_LOOPS | FOR_RECORD | FOR_COLLECT
};

/* FILE is for the source's server, and URL=FILE for that URL's. */
static bool take_credential(Arena *arena, Slice value, Credential credential, const char **path,
                            ReadOptions *read, Error *error) {
    const char *sign = http_is_url(value.bytes) ? strchr(value.bytes, '=') : NULL;
    if (!sign)
        return option_text(arena, value, path, error);
    credential.server = arena_copy(arena, (Slice){value.bytes, (size_t)(sign - value.bytes)});
    if (!url_same_server(credential.server, credential.server))
        return error_set(error, "what stands before the = is not a URL");
    return option_text(arena, slice_of(sign + 1), &credential.value, error) &&
           (ARRAY_PUSH(arena, read->server_credentials, credential) || error_no_memory(error));
}

#define CREDENTIAL_PARSER(name, kind, member)                                                      \
    static bool name(Arena *arena, Slice value, void *read, Error *error) {                        \
        return take_credential(arena, value, (Credential){kind, NULL, NULL},                       \
                               &((ReadOptions *)read)->member, read, error);                       \
    }

CREDENTIAL_PARSER(option_token, CREDENTIAL_TOKEN, token_path)
CREDENTIAL_PARSER(option_login, CREDENTIAL_LOGIN, credentials_path)
CREDENTIAL_PARSER(option_certificate, CREDENTIAL_CERTIFICATE, certificate_path)
CREDENTIAL_PARSER(option_key, CREDENTIAL_KEY, key_path)

/* clang-format off */
const OptionGroup source_options = {"Reading the source", (const Option[]){
    {"job", "NAME", FOR_QUESTIONS | FOR_LOOPS | FOR_RECORD | FOR_HISTORY,
     "on a server: the job or topology of this name or id", option_text, AT(read.job), READ_SERVER},
    {"from", "WHEN", FOR_QUESTIONS | FOR_DIFF | FOR_AUTOSCALE,
     "from this time on: 14:30, 2026-03-01T14:30Z, +10min or -2h", option_text, AT(read.from),
     READ_SPARK | READ_RECORDING | READ_PROMETHEUS | READ_TRACE},
    {"to", "WHEN", FOR_QUESTIONS | FOR_DIFF | FOR_AUTOSCALE, "up to this time", option_text,
     AT(read.to), READ_SPARK | READ_RECORDING | READ_PROMETHEUS | READ_TRACE},
    {"step", "N", FOR_EXPLAIN | FOR_PREDICT | FOR_REPORT | FOR_DIFF,
     "a profile: only this step, or these, as in 3-5", option_text, AT(read.steps), READ_TRACE},
    {"label", "NAME=VALUE", FOR_QUESTIONS | FOR_AUTOSCALE,
     "Prometheus: only series with this label; repeatable", option_texts, AT(read.labels),
     READ_PROMETHEUS},
    {"topology", "SOURCE", FOR_QUESTIONS | FOR_AUTOSCALE,
     "Prometheus: the job's URL or saved /jobs/ID; DS2: the topology", option_input,
     AT(read.topology_path), READ_PROMETHEUS | READ_DS2},
    {"source-rates", "FILE", FOR_SHOW | FOR_WHAT_IF | FOR_AUTOSCALE,
     "DS2: the target rate of each source instance", option_input, AT(read.source_rates_path),
     READ_DS2},
    {"operator-rates", "FILE", FOR_SHOW | FOR_WHAT_IF | FOR_AUTOSCALE,
     "DS2: a cap on each operator's true rate", option_input, AT(read.operator_rates_path),
     READ_DS2},
    {"format", "NAME", FOR_JOBS, "read SOURCE as this format, not as its content suggests",
     option_text, AT(read.format), 0},
    {"threads", "N", FOR_JOBS, "use N threads (default: one for each core, at most 8)",
     option_threads, AT(read.threads), 0},
    {0}}};

const OptionGroup url_options = {"URLs", (const Option[]){
    {"token-file", "[URL=]FILE", FOR_URLS, "send the bearer token that is in FILE", option_token,
     AT(read), READ_URL},
    {"credentials-file", "[URL=]FILE", FOR_URLS, "log in with the USER:PASSWORD that is in FILE",
     option_login, AT(read), READ_URL},
    {"ca-file", "FILE", FOR_URLS, "trust these certificates, in PEM", option_input,
     AT(read.ca_path), READ_URL},
    {"cert-file", "[URL=]FILE", FOR_URLS, "show this client certificate, in PEM",
     option_certificate, AT(read), READ_URL},
    {"key-file", "[URL=]FILE", FOR_URLS, "the certificate's key", option_key, AT(read), READ_URL},
    {"timeout", "TIME", FOR_URLS,
     "the longest wait for a server (default: 10s for Flink, 130s for Prometheus)", option_time,
     AT(read.timeout_s), READ_URL},
    {0}}};
/* clang-format on */
