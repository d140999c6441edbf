#include "store/history.h"

#include "base/secrets.h"
#include "store/curves.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    APPLICATION_ID = 0x77656972, /* "weir" */
    VERSION = 1
};

struct History {
    Arena arena;
    Database database;
    double most_bytes;
    int claims;       /* the file whose bytes stand for jobs, or -1 */
    bool is_writable; /* it is open for that */
};

static const char *const schema[] = {
    "CREATE TABLE entries (id INTEGER PRIMARY KEY, time_s REAL, job_id TEXT, job TEXT, action TEXT,"
    " reason TEXT, target_rate REAL)",
    "CREATE TABLE entry_operators (entry INTEGER REFERENCES entries ON DELETE CASCADE,"
    " place INTEGER, id TEXT, name TEXT, parallelism INTEGER, recommended INTEGER, load REAL,"
    " true_rate REAL, utilization REAL, reason TEXT, PRIMARY KEY (entry, place)) WITHOUT ROWID",
    "CREATE TABLE samples (id INTEGER PRIMARY KEY, time_s REAL, job_id TEXT, job TEXT,"
    " operator TEXT, parallelism INTEGER, span_s REAL, in_rate REAL, out_rate REAL, true_rate REAL,"
    " busy REAL, blocked REAL, backlog REAL)",
    "CREATE TABLE curve_points (job TEXT, operator_id TEXT, parallelism INTEGER, true_rate REAL,"
    " seen_s REAL, PRIMARY KEY (job, operator_id, parallelism)) WITHOUT ROWID",
    "CREATE TABLE ceilings (job TEXT, operator_id TEXT, parallelism INTEGER, from_s REAL,"
    " until_s REAL, PRIMARY KEY (job, operator_id)) WITHOUT ROWID",
};

/* A file may lack these. A reader then gets empty ones, which are not in the file. */
static const char *const optional_tables[] = {
    "jobs (job_id TEXT, job TEXT, cluster TEXT, PRIMARY KEY (job_id, job))",
    "limits (job TEXT, operator_id TEXT, sustained_rate REAL, sustained_s REAL, saturated_rate "
    "REAL,"
    " saturated_s REAL, ceiling_rate REAL, ceiling_load REAL, ceiling_slots REAL, floor INTEGER,"
    " floor_rate REAL, floor_s REAL, PRIMARY KEY (job, operator_id))",
    "loads (job TEXT, time_s REAL, rate REAL, restart_s REAL, PRIMARY KEY (job, time_s))",
};

static bool add_optional_tables(History *history, bool is_for_writing, Error *error) {
    bool added = true;
    for (size_t i = 0; added && i < COUNT_OF(optional_tables); i++) {
        double count = 0;
        added =
            sql_ask(&history->database,
                    "SELECT count(*) FROM sqlite_master WHERE instr(?, name || ' (') = 1",
                    VALUES(TEXT(optional_tables[i])), &count, error) &&
            (count > 0 || sql_run(&history->database,
                                  arena_printf(&history->arena, "CREATE %s TABLE %s WITHOUT ROWID",
                                               is_for_writing ? "" : "TEMP", optional_tables[i]),
                                  NO_VALUES, error));
    }
    return added;
}

static bool create_tables(History *history, Error *error) {
    for (size_t i = 0; i < COUNT_OF(schema); i++)
        if (!sql_run(&history->database, schema[i], NO_VALUES, error))
            return false;
    return sql_run(&history->database,
                   arena_printf(&history->arena, "PRAGMA application_id = %d", APPLICATION_ID),
                   NO_VALUES, error) &&
           sql_run(&history->database,
                   arena_printf(&history->arena, "PRAGMA user_version = %d", VERSION), NO_VALUES,
                   error);
}

