/* Values as Spark's JavaUtils reads them: its "k", "m" and "g" are powers of 1024. */
#include "engines/spark/settings.h"

#include "base/units.h"

#include <ctype.h>
#include <math.h>

enum {
    LONGEST_VALUE = 24
};

typedef struct {
    SettingUnit unit;
    double bare; /* what a number without a suffix is worth */
} Syntax;

#define NUMBER UNIT_NUMBER, 1
#define SWITCH UNIT_SWITCH, 1
#define BYTES UNIT_BYTES, 1
#define MEBIBYTES UNIT_BYTES, 0x1p20
#define SECONDS UNIT_SECONDS, 1
#define MILLISECONDS UNIT_SECONDS, 1e-3
#define ROW(id, key, syntax, otherwise) [id] = {key, {syntax}, otherwise},

static const struct {
    const char *key;
    Syntax syntax;
    const char *otherwise;
} rows[SETTING_COUNT] = {SPARK_APPLICATION_SETTINGS(ROW) SPARK_QUERY_SETTINGS(ROW)};

static const NamedUnit plain_units[] = {{1, {""}}, {.factor = 0}};
static const NamedUnit byte_units[] = {
    {1, {"", "b"}},        {0x1p10, {"k", "kb"}}, {0x1p20, {"m", "mb"}}, {0x1p30, {"g", "gb"}},
    {0x1p40, {"t", "tb"}}, {0x1p50, {"p", "pb"}}, {.factor = 0}};
static const NamedUnit time_units[] = {{1, {"", "s"}},     {1e-6, {"us"}}, {1e-3, {"ms"}},
                                       {60, {"m", "min"}}, {3600, {"h"}},  {86400, {"d"}},
                                       {.factor = 0}};

static double parse(Slice written, Syntax syntax) {
    ShortText lower = lowercase_text(written);
    Slice text = slice_of(lower.text);
    if (syntax.unit == UNIT_SWITCH)
        return slice_is(text, "true") ? 1 : slice_is(text, "false") ? 0 : NAN;
    if (!text.length || text.length > LONGEST_VALUE || strpbrk(lower.text, " _+e"))
        return NAN;
    double factor = isalpha((unsigned char)lower.text[text.length - 1]) ? 1 : syntax.bare;
    factor *= slice_take(&text, "-") ? -1 : 1;
    return factor * units_value(text, syntax.unit == UNIT_BYTES     ? byte_units
                                      : syntax.unit == UNIT_SECONDS ? time_units
                                                                    : plain_units);
}

void spark_default_settings(Settings *settings) {
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        const char *text = rows[id].otherwise;
        settings->of[id] = (Setting){.key = rows[id].key,
                                     .text = text,
                                     .value = text ? parse(slice_of(text), rows[id].syntax) : NAN,
                                     .unit = rows[id].syntax.unit};
    }
}

void spark_settings_of_release(int release, Settings *settings) {
    static const struct {
        SettingId id;
        int arrival;
        int default_on; /* or 0 */
        int suffixes;   /* before that it refuses "10m" */
    } histories[] = {
        {SETTING_EXECUTOR_OVERHEAD, .arrival = 203},
        {SETTING_ADAPTIVE, .arrival = 300, .default_on = 302},
        {SETTING_MERGE_PARTITIONS, .arrival = 300},
        {SETTING_LOGS_PEAKS, .arrival = 300},
        {SETTING_PEAK_INTERVAL, .arrival = 300},
        {SETTING_PROCESS_PEAKS, .arrival = 300},
        {SETTING_SPLIT_SKEW, .arrival = 300},
        {SETTING_PARTITION_TARGET_BYTES, .arrival = 300},
        {SETTING_SHUFFLE_TRACKING, .arrival = 300, .default_on = 304},
        {SETTING_DECOMMISSION, .arrival = 301},
        {SETTING_HAND_OVER, .arrival = 301},
        {SETTING_HAND_OVER_SHUFFLES, .arrival = 301, .default_on = 304},
        {SETTING_PARTITION_MIN_BYTES, .arrival = 302},
        {SETTING_ADAPTIVE_BROADCAST_BYTES, .arrival = 302},
        {SETTING_FORCE_SPLIT_SKEW, .arrival = 303},
        {SETTING_PYTHON_BATCHES, .arrival = 305, .default_on = 402},
        {SETTING_BROADCAST_BYTES, .suffixes = 300},
        {SETTING_SPLIT_BYTES, .suffixes = 300},
        {SETTING_FILE_OPEN_BYTES, .suffixes = 303},
    };
    for (size_t i = 0; i < COUNT_OF(histories); i++) {
        Setting *setting = &settings->of[histories[i].id];
        setting->is_lacking = release < histories[i].arrival;
        if (release < histories[i].suffixes)
            setting->unit = UNIT_NUMBER;
        if (histories[i].default_on && release >= histories[i].default_on &&
            setting->origin == SET_BY_DEFAULT) {
            setting->text = "true";
            setting->value = 1;
        }
    }
}

bool spark_take_settings(Arena *arena, const Slice *texts, SettingOrigin origin,
                         Settings *settings) {
    bool has_changed = false;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        Setting *setting = &settings->of[id];
        Slice text = slice_trim(texts[id]);
        if (!text.length)
            continue;
        double value = parse(text, rows[id].syntax);
        /* A query repeats the settings that its application started with. */
        if (setting_has_value(setting, value) && origin == SET_IN_SESSION &&
            setting->origin != SET_BY_DEFAULT)
            continue;
        setting->text = isnan(value) ? NULL : arena_copy(arena, text);
        setting->value = value;
        setting->origin = origin;
        has_changed = true;
    }
    return has_changed;
}
