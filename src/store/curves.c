#include "store/curves.h"

/* Unrelated jobs without a name also share the ids of operators that are in the same places. */
static const char *name_or_id(const Window *window) {
    return job_name_is_its_own(window->vocabulary, window->job_name) ? window->job_name
                                                                     : window->job_id;
}

/* What is learned outlives a resubmission, but stays on its cluster. A source that does not tell
 * its cluster is known by the job's id alone. */
static bool find_key(Database *database, Arena *arena, const Window *window, const char **key,
                     Error *error) {
    if (window->cluster_id) {
        *key = arena_printf(arena, "%s @ %s", name_or_id(window), window->cluster_id);
        return true;
    }
    sqlite3_stmt *rows = sql_prepare(database, "SELECT job FROM jobs WHERE job_id = ?",
                                     VALUES(TEXT(window->job_id)), error);
    *key = sql_has_row(rows) ? sql_text(arena, rows, 0) : window->job_id;
    if (sql_has_row(rows))
        *key = window->job_id;
    return sql_finish(database, rows, error);
}

/* With nothing under its own key, the job may be known by its id: from another URL of its cluster,
 * or from a file that has its curves under a bare name. An id with a row of zeros is a fixed one,
 * which jobs elsewhere have too. */
static bool find_key_to_read(Database *database, Arena *arena, const Window *window,
                             const char **key, Error *error) {
    if (!find_key(database, arena, window, key, error))
        return false;
    sqlite3_stmt *row = sql_prepare(
        database,
        "SELECT * FROM (SELECT job FROM jobs WHERE job_id = ?2 AND instr(?2, '00000000') = 0"
        " UNION ALL SELECT ?1 WHERE EXISTS (SELECT 1 FROM curve_points WHERE job = ?1)"
        " AND NOT EXISTS (SELECT 1 FROM jobs WHERE job_id = ?2)"
        " AND EXISTS (SELECT 1 FROM samples WHERE job_id = ?2))"
        " WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE job = ?3)",
        VALUES(TEXT(name_or_id(window)), TEXT(window->job_id), TEXT(*key)), error);
    *key = sql_has_row(row) ? sql_text(arena, row, 0) : *key;
    return sql_finish(database, row, error);
}

static bool write_curve(Database *database, const char *job, const char *id, const Curve *curve,
                        Error *error) {
    const Ceiling *ceiling = &curve->ceiling;
    bool written = sql_run(database, "DELETE FROM curve_points WHERE job = ? AND operator_id = ?",
                           VALUES(TEXT(job), TEXT(id)), error);
    for (const CurvePoint *point = curve->points; written && point < curve->points + curve->count;
         point++)
        written = sql_run(database, "INSERT INTO curve_points VALUES (?, ?, ?, ?, ?)",
                          VALUES(TEXT(job), TEXT(id), NUMBER(point->parallelism),
                                 NUMBER(exp(point->log_rate)), NUMBER(point->seen_s)),
                          error);
    return written &&
           (ceiling->parallelism
                ? sql_run(database, "REPLACE INTO ceilings VALUES (?, ?, ?, ?, ?)",
                          VALUES(TEXT(job), TEXT(id), NUMBER(ceiling->parallelism),
                                 NUMBER(ceiling->from_s), NUMBER(ceiling->until_s)),
                          error)
                : sql_run(database, "DELETE FROM ceilings WHERE job = ? AND operator_id = ?",
                          VALUES(TEXT(job), TEXT(id)), error)) &&
           sql_run(database, "REPLACE INTO limits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   VALUES(TEXT(job), TEXT(id), NUMBER(curve->sustained.per_s),
                          NUMBER(curve->sustained.seen_s), NUMBER(curve->saturated.per_s),
                          NUMBER(curve->saturated.seen_s), NUMBER(ceiling->per_s),
                          NUMBER(ceiling->load_per_s), NUMBER(ceiling->slots),
                          NUMBER(curve->floor.parallelism), NUMBER(curve->floor.per_s),
                          NUMBER(curve->floor.from_s)),
                   error);
}

bool curves_write(Database *database, const Window *window, const Curve *curves, Error *error) {
    Arena scratch = {0};
    const char *key;
    bool written =
        find_key(database, &scratch, window, &key, error) &&
        (!scratch.exhausted || error_no_memory(error)) &&
        sql_run(database, "INSERT OR IGNORE INTO jobs VALUES (?, ?, ?)",
                VALUES(TEXT(window->job_id), TEXT(key), TEXT(window->cluster_id)), error);
    for (size_t v = 0; written && v < window->topology.vertices.count; v++)
        written =
            write_curve(database, key, window->topology.vertices.items[v].id, &curves[v], error);
    arena_free(&scratch);
    return written;
}

