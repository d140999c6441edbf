#include "service/serve/report_cache.h"

#include "base/clock.h"
#include "base/digest.h"

#include <stdlib.h>

enum {
    CACHE_BYTES = 128 << 20,
    MOST_QUESTIONS_KEPT = 256,
    MOST_QUESTIONS = 1024 /* so many can come in during one reading */
};

static const int64_t FAILURE_MEMORY_NS = 30 * NS_PER_S;

typedef struct CachedAnswer {
    struct CachedAnswer *next;
    Arena arena; /* of the question's texts */
    Question question;
    uint64_t digest; /* of the question */
    Blob *body;
    Error failure;   /* its status is WEIR_OK if there is none */
    uint64_t stamp;  /* of its sources, when they were read */
    int64_t read_ns; /* 0: never */
    uint64_t turn;   /* when it was last asked for */
    bool is_wanted;
} CachedAnswer;

typedef struct CachedSource {
    const char *source;
    CachedAnswer *own;
    LoadedSource loaded; /* without its body and metrics */
} CachedSource;

static bool is_own(const CachedAnswer *answer) {
    return answer->question.kind == ASK_SOURCE;
}

static bool can_be_read_again(const CachedAnswer *answer) {
    return strcmp(answer->question.subject.panel->cached->source, "-") != 0;
}

static void empty(CachedAnswer *answer) {
    blob_release(answer->body);
    answer->body = NULL;
    answer->failure.status = WEIR_OK;
}

static uint64_t digest_of(const Question *question) {
    uint64_t digest = question->kind;
    const Subject subjects[] = {question->subject, question->before};
    for (size_t i = 0; i < COUNT_OF(subjects) && subjects[i].panel; i++)
        digest = digest_text(digest_number(digest, (double)subjects[i].panel->id),
                             subjects[i].application);
    for (size_t i = 0; i < QUESTION_FLAG_COUNT; i++)
        digest = digest_text(digest, question->flags[i]);
    return digest;
}

static void keep_text(Arena *arena, const char **text) {
    *text = *text ? arena_copy(arena, slice_of(*text)) : NULL;
}

/* NULL if memory runs out. */
static CachedAnswer *add_answer(ReportCache *cache, const Question *question) {
    CachedAnswer *answer = calloc(1, sizeof *answer);
    if (!answer)
        return NULL;
    answer->question = *question;
    answer->digest = digest_of(question);
    keep_text(&answer->arena, &answer->question.subject.application);
    keep_text(&answer->arena, &answer->question.before.application);
    for (size_t i = 0; i < QUESTION_FLAG_COUNT; i++)
        keep_text(&answer->arena, &answer->question.flags[i]);
    if (answer->arena.exhausted) {
        arena_free(&answer->arena);
        free(answer);
        return NULL;
    }
    answer->next = cache->answers;
    cache->question_count += !is_own(answer);
    return cache->answers = answer;
}

static void remove_answer(ReportCache *cache, CachedAnswer **link) {
    CachedAnswer *answer = *link;
    *link = answer->next;
    cache->question_count -= !is_own(answer);
    empty(answer);
    arena_free(&answer->arena);
    free(answer);
}

/* `error` is NULL if the source was read. */
static void store(CachedAnswer *answer, const LoadedSource *loaded, const Error *error) {
    answer->is_wanted = false;
    answer->read_ns = clock_now_ns();
    if (!error && !loaded->body)
        return;
    empty(answer);
    if (error)
        answer->failure = *error;
    else
        answer->body = blob_share(loaded->body);
}