static bool check_tables(History *history, bool is_for_writing, Error *error) {
    double application = 0, version = 0, tables = 0;
    if (!sql_ask(&history->database, "PRAGMA application_id", NO_VALUES, &application, error) ||
        !sql_ask(&history->database, "PRAGMA user_version", NO_VALUES, &version, error) ||
        !sql_ask(&history->database, "SELECT count(*) FROM sqlite_master", NO_VALUES, &tables,
                 error))
        return false;
    if (tables == 0 && is_for_writing)
        return create_tables(history, error) && add_optional_tables(history, true, error);
    if (application != APPLICATION_ID)
        return error_set(error, "%s: is not a history of weir's", history->database.path);
    if (version != VERSION)
        return error_set(error, "%s: is a history of version %.0f, but this weir knows version %d",
                         history->database.path, version, VERSION);
    return add_optional_tables(history, is_for_writing, error);
}

/* Another program's database is turned away before any setting is changed. */
static bool open_for_writing(History *history, Error *error) {
    history->is_writable =
        history->is_writable ||
        (sql_open(&history->database, SQL_CREATE, error) && sql_begin(&history->database, error) &&
         sql_end(&history->database, check_tables(history, true, error), error) &&
         sql_run(&history->database, "PRAGMA journal_mode = WAL", NO_VALUES, error) &&
         sql_run(&history->database, "PRAGMA synchronous = NORMAL", NO_VALUES, error) &&
         sql_run(&history->database, "PRAGMA wal_autocheckpoint = 128", NO_VALUES, error) &&
         sql_run(&history->database, "PRAGMA journal_size_limit = 524288", NO_VALUES, error) &&
         sql_run(&history->database, "PRAGMA foreign_keys = ON", NO_VALUES, error));
    return history->is_writable;
}

/* The file may be that of a service, which has left no log if it does not run. */
static bool open_for_reading(History *history, Error *error) {
    Database *database = &history->database;
    return (sql_open(database, SQL_EXISTING, error) && check_tables(history, false, error)) ||
           ((sql_cannot_make_log(database) || database->lacks_room) &&
            sql_open(database, SQL_FROZEN, error) && check_tables(history, false, error));
}

const char *history_default_path(Arena *arena, bool makes_folders, Error *error) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (!(state && *state == '/') && !(home && *home)) {
        error_usage(error, "there is no home folder to keep the history in; give --history FILE");
        return NULL;
    }
    const char *path = state && *state == '/'
                           ? arena_printf(arena, "%s/weir/history.db", state)
                           : arena_printf(arena, "%s/.local/state/weir/history.db", home);
    for (const char *at = path; makes_folders && *at && (at = strchr(at + 1, '/'));)
        mkdir(arena_copy(arena, (Slice){path, (size_t)(at - path)}), S_IRWXU);
    return path;
}

History *history_open(const char *path, double most_bytes, Error *error) {
    History *history = calloc(1, sizeof *history);
    if (!history) {
        error_no_memory(error);
        return NULL;
    }
    history->database.path = arena_copy(&history->arena, slice_of(path));
    history->most_bytes = most_bytes;
    history->claims = -1;
    if (most_bytes > 0 ? open_for_writing(history, error) || history->database.lacks_room
                       : open_for_reading(history, error))
        return history;
    history_close(history);
    return NULL;
}

void history_close(History *history) {
    if (!history)
        return;
    if (history->claims >= 0)
        close(history->claims);
    sql_close(&history->database);
    arena_free(&history->arena);
    free(history);
}

/* The lock is not on the database itself, since closing a descriptor of that would drop SQLite's.
 */
bool history_claim(History *history, const char *job_id, double start_s) {
    if (history->claims < 0)
        history->claims = open(arena_printf(&history->arena, "%s-lock", history->database.path),
                               O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    uint64_t place =
        XXH3_64bits_withSeed(job_id, strlen(job_id), (uint64_t)fmin(fmax(start_s, 0), 1e15));
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)(place >> 2), .l_len = 1};
    return fcntl(history->claims, F_SETLK, &lock) == 0 || (errno != EACCES && errno != EAGAIN);
}

/* Drops the oldest tenth of what is least missed, until the rest fits. Freed pages are used again,
 * so the file stops growing. */
