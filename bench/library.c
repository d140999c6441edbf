/* Usage: bench_library explain|predict|size SOURCE [OPTION VALUE]...
 * Prints the seconds from weir_job_open to the end of the answer's text, in a running program. */
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <weir/weir.h>

#define ANSWER(ask, kind)                                                                          \
    do {                                                                                           \
        weir_##kind *answer = ask(job, options, &error);                                           \
        answered = answer && weir_##kind##_write(answer, WEIR_TEXT, nowhere, &error);              \
        weir_##kind##_free(answer);                                                                \
    } while (0)

int main(int argc, char **argv) {
    FILE *nowhere = argc >= 3 ? fopen("/dev/null", "w") : NULL;
    if (!nowhere)
        return 2;
    weir_error error;
    weir_options *options = weir_options_new();
    bool answered = true;
    for (int i = 3; answered && i + 1 < argc; i += 2)
        answered = weir_options_set(options, argv[i], argv[i + 1], &error);
    int64_t start_ns = clock_now_ns();
    weir_job *job = answered ? weir_job_open(argv[2], options, &error) : NULL;
    if (!job)
        answered = false;
    else if (strcmp(argv[1], "explain") == 0)
        ANSWER(weir_explain, explanation);
    else if (strcmp(argv[1], "predict") == 0)
        ANSWER(weir_predict, prediction);
    else
        ANSWER(weir_size, sizing);
    weir_job_free(job);
    if (answered)
        printf("%f\n", seconds_of(clock_now_ns() - start_ns));
    else
        fprintf(stderr, "%s\n", error.message);
    weir_options_free(options);
    fclose(nowhere);
    return !answered;
}
