#include "report/finding.h"

#include "base/units.h"
#include "model/vocabulary.h"

static void write_ui(JsonWriter *json, const Run *run, const Finding *finding) {
    const RunJob *job = &run->jobs.items[finding->stage->job];
    json_open_object(json, "ui");
    json_number(json, "query", job->settings ? (double)job->plan_id : NAN);
    json_number(json, "job", job->id >= 0 ? (double)job->id : NAN);
    json_integer(json, "stage", run->operators.items[finding->stage->op].id);
    json_integer(json, "attempt", finding->stage->attempt);
    json_number(json, "codegen",
                finding->node && finding->node->block ? (double)finding->node->block : NAN);
    json_open_array(json, "executors");
    for (size_t i = 0; i < finding->executors.count; i++)
        json_string(json, NULL, finding->executors.items[i]);
    json_close_array(json);
    json_close_object(json);
}

void remedy_write_json(JsonWriter *json, const Remedy *remedy) {
    static const char *const origins[] = {
        [SET_BY_DEFAULT] = "default", [SET_AT_START] = "start", [SET_IN_SESSION] = "session"};
    json_open_array(json, "settings");
    for (size_t i = 0; i < remedy->settings.count; i++) {
        const SettingAdvice *advice = &remedy->settings.items[i];
        json_open_object(json, NULL);
        json_string(json, "key", advice->present->key);
        json_string(json, "value", advice->present->text);
        json_string(json, "origin", origins[advice->present->origin]);
        json_string(json, "proposed", advice->proposed);
        if (advice->reason)
            json_string(json, "reason", advice->reason);
        json_close_object(json);
    }
    json_close_array(json);
    json_string(json, "conf", remedy->conf);
}

static void write_details_json(JsonWriter *json, const Run *run, const Finding *finding) {
    if (finding->node) {
        json_open_object(json, "node");
        json_string(json, "name", finding->node->name);
        json_string(json, "text", finding->node->text);
        json_close_object(json);
    } else {
        json_string(json, "node", NULL);
    }
    if (finding->stage)
        write_ui(json, run, finding);
    else
        json_string(json, "ui", NULL);
    remedy_write_json(json, &finding->remedy);
}

static void write_texts(JsonWriter *json, const Finding *finding) {
    json_string(json, "kind", finding_kind_name(finding->kind));
    json_string(json, "subject", finding->subject);
    json_string(json, "message", finding->evidence);
    json_string(json, "advice", finding->remedy.advice);
}

void finding_write_brief_json(JsonWriter *json, const char *key, const Finding *finding) {
    json_open_object(json, key);
    write_texts(json, finding);
    json_string(json, "conf", finding->remedy.conf);
    json_number(json, "gain_s", gain_seconds(finding->gain));
    json_close_object(json);
}

void findings_write_json(JsonWriter *json, const Findings *findings, const Run *run) {
    json_open_array(json, "findings");
    for (size_t i = 0; i < findings->count; i++) {
        json_open_object(json, NULL);
        write_texts(json, &findings->items[i]);
        json_number(json, "gain_s", gain_seconds(findings->items[i].gain));
        if (run)
            write_details_json(json, run, &findings->items[i]);
        else if (findings->items[i].remedy.conf)
            json_string(json, "conf", findings->items[i].remedy.conf);
        json_close_object(json);
    }
    json_close_array(json);
}

static const char *present_text(Arena *arena, const Setting *setting) {
    static const char *const origins[] = {[SET_BY_DEFAULT] = " (default)",
                                          [SET_AT_START] = "",
                                          [SET_IN_SESSION] = " (set in the session)"};
    if (!setting->text)
        return arena_printf(arena, "%s %s", setting->key,
                            setting->origin == SET_BY_DEFAULT ? "unset" : "unknown");
    return arena_printf(arena, "%s=%s%s", setting->key, setting->text, origins[setting->origin]);
}

static void write_details_text(Page *page, const char *indent, const Run *run,
                               const Finding *finding) {
    Arena *scratch = &page->scratch;
    const char *present = "";
    bool is_overridden = false;
    for (size_t i = 0; i < finding->remedy.settings.count; i++) {
        const SettingAdvice *advice = &finding->remedy.settings.items[i];
        present = arena_printf(scratch, "%s%s%s", present, i ? ", " : "",
                               present_text(scratch, advice->present));
        is_overridden |= advice->proposed && advice->present->origin == SET_IN_SESSION;
    }
    if (finding->remedy.conf)
        page_line(page, TONE_STRONG, "%s%s", indent, finding->remedy.conf);
    if (is_overridden)
        page_item(page, TONE_PLAIN, indent, "What the session sets overrides %s: change it there.",
                  run->setting_flag);
    if (*present)
        page_item(page, TONE_FAINT, indent, "Now: %s", present);
    if (finding->node || finding->executors.count)
        page_item(page, TONE_FAINT, indent, "%s", run->vocabulary->locate(scratch, run, finding));
}

static const char *gain_text(Arena *arena, Gain gain, double duration_s) {
    if (gain.unit != GAIN_SECONDS)
        return "";
    return arena_printf(arena, " That would save about %s (%s).", seconds_text(gain.amount).text,
                        percent_text(gain.amount / duration_s).text);
}

void conf_write_text(Page *page, const char *indent, const char *conf) {
    for (Slice rest = slice_of(conf ? conf : ""); rest.length;) {
        Slice line = slice_take_until(&rest, "\n");
        page_line(page, TONE_PLAIN, "%s%.*s", indent, (int)line.length, line.bytes);
    }
}

void findings_write_text(Page *page, const Findings *findings, const Run *run, double duration_s) {
    for (size_t i = 0; i < findings->count; i++) {
        const Finding *finding = &findings->items[i];
        const char *label = arena_printf(&page->scratch, "%zu. ", i + 1);
        page_blank_line(page);
        page_item(page, TONE_PLAIN, label, "[%s] %s", finding_kind_name(finding->kind),
                  finding->evidence);
        const char *indent = arena_printf(&page->scratch, "%*s", (int)strlen(label), "");
        page_item(page, TONE_PLAIN, indent, "Try: %s%s", finding->remedy.advice,
                  gain_text(&page->scratch, finding->gain, duration_s));
        if (run)
            write_details_text(page, indent, run, finding);
        else
            conf_write_text(page, indent, finding->remedy.conf);
    }
}