static void store_own(const ReportCache *cache, Panel *panel, LoadedSource *loaded,
                      const Error *error) {
    CachedSource *cached = panel->cached;
    store(cached->own, loaded, error);
    panel_set_state(panel, error ? PANEL_FAILED : PANEL_ENDED, error ? error->message : NULL);
    if (error)
        return;
    panel->updated_s = clock_wall_s();
    panel->period_s = can_be_read_again(cached->own) ? cache->refresh_s : 0;
    if (!loaded->body)
        return;
    panel->kind = loaded->is_folder ? PANEL_FOLDER : PANEL_REPORT;
    panel_set_metrics(panel, MEASURED, loaded->metrics);
    if (loaded->is_folder)
        panel_count(panel, METRIC_LOGS_READ, "", (double)loaded->logs_read);
    loaded_source_free(&cached->loaded);
    cached->loaded =
        (LoadedSource){.arena = loaded->arena, .stamp = loaded->stamp, .rows = loaded->rows};
    *loaded = (LoadedSource){.body = loaded->body};
}

bool report_cache_add(ReportCache *cache, Panel *panel, const char *source, LoadedSource *loaded) {
    CachedSource *cached = calloc(1, sizeof *cached);
    dashboard_lock(cache->dashboard);
    CachedAnswer *own = cached ? add_answer(cache, &(Question){.subject.panel = panel}) : NULL;
    if (own) {
        *cached = (CachedSource){source, .own = own};
        own->is_wanted = true;
        panel->cached = cached;
        panel->kind = PANEL_REPORT;
    } else {
        free(cached);
    }
    if (own && loaded)
        store_own(cache, panel, loaded, NULL);
    dashboard_unlock(cache->dashboard, panel);
    if (loaded)
        loaded_source_free(loaded);
    return own != NULL;
}

static const FolderRow *row_of(Subject subject) {
    const LoadedSource *loaded = &subject.panel->cached->loaded;
    for (size_t i = 0; subject.application && i < loaded->rows.count; i++)
        if (strcmp(loaded->rows.items[i].key, subject.application) == 0)
            return &loaded->rows.items[i];
    return NULL;
}

bool report_cache_has(Subject subject) {
    return subject.application ? row_of(subject) != NULL : subject.panel->kind == PANEL_REPORT;
}

/* Adds to the stamp. NULL if the folder no longer has the row. */
static const char *locate(Subject subject, uint64_t *stamp) {
    const CachedSource *cached = subject.panel->cached;
    const FolderRow *row = row_of(subject);
    *stamp = digest_bytes(*stamp, row && row->stamp ? &row->stamp : &cached->loaded.stamp,
                          sizeof *stamp);
    return row ? row->source : subject.application ? NULL : cached->source;
}

/* Its source is NULL if one of the two is gone. */
static ReadOrder order_for(const CachedAnswer *answer) {
    const Question *question = &answer->question;
    const CachedSource *cached = question->subject.panel->cached;
    if (is_own(answer))
        return (ReadOrder){ASK_SOURCE, cached->source,
                           .stamp = answer->body ? cached->loaded.stamp : 0};
    ReadOrder order = {question->kind, .flags = question->flags};
    order.source = locate(question->subject, &order.stamp);
    if (question->before.panel && !(order.before = locate(question->before, &order.stamp)))
        order.source = NULL;
    return order;
}

/* A folder's table stays, and so does what could not be read again. */
static bool can_make_room(const CachedAnswer *answer, bool lacks_bytes) {
    return !is_own(answer) || (lacks_bytes && answer->body && can_be_read_again(answer) &&
                               answer->question.subject.panel->kind != PANEL_FOLDER);
}

static void make_room(ReportCache *cache, const CachedAnswer *newest) {
    for (;;) {
        size_t bytes = 0;
        for (const CachedAnswer *answer = cache->answers; answer; answer = answer->next)
            bytes += answer->body ? answer->body->length : 0;
        CachedAnswer **stalest = NULL;
        for (CachedAnswer **link = &cache->answers; *link; link = &(*link)->next)
            if (*link != newest && can_make_room(*link, bytes > CACHE_BYTES) &&
                (!stalest || (*link)->turn <= (*stalest)->turn))
                stalest = link;
        if (!stalest || (bytes <= CACHE_BYTES && cache->question_count <= MOST_QUESTIONS_KEPT))
            return;
        if (is_own(*stalest))
            empty(*stalest);
        else
            remove_answer(cache, stalest);
    }
}