static bool trim(History *history, Error *error) {
    static const char *const cuts[] = {
        "DELETE FROM samples WHERE id <= (SELECT min(id) + (max(id) - min(id)) / 10 FROM samples)",
        ("DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE action IN ('wait', 'hold')"
         " ORDER BY id LIMIT (SELECT count(*) / 10 + 1 FROM entries WHERE action IN ('wait', "
         "'hold')))"),
        "DELETE FROM entries WHERE id <= (SELECT min(id) + (max(id) - min(id)) / 10 FROM entries)",
        "DELETE FROM loads WHERE time_s <= (SELECT min(time_s) + 3600 FROM loads)",
        "DELETE FROM curve_points WHERE seen_s = (SELECT min(seen_s) FROM curve_points)",
        "DELETE FROM limits WHERE sustained_s = (SELECT min(sustained_s) FROM limits)",
        "DELETE FROM jobs WHERE job NOT IN (SELECT job FROM limits)"};
    for (;;) {
        double bytes = 0;
        if (!sql_ask(&history->database,
                     "SELECT (page_count - freelist_count) * page_size"
                     " FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
                     NO_VALUES, &bytes, error))
            return false;
        int dropped = 0;
        for (size_t i = 0; bytes > history->most_bytes && i < COUNT_OF(cuts) && (i < 2 || !dropped);
             i++) {
            if (!sql_run(&history->database, cuts[i], NO_VALUES, error))
                return false;
            dropped += sql_rows_changed(&history->database);
        }
        if (!dropped)
            return true;
    }
}

bool history_add_entry(History *history, const Entry *entry, Error *error) {
    if (!open_for_writing(history, error) || !sql_begin(&history->database, error))
        return false;
    bool added =
        sql_run(&history->database, "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                VALUES(NUMBER(entry->time_s), TEXT(entry->job_id), TEXT(entry->job_name),
                       TEXT(entry->action), TEXT(entry->reason), NUMBER(entry->target_per_s)),
                error);
    int64_t id = sql_last_row_id(&history->database);
    for (size_t i = 0; added && i < entry->operators.count; i++) {
        const EntryOperator *op = &entry->operators.items[i];
        added = sql_run(&history->database,
                        "INSERT INTO entry_operators VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                        VALUES(NUMBER(id), NUMBER(i), TEXT(op->id), TEXT(op->name),
                               NUMBER(op->from), NUMBER(op->to), NUMBER(op->load_per_s),
                               NUMBER(op->true_rate), NUMBER(op->utilization), TEXT(op->reason)),
                        error);
    }
    return sql_end(&history->database, added && trim(history, error), error);
}

bool history_add_window(History *history, const Window *window, const Curve *curves,
                        const JobPast *past, Error *error) {
    if (!open_for_writing(history, error) || !sql_begin(&history->database, error))
        return false;
    bool added = true;
    for (size_t v = 0; added && v < window->topology.vertices.count; v++) {
        const Vertex *vertex = &window->topology.vertices.items[v];
        const Rates *rates = &window->rates[v];
        added = sql_run(&history->database,
                        "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                        VALUES(NUMBER(window->end_s), TEXT(window->job_id), TEXT(window->job_name),
                               TEXT(vertex->name), NUMBER(vertex->parallelism),
                               NUMBER(window->span_s), NUMBER(rates->in_per_s),
                               NUMBER(rates->out_per_s), NUMBER(rates->true_rate),
                               NUMBER(rates->busy), NUMBER(rates->blocked), NUMBER(rates->backlog)),
                        error);
    }
    added = added && curves_write(&history->database, window, curves, error) &&
            (!past || past_write(&history->database, window, past, error));
    return sql_end(&history->database, added && trim(history, error), error);
}

bool history_set_curves(History *history, const Window *window, const Curve *curves, Error *error) {
    Database *database = &history->database;
    return open_for_writing(history, error) && sql_begin(database, error) &&
           sql_end(database, curves_write(database, window, curves, error), error);
}

