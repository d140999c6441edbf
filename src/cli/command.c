#include "cli/command.h"

#include <string.h>

enum {
    EXIT_TARGET_MISSED = 3,
    HELP_COLUMN = 28
};

static int print_help(const Command *command) {
    printf("Usage: weir %s %s [FLAGS]\n\n%s.\n", command->name, command->operands,
           command->summary);
    if (strstr(command->operands, "SOURCE"))
        puts("SOURCE is a file, a folder, a URL (also s3://, gs://, hdfs://, dbfs:/), or - for "
             "standard input.");
    weir_flag flag;
    const char *group = NULL;
    for (size_t i = 0; weir_flag_at(command->name, i, &flag); i++) {
        if (flag.group != group)
            printf("\n%s:\n", group = flag.group);
        int width = printf("  %s--%s %s", strcmp(flag.name, "output") == 0 ? "-o, " : "", flag.name,
                           flag.value ? flag.value : "");
        printf("%*s%s\n", width < HELP_COLUMN - 2 ? HELP_COLUMN - width : 2, "", flag.help);
    }
    printf("\nExamples:\n%s", command->examples);
    return WEIR_OK;
}

static bool apply_flag(Invocation *invocation, const char *name, const char *value,
                       weir_error *error) {
    static const char *const outputs[] = {
        [WEIR_JSON] = "json", [WEIR_DOT] = "dot", [WEIR_FLOW] = "flow", [WEIR_CSV] = "csv"};
    for (weir_output output = WEIR_JSON; output <= WEIR_CSV; output++) {
        if (strcmp(name, outputs[output]) != 0)
            continue;
        if (invocation->output >= WEIR_JSON && invocation->output != output)
            return wrong_usage(error, "--%s and --%s exclude each other",
                               outputs[invocation->output], name);
        invocation->output = output;
        return true;
    }
    invocation->follows |= strcmp(name, "follow") == 0;
    invocation->has_cluster |= strcmp(name, "cluster") == 0;
    invocation->has_price |= strcmp(name, "price") == 0;
    if (strcmp(name, "output") != 0)
        return weir_options_set(invocation->options, name, value, error);
    invocation->output_path = value;
    return true;
}

/* Takes the flag at argv[*at], and its value. */
static bool take_flag(const Command *command, char **argv, int *at, Invocation *invocation,
                      weir_error *error) {
    const char *word = strcmp(argv[*at], "-o") == 0 ? "--output" : argv[*at];
    word += word[1] == '-' ? 2 : 0;
    size_t length = strcspn(word, "=");
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)length, word);
    weir_flag flag;
    if (!weir_flag_find(command->name, name, &flag, error))
        return false;
    const char *value = word[length] ? word + length + 1 : NULL;
    if (value && !flag.value)
        return wrong_usage(error, "--%s takes no value", name);
    if (!value && flag.value && !(value = argv[++*at]))
        return wrong_usage(error, "--%s needs a value: --%s %s", name, name, flag.value);
    return apply_flag(invocation, name, value, error);
}

static bool parse(const Command *command, int argc, char **argv, Invocation *invocation,
                  weir_error *error) {
    bool flags_ended = false;
    for (int at = 0; at < argc; at++) {
        if (flags_ended || argv[at][0] != '-' || !argv[at][1])
            invocation->sources[invocation->source_count++] = argv[at];
        else if (strcmp(argv[at], "--") == 0)
            flags_ended = true;
        else if (!take_flag(command, argv, &at, invocation, error))
            return false;
    }
    bool takes_one = !strpbrk(command->operands, " .[");
    /* All that runs on a cluster is asked about together. Queries to collect run in turn. */
    while (invocation->has_cluster && command != &model_collect_command &&
           invocation->source_count > 1) {
        if (!weir_options_set(invocation->options, "with", invocation->sources[1], error))
            return false;
        invocation->sources[1] = invocation->sources[0];
        invocation->sources++;
        invocation->source_count--;
    }
    if (takes_one && invocation->source_count != 1)
        return wrong_usage(error, "%s takes one %s, but got %zu; see weir %s --help", command->name,
                           command->operands, invocation->source_count, command->name);
    return weir_check(invocation->sources, invocation->source_count, invocation->output_path,
                      invocation->options, error);
}

int command_run(const Command *command, int argc, char **argv) {
    for (int at = 0; at < argc && strcmp(argv[at], "--") != 0; at++)
        if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0)
            return print_help(command);
    /* The sources are gathered at the front of argv, behind the argument that is being read. */
    Invocation invocation = {.sources = (const char **)argv,
                             .options = weir_options_new(),
                             .output = terminal_text_output()};
    weir_options_on_notice(invocation.options, terminal_notify, NULL);
    weir_error error = OUT_OF_MEMORY;
    bool ran = invocation.options && parse(command, argc, argv, &invocation, &error) &&
               command->run(&invocation, &error);
    weir_options_free(invocation.options);
    return !ran ? terminal_fail(&error) : invocation.misses_target ? EXIT_TARGET_MISSED : WEIR_OK;
}