static bool is_due_for_refresh(const ReportCache *cache, const CachedAnswer *answer) {
    return is_own(answer) && cache->refresh_s > 0 && can_be_read_again(answer) &&
           seconds_of(clock_now_ns() - answer->read_ns) >= cache->refresh_s;
}

/* What someone waits for comes first, and of that what was asked for last. What only may have
 * changed takes turns. */
static bool comes_before(const CachedAnswer *answer, const CachedAnswer *other) {
    uint64_t turn = answer->body || answer->failure.status ? 0 : answer->turn + 1;
    uint64_t other_turn = other->body || other->failure.status ? 0 : other->turn + 1;
    return turn != other_turn ? turn > other_turn : answer->read_ns <= other->read_ns;
}

static CachedAnswer *next_due(const ReportCache *cache) {
    CachedAnswer *due = NULL;
    for (CachedAnswer *answer = cache->answers; answer; answer = answer->next)
        if ((answer->is_wanted || is_due_for_refresh(cache, answer)) &&
            (!due || comes_before(answer, due)))
            due = answer;
    return due;
}

/* Only this thread frees answers and rows, so those in hand stay while the lock is released. */
bool report_cache_read_next(ReportCache *cache, bool *has_read, Error *error) {
    dashboard_lock(cache->dashboard);
    CachedAnswer *answer = next_due(cache);
    ReadOrder order = answer ? order_for(answer) : (ReadOrder){0};
    dashboard_unlock(cache->dashboard, NULL);
    *has_read = answer != NULL;
    if (!answer)
        return true;
    LoadedSource loaded = {0};
    Panel *panel = is_own(answer) ? answer->question.subject.panel : NULL;
    bool is_read = order.source ? cache->read(cache->context, &order, &loaded, error)
                                : error_set(error, "the application has left the folder");
    dashboard_lock(cache->dashboard);
    answer->stamp = order.stamp;
    if (panel)
        store_own(cache, panel, &loaded, is_read ? NULL : error);
    else
        store(answer, &loaded, is_read ? NULL : error);
    make_room(cache, answer);
    dashboard_unlock(cache->dashboard, panel);
    loaded_source_free(&loaded);
    return is_read || !panel;
}

void report_cache_free(ReportCache *cache) {
    while (cache->answers)
        remove_answer(cache, &cache->answers);
    for (Panel *panel = cache->dashboard->panels; panel; panel = panel->next) {
        if (panel->cached)
            loaded_source_free(&panel->cached->loaded);
        free(panel->cached);
        panel->cached = NULL;
    }
}

const char *report_cache_row_key(const Panel *panel, const char *id, uint64_t index) {
    const LoadedSource *loaded = &panel->cached->loaded;
    for (size_t row = 0; row < loaded->rows.count; row++)
        if (id ? strcmp(loaded->rows.items[row].id, id) == 0 : row == index)
            return loaded->rows.items[row].key;
    return NULL;
}

static CachedAnswer *find_answer(ReportCache *cache, const Question *question, Error *error) {
    uint64_t digest = digest_of(question);
    CachedAnswer *answer = cache->answers;
    while (answer && answer->digest != digest)
        answer = answer->next;
    if (!answer && cache->question_count >= MOST_QUESTIONS)
        error_set(error, "%d questions are waiting already", MOST_QUESTIONS);
    else if (!answer && !(answer = add_answer(cache, question)))
        error_no_memory(error);
    return answer;
}

Blob *report_cache_take(ReportCache *cache, const Question *question, Error *failure) {
    CachedAnswer *answer = find_answer(cache, question, failure);
    if (!answer)
        return NULL;
    bool is_retried = answer->failure.status && can_be_read_again(answer) &&
                      clock_now_ns() - answer->read_ns > FAILURE_MEMORY_NS;
    answer->is_wanted |= is_retried || (!answer->body && !answer->failure.status) ||
                         (!is_own(answer) && order_for(answer).stamp != answer->stamp);
    answer->turn = ++cache->turns;
    *failure = answer->failure;
    return blob_share(answer->body);
}