static bool open_somehow(History *history, Error *error) {
    return history->most_bytes == 0 || open_for_writing(history, error) ||
           open_for_reading(history, &(Error){0});
}

bool history_read_curves(History *history, const Window *window, Curve *curves, Error *error) {
    return open_somehow(history, error) && curves_read(&history->database, window, curves, error);
}

bool history_read_past(History *history, const Window *window, JobPast *past, Error *error) {
    return open_somehow(history, error) && past_read(&history->database, window, past, error);
}

/* The file is a source like any other. */
static const char *masked_text(Arena *arena, sqlite3_stmt *row, int column) {
    return secrets_masked_if_any(arena, sql_text(arena, row, column));
}

static bool read_operators(History *history, double id, Arena *arena, Entry *entry, Error *error) {
    sqlite3_stmt *rows = sql_prepare(&history->database,
                                     "SELECT id, name, parallelism, recommended, load, true_rate,"
                                     " utilization, reason FROM entry_operators WHERE entry = ?"
                                     " ORDER BY place",
                                     VALUES(NUMBER(id)), error);
    while (sql_has_row(rows))
        ARRAY_PUSH(arena, entry->operators,
                   (EntryOperator){sql_text(arena, rows, 0), masked_text(arena, rows, 1),
                                   sql_count(rows, 2), sql_count(rows, 3), sql_number(rows, 4),
                                   sql_number(rows, 5), sql_number(rows, 6),
                                   masked_text(arena, rows, 7)});
    return sql_finish(&history->database, rows, error);
}

/* Columns 0 to 3 of both tables are the id, the time, and the job's id and name. The cluster comes
 * last, if only one has had a job of that id. */
static sqlite3_stmt *select_latest(History *history, const char *table, const char *job,
                                   uint32_t limit, Arena *arena, Error *error) {
    return sql_prepare(
        &history->database,
        arena_printf(
            arena,
            "SELECT *, (SELECT iif(count(DISTINCT cluster) = 1, max(cluster), NULL) FROM jobs"
            " WHERE jobs.job_id = latest.job_id) FROM (SELECT * FROM %s WHERE ?1 IS NULL"
            " OR ?1 IN (job, job_id) ORDER BY id DESC LIMIT ?2) AS latest ORDER BY id",
            table),
        VALUES(TEXT(job), NUMBER(limit)), error);
}

bool history_read_entries(History *history, const char *job, uint32_t limit, Arena *arena,
                          HistoryPage *page, Error *error) {
    sqlite3_stmt *rows = select_latest(history, "entries", job, limit, arena, error);
    bool read = true;
    while (read && sql_has_row(rows)) {
        Entry entry = {.time_s = sql_number(rows, 1),
                       .job_id = sql_text(arena, rows, 2),
                       .job_name = masked_text(arena, rows, 3),
                       .action = sql_text(arena, rows, 4),
                       .reason = masked_text(arena, rows, 5),
                       .target_per_s = sql_number(rows, 6),
                       .cluster_id = sql_text(arena, rows, 7)};
        read = read_operators(history, sql_number(rows, 0), arena, &entry, error);
        ARRAY_PUSH(arena, page->entries, entry);
    }
    return sql_finish(&history->database, rows, error) && read;
}

bool history_read_samples(History *history, const char *job, uint32_t limit, Arena *arena,
                          HistoryPage *page, Error *error) {
    sqlite3_stmt *rows = select_latest(history, "samples", job, limit, arena, error);
    while (sql_has_row(rows))
        ARRAY_PUSH(arena, page->samples,
                   (HistorySample){sql_number(rows, 1), masked_text(arena, rows, 3),
                                   masked_text(arena, rows, 4), sql_count(rows, 5),
                                   sql_number(rows, 6), sql_number(rows, 7), sql_number(rows, 8),
                                   sql_number(rows, 9), sql_number(rows, 10), sql_number(rows, 11),
                                   sql_number(rows, 12), sql_text(arena, rows, 13)});
    return sql_finish(&history->database, rows, error);
}
