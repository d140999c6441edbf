#include "engines/flink/chain.h"

#include "base/names.h"
#include "base/secrets.h"

enum {
    LONGEST_NAME = 80,
    LONGEST_DETAIL = 300
};

/* Gives each operator a line, and undoes the escapes of HTML. Before Flink 1.15 a chain is
 * "Map -> Sink"; since then a tree, whose branches start with "+- " or ":- ". */
static char *to_lines(Arena *arena, const char *description) {
    static const char *const changes[][2] = {{"<br/>", "\n"}, {" -&gt; ", "\n"}, {" -> ", "\n"},
                                             {"&gt;", ">"},   {"&lt;", "<"},     {"&quot;", "\""},
                                             {"&amp;", "&"}};
    char *lines = ARENA_NEW(arena, char, strlen(description) + 1);
    int open = 0;
    for (char *end = lines; end && *description; end++) {
        size_t i = 0;
        open = *description == '<' ? 0 : open + (*description == '(') - (*description == ')');
        while (i < COUNT_OF(changes) &&
               strncmp(description, changes[i][0], strlen(changes[i][0])) != 0)
            i++;
        if (open > 0 && *description == ' ') /* an arrow in an argument */
            i = COUNT_OF(changes);
        *end = *(i < COUNT_OF(changes) ? changes[i][1] : description);
        description += i < COUNT_OF(changes) ? strlen(changes[i][0]) : 1;
    }
    return lines;
}

Chain flink_chain_lines(Arena *arena, const char *description) {
    Chain chain = {0};
    uint32_t depth = 0;
    for (char *line = to_lines(arena, description); line && (*line || !chain.count);) {
        size_t indent = strspn(line, " :+-"), length = strcspn(line, "\n");
        char *next = line + length + (line[length] != '\0');
        line[length] = '\0';
        depth = !chain.count ? 0 : (uint32_t)MIN(indent >= 3 ? indent / 3 : SIZE_MAX, depth + 1);
        if (!ARRAY_PUSH(arena, chain, (ChainedOperator){NULL, line + indent, depth}))
            break;
        line = next;
    }
    return chain;
}

/* SQL describes "Calc[7]" as "[7]:Calc(select=[…])". */
static void name_by_line(Arena *scratch, ChainedOperator *op) {
    Slice rest = slice_of(op->detail);
    size_t digits = slice_take(&rest, "[") ? strspn(rest.bytes, "0123456789") : 0;
    if (digits && slice_starts_with(slice_after(rest, digits), "]:")) {
        op->detail = rest.bytes + digits + 2;
        op->name = arena_printf(scratch, "%.*s[%.*s]", (int)strcspn(op->detail, "("), op->detail,
                                (int)digits, rest.bytes);
    } else {
        op->name = arena_copy(scratch, (Slice){op->detail, strcspn(op->detail, "(")});
    }
}

static const char *kept(Arena *arena, Arena *scratch, const char *text, size_t most_bytes) {
    const char *masked = secrets_masked_if_any(scratch, text);
    return arena_copy(arena, slice_of(brief_name(scratch, masked, most_bytes)));
}

Chain flink_chain(Arena *arena, const char *vertex_name, const char *description) {
    Arena scratch = {0};
    Chain chain = {0}, lines = flink_chain_lines(&scratch, description);
    /* The user's names are only in the vertex's, which is easy to split if it does not branch. */
    Texts names = {0};
    for (Slice rest = slice_of(vertex_name); rest.length;)
        ARRAY_PUSH(&scratch, names, arena_copy(&scratch, slice_take_until(&rest, " -> ")));
    bool is_straight =
        lines.count && names.count == lines.count && ARRAY_LAST(lines).depth + 1 == lines.count;
    for (size_t i = 0; *description && i < lines.count; i++) {
        ChainedOperator op = lines.items[i];
        name_by_line(&scratch, &op);
        op.name = is_straight ? names.items[i] : op.name;
        op.detail = strcmp(op.detail, op.name) == 0 ? "" : op.detail;
        ARRAY_PUSH(arena, chain,
                   (ChainedOperator){kept(arena, &scratch, op.name, LONGEST_NAME),
                                     kept(arena, &scratch, op.detail, LONGEST_DETAIL), op.depth});
    }
    arena->exhausted |= scratch.exhausted;
    arena_free(&scratch);
    return chain;
}
