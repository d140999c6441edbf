#include "app/safeguards.h"

#include "app/option_values.h"
#include "engines/read.h"
#include "io/output_file.h"
#include "store/history.h"

#include <stdlib.h>

bool safeguard_output(const char *path, const char *const *sources, size_t count,
                      const Options *options, Error *error) {
    Arena scratch = {0};
    Texts read = {0};
    read_options_list_inputs(&scratch, &options->read, &read);
    for (size_t i = 0; i < options->given.count; i++) {
        const GivenOption *given = &options->given.items[i];
        if (given->row->parse == option_input || given->row->parse == option_inputs)
            ARRAY_PUSH(&scratch, read, given->value);
    }
    ARRAY_PUSH(&scratch, read, history_default_path(&scratch, false, &(Error){0}));
    ARRAY_PUSH(&scratch, read, getenv("SSL_CERT_FILE"));
    bool is_safe = (!scratch.exhausted || error_no_memory(error)) &&
                   output_file_check_inputs(path, sources, count, error) &&
                   output_file_check_inputs(path, read.items, read.count, error);
    arena_free(&scratch);
    return is_safe;
}

/* `first` is the first URL of all, or NULL until there is one. */
static bool have_one_server(const char *const *locations, size_t count, const char **first) {
    for (size_t i = 0; i < count; i++) {
        if (!locations[i] || !http_is_url(locations[i]))
            continue;
        if (*first && !url_same_server(*first, locations[i]))
            return false;
        *first = *first ? *first : locations[i];
    }
    return true;
}

bool safeguard_credentials(const char *const *sources, size_t count, const Options *options,
                           Error *error) {
    const ReadOptions *read = &options->read;
    const char *flag = read->token_path         ? "token-file"
                       : read->credentials_path ? "credentials-file"
                       : read->certificate_path ? "cert-file"
                                                : NULL;
    const ClusterOptions *cluster = &options->cluster;
    const char *hosts[] = {cluster->path, cluster->recorded_path};
    const char *first = NULL;
    if (!flag || (have_one_server(hosts, COUNT_OF(hosts), &first) &&
                  have_one_server(sources, count, &first) &&
                  have_one_server(cluster->sources.items, cluster->sources.count, &first) &&
                  have_one_server(cluster->additions.items, cluster->additions.count, &first)))
        return true;
    Arena scratch = {0};
    error_usage(error, "--%s: say which server it is for, as in --%s %s=FILE", flag, flag,
                url_server(&scratch, first));
    arena_free(&scratch);
    return false;
}
