// The only file that knows simdjson. Recursion follows the field tables, to at most LIMIT_NESTING.
// Its checks for misuse, which debug builds turn on, abort on deeply nested input.
#define SIMDJSON_DEVELOPMENT_CHECKS 0
#include <simdjson.h>

#include <charconv>
#include <new>
#include <string>

#include "io/json.h"

extern "C" {
#include "base/limits.h"
#include "base/utf8.h"
}

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;
using simdjson::SUCCESS;

static_assert(JSON_PADDING >= simdjson::SIMDJSON_PADDING);

struct JsonParser {
    ondemand::parser parser;
    std::string repaired;
};

namespace {

struct Extraction {
    char *record;
    JsonFault *fault;
    int depth;

    template <typename Target> Target &target(const JsonField &field) const {
        return *reinterpret_cast<Target *>(record + field.offset);
    }
};

error_code read_value(ondemand::value &value, const JsonField &field, const Extraction &into);

// The padding makes it safe to look first at where a short key would end.
bool has_key(const JsonField &field, const char *text) {
    size_t length = field.key_length;
    if (length >= JSON_PADDING)
        return strncmp(field.key, text, length) == 0 && text[length] == '"';
    return text[length] == '"' && text[0] == field.key[0] && memcmp(field.key, text, length) == 0;
}

// Starts at `expected`, since members mostly come in the table's order.
const JsonField *find_field(const JsonField *fields, const JsonField *expected, const char *key) {
    for (const JsonField *field = expected; field->key; field++)
        if (has_key(*field, key))
            return field;
    for (const JsonField *field = fields; field != expected; field++)
        if (has_key(*field, key))
            return field;
    return nullptr;
}

error_code read_members(ondemand::object &object, const JsonField *fields, const Extraction &into) {
    const JsonField *expected = fields;
    for (auto next : object) {
        if (error_code code = next.error())
            return code;
        // By reference: copying it just after it was written stalls the processor.
        ondemand::field &member = next.value_unsafe();
        const JsonField *field = find_field(fields, expected, member.key().raw());
        if (!field)
            continue;
        // Most values are integers; this spares them the call.
        bool is_read = field->kind == JSON_INTEGER && !field->visit &&
                       !member.value().get_int64().get(into.target<int64_t>(*field));
        if (error_code code = is_read ? SUCCESS : read_value(member.value(), *field, into))
            return code;
        expected = field + 1;
    }
    return SUCCESS;
}

error_code read_object(ondemand::value &value, const JsonField *fields, const Extraction &into) {
    ondemand::object object;
    error_code code = value.get_object().get(object);
    if (!code && into.depth >= LIMIT_NESTING)
        code = simdjson::DEPTH_ERROR;
    return code ? code : read_members(object, fields, {into.record, into.fault, into.depth + 1});
}

error_code read_each(ondemand::value &value, const JsonField &field, const Extraction &into) {
    ondemand::array array;
    if (error_code code = value.get_array().get(array))
        return code;
    for (auto next : array) {
        ondemand::value element;
        error_code code = next.get(element);
        if (!code)
            code = field.members ? read_object(element, field.members, into)
                                 : read_value(element, *field.element, into);
        if (code)
            return code;
        field.visit(into.record);
    }
    return SUCCESS;
}

Slice token_of(ondemand::value &value) {
    std::string_view token = value.raw_json_token();
    return slice_trim({token.data(), token.size()});
}

error_code read_string(ondemand::value &value, Slice &target) {
    ondemand::value unread = value;
    std::string_view text;
    error_code code = value.get_string().get(text);
    if (code == simdjson::STRING_ERROR) {
        // Java writes half a surrogate pair when it shortens a string; keep that as written.
        Slice token = token_of(unread);
        target = {token.bytes + 1, token.length - 2};
        return SUCCESS;
    }
    if (!code)
        target = {text.data(), text.size()};
    return code;
}

error_code read_scalar(ondemand::value &value, Slice &target) {
    char first = value.raw_json_token()[0];
    if (first == '"')
        return read_string(value, target);
    if (first != '{' && first != '[' && first != 'n')
        target = token_of(value);
    return SUCCESS;
}

error_code read_pairs(ondemand::value &value, const JsonField &field, const Extraction &into) {
    ondemand::object object;
    if (error_code code = value.get_object().get(object))
        return code;
    for (auto next : object) {
        std::string_view key;
        Slice *pair = &into.target<Slice>(field);
        error_code code = next.unescaped_key().get(key);
        pair[0] = {key.data(), key.size()};
        pair[1] = {"", 0};
        if (code || (code = read_scalar(next.value_unsafe().value(), pair[1])))
            return code;
        field.visit(into.record);
    }
    return SUCCESS;
}

error_code read_kind(ondemand::value &value, const JsonField &field, const Extraction &into) {
    switch (field.kind) {
    case JSON_INTEGER:
        return value.get_int64().get(into.target<int64_t>(field));
    case JSON_BOOLEAN:
        return value.get_bool().get(into.target<bool>(field));
    case JSON_STRING:
        return read_string(value, into.target<Slice>(field));
    case JSON_SCALAR:
        return read_scalar(value, into.target<Slice>(field));
    case JSON_OBJECT:
        return read_object(value, field.members, into);
    case JSON_EACH:
        return read_each(value, field, into);
    case JSON_PAIRS:
        return read_pairs(value, field, into);
    }
    return simdjson::UNEXPECTED_ERROR;
}

error_code read_value(ondemand::value &value, const JsonField &field, const Extraction &into) {
    static const char *const mismatches[] = {
        "is not an integer", "is not true or false",      "is not a string", "is not a plain value",
        "is not an object",  "is not the expected array", "is not an object"};
    error_code code = read_kind(value, field, into);
    if (!code && field.visit && field.kind < JSON_EACH)
        field.visit(into.record);
    bool mismatch = code == simdjson::INCORRECT_TYPE || code == simdjson::NUMBER_ERROR;
    if (!mismatch || into.fault->cause)
        return code;
    if (slice_is(token_of(value), "null"))
        return SUCCESS;
    *into.fault = {mismatches[field.kind], field.key, false};
    return code;
}

error_code read_document(JsonParser &parser, Slice text, const JsonField *fields,
                         const Extraction &into) {
    ondemand::document document;
    ondemand::object object;
    error_code code =
        parser.parser.iterate(text.bytes, text.length, text.length + JSON_PADDING).get(document);
    if (!code)
        code = document.get_object().get(object);
    if (!code)
        code = read_members(object, fields, into);
    if (!code && document.current_location().error() == SUCCESS)
        code = simdjson::TRAILING_CONTENT;
    return code;
}

Slice repair_utf8(std::string &repaired, Slice text) {
    repaired.assign(text.bytes, text.length).append(JSON_PADDING, ' ');
    for (Slice rest = text; utf8_take_valid(&rest), rest.length; rest = slice_after(rest, 1))
        repaired[text.length - rest.length] = '?';
    return {repaired.data(), text.length};
}

const char *cause_of(error_code code) {
    switch (code) {
    case simdjson::MEMALLOC:
        return "does not fit in memory";
    case simdjson::INCORRECT_TYPE:
    case simdjson::EMPTY:
        return "is not a JSON object";
    case simdjson::UNCLOSED_STRING:
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
        return "is JSON that stops short";
    case simdjson::DEPTH_ERROR:
        return "is nested deeper than the limit of 512";
    case simdjson::UNESCAPED_CHARS:
        return "has a control character inside a string";
    case simdjson::TRAILING_CONTENT:
        return "goes on after its closing brace";
    default:
        return "is not valid JSON";
    }
}

} // namespace

JsonParser *json_parser_new(void) {
    return new (std::nothrow) JsonParser;
}

void json_parser_free(JsonParser *parser) {
    delete parser;
}

bool json_extract(JsonParser *parser, Slice text, const JsonField *fields, void *record,
                  JsonFault *fault) {
    Extraction into = {static_cast<char *>(record), fault, 1};
    *fault = {};
    error_code code = read_document(*parser, text, fields, into);
    try {
        if (code == simdjson::UTF8_ERROR)
            code = read_document(*parser, repair_utf8(parser->repaired, text), fields, into);
    } catch (const std::bad_alloc &) {
        code = simdjson::MEMALLOC;
    }
    if (code && !fault->cause)
        fault->cause = cause_of(code);
    fault->lacks_memory = code == simdjson::MEMALLOC;
    return !code;
}

void json_spell_number(double value, char text[JSON_NUMBER_BYTES]) {
    *std::to_chars(text, text + JSON_NUMBER_BYTES - 1, value, std::chars_format::general, 13).ptr =
        '\0';
}
