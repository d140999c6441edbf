#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>
#include <vector>

#include "io/json_tree.h"

namespace dom = simdjson::dom;

namespace {

struct Builder {
    Arena *arena;
    size_t nodes_at_once; // most containers are small, and share an allocation
    JsonNode *spare = nullptr;
    size_t spare_count = 0;
    std::vector<std::pair<dom::element, JsonNode *>> unfilled = {};
};

const char *copy(Arena *arena, std::string_view text) {
    return arena_copy(arena, {text.data(), text.size()});
}

JsonNode *add_children(Builder &builder, JsonNode &node, JsonNodeKind kind, size_t count) {
    if (!builder.spare || count > builder.spare_count) {
        builder.spare_count = std::max(count, builder.nodes_at_once);
        builder.spare = static_cast<JsonNode *>(
            arena_allocate(builder.arena, builder.spare_count, sizeof(JsonNode)));
    }
    JsonNode *children = builder.spare;
    node.kind = kind;
    node.count = children ? static_cast<uint32_t>(count) : 0;
    node.children = children;
    builder.spare += node.count;
    builder.spare_count -= node.count;
    return children;
}

// simdjson's own size() saturates.
template <typename Container> size_t count_of(Container container) {
    size_t count = 0;
    for (auto at = container.begin(); at != container.end(); ++at)
        count++;
    return count;
}

void fill(Builder &builder, dom::element element, JsonNode &node) {
    std::string_view text;
    bool truth = false;
    if (!element.get(node.number)) {
        node.kind = NODE_NUMBER;
    } else if (!element.get(text)) {
        node.kind = NODE_STRING;
        node.text = copy(builder.arena, text);
    } else if (!element.get(truth)) {
        node.kind = NODE_BOOLEAN;
        node.number = truth;
    } else if (!element.is_null()) {
        builder.unfilled.emplace_back(element, &node);
    }
}

void fill_container(Builder &builder, dom::element element, JsonNode &node) {
    dom::array array;
    dom::object object;
    if (!element.get(array)) {
        if (JsonNode *child = add_children(builder, node, NODE_ARRAY, count_of(array)))
            for (dom::element item : array)
                fill(builder, item, *child++);
    } else if (!element.get(object)) {
        if (JsonNode *child = add_children(builder, node, NODE_OBJECT, count_of(object))) {
            for (dom::key_value_pair member : object) {
                child->key = copy(builder.arena, member.key);
                fill(builder, member.value, *child++);
            }
        }
    }
}

} // namespace

const JsonNode *json_tree_parse(Arena *arena, Slice text) {
    auto *root = static_cast<JsonNode *>(arena_allocate(arena, 1, sizeof(JsonNode)));
    dom::parser parser;
    dom::element top;
    simdjson::error_code code =
        text.length ? parser.parse(text.bytes, text.length).get(top) : simdjson::EMPTY;
    arena->exhausted |= code == simdjson::MEMALLOC;
    if (code || !root)
        return nullptr;
    try {
        Builder builder = {arena, std::min<size_t>(text.length / 16, 1024)};
        for (fill(builder, top, *root); !builder.unfilled.empty();) {
            auto [element, node] = builder.unfilled.back();
            builder.unfilled.pop_back();
            fill_container(builder, element, *node);
        }
    } catch (const std::bad_alloc &) {
        arena->exhausted = true;
    }
    return arena->exhausted ? nullptr : root;
}

const JsonNode *node_member(const JsonNode *object, const char *key) {
    for (uint32_t i = 0; object && object->kind == NODE_OBJECT && i < object->count; i++)
        if (*object->children[i].key == *key && strcmp(object->children[i].key, key) == 0)
            return &object->children[i];
    return nullptr;
}

const JsonNode *node_child(const JsonNode *node, size_t index) {
    return node && index < node->count ? &node->children[index] : nullptr;
}

double node_number(const JsonNode *object, const char *key) {
    const JsonNode *member = node_member(object, key);
    return member && member->kind == NODE_NUMBER ? member->number : NAN;
}

const char *node_text(const JsonNode *object, const char *key) {
    const JsonNode *member = node_member(object, key);
    return member && member->kind == NODE_STRING ? member->text : "";
}

bool node_is_true(const JsonNode *object, const char *key) {
    const JsonNode *member = node_member(object, key);
    return member && member->kind == NODE_BOOLEAN && member->number != 0;
}

double number_of_text(const char *text) {
    char plain[64], *end;
    size_t length = strlen(text);
    if (length >= sizeof plain || *text < '0' || *text > '9')
        return NAN;
    std::replace_copy(text, text + length + 1, plain, ',', '.');
    double number = strtod(plain, &end);
    return !*end && std::isfinite(number) ? number : NAN;
}

double amount_of_node(const JsonNode *node) {
    if (node && node->kind == NODE_STRING)
        return number_of_text(node->text);
    return node && node->kind == NODE_NUMBER && node->number >= 0 ? node->number : NAN;
}

double node_amount(const JsonNode *object, const char *key) {
    return amount_of_node(node_member(object, key));
}
