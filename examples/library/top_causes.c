/* Prints what made a run slow, and what fixing each cause would save. */
#include <weir/weir.h>

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: top_causes SOURCE\n", stderr);
        return WEIR_USAGE;
    }
    weir_error error;
    weir_job *job = weir_job_open(argv[1], NULL, &error);
    weir_explanation *why = job ? weir_explain(job, NULL, &error) : NULL;
    if (!why) {
        fprintf(stderr, "%s\n", error.message);
        weir_job_free(job);
        return (int)error.status;
    }
    const char *kind;
    double gain_s;
    for (size_t i = 0; weir_explanation_finding(why, i, &kind, &gain_s); i++)
        printf("%s: %.1f s of %.1f s\n", kind, gain_s, weir_explanation_duration_s(why));
    weir_explanation_free(why);
    weir_job_free(job);
    return WEIR_OK;
}