static double amount_at(sqlite3_stmt *row, int column) {
    return fmax(sql_number(row, column), 0);
}

static bool read_limits(Database *database, const char *job, const char *id, Curve *curve,
                        Error *error) {
    sqlite3_stmt *row =
        sql_prepare(database, "SELECT * FROM limits WHERE job = ? AND operator_id = ?",
                    VALUES(TEXT(job), TEXT(id)), error);
    Ceiling ceiling = {.per_s = NAN, .load_per_s = NAN, .slots = NAN};
    if (sql_has_row(row)) {
        curve->sustained = (SeenRate){amount_at(row, 2), amount_at(row, 3)};
        curve->saturated = (SeenRate){amount_at(row, 4), amount_at(row, 5)};
        ceiling = (Ceiling){.per_s = sql_number(row, 6),
                            .load_per_s = sql_number(row, 7),
                            .slots = sql_number(row, 8)};
        curve->floor = (Floor){sql_count(row, 9), amount_at(row, 10), amount_at(row, 11)};
    }
    if (!sql_finish(database, row, error))
        return false;
    row = sql_prepare(database, "SELECT * FROM ceilings WHERE job = ? AND operator_id = ?",
                      VALUES(TEXT(job), TEXT(id)), error);
    if (sql_has_row(row))
        curve->ceiling = (Ceiling){sql_count(row, 2), ceiling.per_s,      ceiling.load_per_s,
                                   ceiling.slots,     sql_number(row, 3), sql_number(row, 4)};
    return sql_finish(database, row, error);
}

static bool read_points(Database *database, const char *job, const char *id, double now_s,
                        Curve *curve, Error *error) {
    sqlite3_stmt *rows =
        sql_prepare(database,
                    "SELECT parallelism, true_rate, seen_s FROM curve_points"
                    " WHERE job = ? AND operator_id = ? AND seen_s >= ?"
                    " ORDER BY seen_s",
                    VALUES(TEXT(job), TEXT(id), NUMBER(now_s - CURVE_MEMORY_S)), error);
    while (sql_has_row(rows))
        if (sql_count(rows, 0) && sql_number(rows, 1) > 0 && isfinite(sql_number(rows, 1)))
            curve_learn(curve, sql_count(rows, 0), sql_number(rows, 1), sql_number(rows, 2));
    return sql_finish(database, rows, error);
}

bool curves_read(Database *database, const Window *window, Curve *curves, Error *error) {
    Arena scratch = {0};
    const char *key;
    bool read = find_key_to_read(database, &scratch, window, &key, error) &&
                (!scratch.exhausted || error_no_memory(error));
    for (size_t v = 0; read && v < window->topology.vertices.count; v++) {
        const char *id = window->topology.vertices.items[v].id;
        read = read_points(database, key, id, window->end_s, &curves[v], error) &&
               read_limits(database, key, id, &curves[v], error);
    }
    arena_free(&scratch);
    return read;
}

bool past_write(Database *database, const Window *window, const JobPast *past, Error *error) {
    Arena scratch = {0};
    const char *key;
    double time_s = floor(window->end_s / past->days.slot_s) * past->days.slot_s;
    double per_s = load_log_before(&past->days, past->days.latest -
                                                    (int64_t)MIN(time_s / past->days.slot_s, 1e15));
    bool written =
        find_key(database, &scratch, window, &key, error) &&
        (!scratch.exhausted || error_no_memory(error)) &&
        sql_run(database, "REPLACE INTO loads VALUES (?, ?, ?, ?)",
                VALUES(TEXT(key), NUMBER(time_s), NUMBER(per_s), NUMBER(past->restart_s)), error) &&
        sql_run(database, "DELETE FROM loads WHERE job = ? AND time_s < ?",
                VALUES(TEXT(key), NUMBER(time_s - LOAD_LOG_SLOTS * past->days.slot_s)), error);
    arena_free(&scratch);
    return written;
}

bool past_read(Database *database, const Window *window, JobPast *past, Error *error) {
    Arena scratch = {0};
    const char *key;
    sqlite3_stmt *rows = NULL;
    if (find_key_to_read(database, &scratch, window, &key, error))
        rows = sql_prepare(database,
                           "SELECT time_s, rate, restart_s FROM loads WHERE job = ? AND time_s <= ?"
                           " ORDER BY time_s",
                           VALUES(TEXT(key), NUMBER(window->end_s)), error);
    while (sql_has_row(rows)) {
        load_log_add(&past->days, sql_number(rows, 0), sql_number(rows, 1));
        past->restart_s = isfinite(amount_at(rows, 2)) ? amount_at(rows, 2) : 0;
    }
    bool read = sql_finish(database, rows, error) && (!scratch.exhausted || error_no_memory(error));
    arena_free(&scratch);
    return read;
}
