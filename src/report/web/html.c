#include "report/web/html.h"

#include "base/common.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

/* Less data than this stays readable in the file. */
enum {
    MIN_BYTES_TO_PACK = 1 << 20,
    PACKING_LEVEL = 2
};

/* Writes the page up to the marker, and returns what follows that. */
static const char *write_until(FILE *file, const char *page, const char *marker) {
    const char *at = strstr(page, marker);
    fwrite(page, 1, (size_t)(at - page), file);
    return at + strlen(marker);
}

/* JSON has a < only within strings, and without it nothing can end the element. */
static void write_plain(FILE *file, const char *data) {
    for (const char *bracket; (bracket = strchr(data, '<')); data = bracket + 1) {
        fwrite(data, 1, (size_t)(bracket - data), file);
        fputs("\\u003c", file);
    }
    fputs(data, file);
}

static void write_base64(FILE *file, const unsigned char *bytes, size_t length) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    flockfile(file);
    for (size_t i = 0; i < length; i += 3) {
        size_t count = MIN(length - i, 3);
        uint32_t group = 0;
        for (size_t k = 0; k < count; k++)
            group |= (uint32_t)bytes[i + k] << (16 - 8 * k);
        for (size_t k = 0; k < 4; k++)
            putc_unlocked(k <= count ? digits[group >> (18 - 6 * k) & 63] : '=', file);
    }
    funlockfile(file);
}

/* False, with nothing written, if memory runs out. */
static bool write_packed(FILE *file, const char *data, size_t length) {
    /* Text that would not shrink stays plain. */
    uint8_t *packed = length < UINT32_MAX ? malloc(ISAL_DEF_LVL2_DEFAULT + length) : NULL;
    if (!packed)
        return false;
    struct isal_zstream stream;
    isal_deflate_stateless_init(&stream);
    stream.level = PACKING_LEVEL;
    stream.level_buf = packed;
    stream.level_buf_size = ISAL_DEF_LVL2_DEFAULT;
    stream.gzip_flag = IGZIP_ZLIB;
    stream.next_in = (uint8_t *)data;
    stream.next_out = packed + ISAL_DEF_LVL2_DEFAULT;
    stream.avail_in = stream.avail_out = (uint32_t)length;
    bool is_packed = isal_deflate_stateless(&stream) == COMP_OK;
    if (is_packed)
        write_base64(file, packed + ISAL_DEF_LVL2_DEFAULT, stream.total_out);
    free(packed);
    return is_packed;
}

void html_write(FILE *file, const char *data) {
    const char *rest = write_until(file, (const char *)html_page, "{{connect}}");
    fputs(data ? "'none'" : "'self'", file);
    rest = write_until(file, rest, "{{data}}");
    size_t length = data ? strlen(data) : 0;
    if (data && (length < MIN_BYTES_TO_PACK || !write_packed(file, data, length)))
        write_plain(file, data);
    fputs(rest, file);
}
