#include "report/page.h"

#include "base/utf8.h"

enum {
    PAGE_COLUMNS = 100,
    WIDEST_CELL = 110,
    LONGEST_ESCAPE = 4 /* bytes out for one byte in */
};

static PRINTF_LIKE(2, 0) Slice printable(Page *page, const char *format, va_list arguments) {
    Slice raw = slice_of(arena_vprintf(&page->scratch, format, arguments));
    size_t capacity = raw.length * LONGEST_ESCAPE + 1;
    char *text = ARENA_NEW(&page->scratch, char, capacity);
    return text ? (Slice){text, utf8_copy_printable(text, capacity, raw)} : slice_of("");
}

/* East Asian scripts and emoji take two columns. */
static size_t character_width(uint32_t c) {
    bool is_wide = (c >= 0x1100 && c <= 0x115F) || (c >= 0x2E80 && c <= 0xA4CF) ||
                   (c >= 0xAC00 && c <= 0xD7A3) || (c >= 0xFF00 && c <= 0xFF60) || c >= 0x1F300;
    return c >= 0x300 && c <= 0x36F ? 0 : 1 + is_wide;
}

static size_t width_of(Slice text) {
    size_t width = 0;
    while (text.length)
        width += character_width(utf8_next(&text));
    return width;
}

static void set_tone(const Page *page, Tone tone, bool on) {
    if (page->colour && tone != TONE_PLAIN)
        fputs(!on ? "\x1b[0m" : tone == TONE_STRONG ? "\x1b[1m" : "\x1b[2m", page->file);
}

static void wrap(const Page *page, Tone tone, const char *label, Slice text) {
    size_t indent = width_of(slice_of(label)), column = indent;
    size_t columns = page->columns ? MIN(page->columns, PAGE_COLUMNS) : PAGE_COLUMNS;
    fputs(label, page->file);
    set_tone(page, tone, true);
    while (text.length) {
        const char *space = slice_find(text, " ");
        Slice word = {text.bytes, space ? (size_t)(space - text.bytes) : text.length};
        size_t width = width_of(word);
        if (column > indent && column + 1 + width > columns) {
            fprintf(page->file, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            putc(' ', page->file);
            column++;
        }
        fwrite(word.bytes, 1, word.length, page->file);
        column += width;
        text = slice_after(text, word.length + 1);
    }
    set_tone(page, tone, false);
    putc('\n', page->file);
}

/* With no label, it is a line. */
static void write_paragraph(const Page *page, Tone tone, const char *label, Slice text) {
    static const char *const tones[] = {"plain", "strong", "faint"};
    if (label && !page->json) {
        wrap(page, tone, label, text);
        return;
    }
    json_open_object(page->json, NULL);
    json_string(page->json, "tone", tones[tone]);
    json_string(page->json, "label", label ? label : "");
    if (!label)
        json_boolean(page->json, "verbatim", true);
    json_string(page->json, "text", text.bytes);
    json_close_object(page->json);
}

void page_paragraph(Page *page, Tone tone, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_paragraph(page, tone, "", printable(page, format, arguments));
    va_end(arguments);
}

void page_item(Page *page, Tone tone, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_paragraph(page, tone, label, printable(page, format, arguments));
    va_end(arguments);
}

void page_line(Page *page, Tone tone, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Slice text = printable(page, format, arguments);
    va_end(arguments);
    if (page->json) {
        write_paragraph(page, tone, NULL, text);
        return;
    }
    set_tone(page, tone, true);
    fputs(text.bytes, page->file);
    set_tone(page, tone, false);
    putc('\n', page->file);
}

void page_blank_line(Page *page) {
    if (!page->json)
        putc('\n', page->file);
}

void page_begin_table(Page *page, const char *alignment, const char *const *headings) {
    char *kept = page->alignment;
    page->cells.count = 0;
    for (size_t i = 0; alignment[i] && i < MAX_TABLE_COLUMNS; i++) {
        if (!headings[i])
            continue;
        *kept++ = alignment[i];
        page_cell(page, "%s", headings[i]);
    }
    *kept = '\0';
}

void page_cell(Page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Slice text = printable(page, format, arguments), rest = text;
    va_end(arguments);
    for (size_t width = 0; rest.length && width < WIDEST_CELL;)
        width += character_width(utf8_next(&rest));
    int kept = (int)(text.length - rest.length);
    ARRAY_PUSH(&page->scratch, page->cells,
               rest.length ? arena_printf(&page->scratch, "%.*s…", kept, text.bytes) : text.bytes);
}

static void write_table_json(const Page *page) {
    json_open_object(page->json, NULL);
    json_string(page->json, "alignment", page->alignment);
    json_open_array(page->json, "cells");
    for (size_t i = 0; i < page->cells.count; i++)
        json_string(page->json, NULL, page->cells.items[i]);
    json_close_array(page->json);
    json_close_object(page->json);
}

void page_end_table(Page *page) {
    if (page->json) {
        write_table_json(page);
        return;
    }
    size_t columns = MAX(strlen(page->alignment), 1);
    size_t widths[MAX_TABLE_COLUMNS] = {0};
    for (size_t i = 0; i < page->cells.count; i++) {
        size_t width = width_of(slice_of(page->cells.items[i]));
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    for (size_t i = 0; i < page->cells.count; i++) {
        size_t column = i % columns;
        const char *cell = page->cells.items[i];
        int padding = (int)(widths[column] - width_of(slice_of(cell)));
        bool is_right = page->alignment[column] == 'r', is_last = column + 1 == columns;
        Tone tone = i < columns ? TONE_FAINT : TONE_PLAIN;
        set_tone(page, tone, true);
        fprintf(page->file, "  %*s%s%*s", is_right ? padding : 0, "", cell,
                is_right || is_last ? 0 : padding, "");
        set_tone(page, tone, false);
        if (is_last)
            putc('\n', page->file);
    }
}
