#include "io/json_writer.h"

#include "base/utf8.h"
#include "io/json.h"

#include <math.h>

static bool is_plain(char byte) {
    return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

void json_quote(FILE *file, const char *text) {
    putc('"', file);
    Slice rest = slice_of(text);
    const char *unwritten = text;
    while (rest.length) {
        if (is_plain(rest.bytes[0])) {
            rest = (Slice){rest.bytes + 1, rest.length - 1};
            continue;
        }
        const char *at = rest.bytes;
        uint32_t character = utf8_next(&rest);
        bool is_quoting = character == '"' || character == '\\';
        if (!is_quoting && !utf8_is_control(character) && character != UTF8_REPLACEMENT)
            continue;
        fwrite(unwritten, 1, (size_t)(at - unwritten), file);
        fprintf(file, is_quoting ? "\\%c" : "\\u%04x", character);
        unwritten = rest.bytes;
    }
    fputs(unwritten, file);
    putc('"', file);
}

static void begin_value(JsonWriter *json, const char *key) {
    if (json->needs_comma)
        putc(',', json->file);
    json->needs_comma = true;
    if (key) {
        json_quote(json->file, key);
        putc(':', json->file);
    }
}

static void open_container(JsonWriter *json, const char *key, char bracket) {
    begin_value(json, key);
    putc(bracket, json->file);
    json->needs_comma = false;
}

void json_open_object(JsonWriter *json, const char *key) {
    open_container(json, key, '{');
}

void json_close_object(JsonWriter *json) {
    putc('}', json->file);
    json->needs_comma = true;
}

void json_open_array(JsonWriter *json, const char *key) {
    open_container(json, key, '[');
}

void json_close_array(JsonWriter *json) {
    putc(']', json->file);
    json->needs_comma = true;
}

void json_string(JsonWriter *json, const char *key, const char *text) {
    begin_value(json, key);
    if (text)
        json_quote(json->file, text);
    else
        fputs("null", json->file);
}

void json_number(JsonWriter *json, const char *key, double value) {
    char text[JSON_NUMBER_BYTES] = "null";
    if (isfinite(value))
        json_spell_number(value, text);
    begin_value(json, key);
    fputs(text, json->file);
}

/* Backwards from `end`. A page has millions of these, and fprintf takes several times as long. */
static char *spell_integer(int64_t value, char *end) {
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--end = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--end = '-';
    return end;
}

void json_integer(JsonWriter *json, const char *key, int64_t value) {
    char text[JSON_NUMBER_BYTES] = "";
    begin_value(json, key);
    fputs(spell_integer(value, text + sizeof text - 1), json->file);
}

void json_integers(JsonWriter *json, const int64_t *values, size_t count) {
    enum {
        AT_ONCE = 8
    };
    for (size_t first = 0; first < count; first += AT_ONCE) {
        char text[AT_ONCE * JSON_NUMBER_BYTES], *end = text + sizeof text, *start = end;
        for (size_t i = MIN(count, first + AT_ONCE); i-- > first;) {
            start = spell_integer(values[i], start);
            *--start = ',';
        }
        start += !json->needs_comma;
        json->needs_comma = true;
        fwrite(start, 1, (size_t)(end - start), json->file);
    }
}

void json_boolean(JsonWriter *json, const char *key, bool value) {
    begin_value(json, key);
    fputs(value ? "true" : "false", json->file);
}

void json_members(JsonWriter *json, const char *members) {
    begin_value(json, NULL);
    fputs(members, json->file);
}

void json_object(JsonWriter *json, JsonMembersWriter *write, const void *content) {
    json_open_object(json, NULL);
    write(json, content);
    json_close_object(json);
}
