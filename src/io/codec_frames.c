/* gzip, zstd and LZ4 frames: formats whose libraries decode a stream by themselves. */
#include "io/codec.h"

#include <isa-l/igzip_lib.h>
#include <limits.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

static bool gzip_sniff(Slice start) {
    return slice_starts_with(start, "\x1f\x8b");
}

typedef struct {
    struct inflate_state inflate;
    /* ISA-L would read this by itself, but forgets one that is split between two calls. */
    struct isal_gzip_header header;
    bool has_header;
} Gzip;

static void gzip_begin_member(Gzip *gzip) {
    isal_inflate_init(&gzip->inflate);
    isal_gzip_header_init(&gzip->header);
    gzip->inflate.crc_flag = ISAL_GZIP_NO_HDR_VER;
    gzip->has_header = false;
}

static void *gzip_open(void) {
    Gzip *gzip = malloc(sizeof *gzip);
    if (gzip)
        gzip_begin_member(gzip);
    return gzip;
}

static const char *gzip_fault(int result) {
    return result == ISAL_INCORRECT_CHECKSUM ? "incorrect checksum"
           : result == ISAL_INVALID_WRAPPER || result == ISAL_UNSUPPORTED_METHOD
               ? "incorrect header"
               : "invalid block";
}

static bool gzip_decode(void *state, Decoding *decoding) {
    Gzip *gzip = state;
    struct inflate_state *inflate = &gzip->inflate;
    if (decoding->at_boundary) {
        /* Block devices and tar pad the last member with zeros. */
        while (decoding->input.length && !decoding->input.bytes[0])
            decoding_advance(decoding, 1, 0);
        if (!decoding->input.length)
            return true;
        if (decoding->input.bytes[0] != '\x1f')
            return decoding_fail(decoding, gzip_fault(ISAL_INVALID_WRAPPER));
    }
    uint32_t length = MIN(decoding->input.length, INT_MAX), room = MIN(decoding->room, INT_MAX);
    inflate->next_in = (uint8_t *)decoding->input.bytes;
    inflate->avail_in = length;
    inflate->next_out = (uint8_t *)decoding->output;
    inflate->avail_out = room;
    int result = gzip->has_header ? ISAL_DECOMP_OK : isal_read_gzip_header(inflate, &gzip->header);
    if ((gzip->has_header = result == ISAL_DECOMP_OK))
        result = isal_inflate(inflate);
    decoding_advance(decoding, length - inflate->avail_in, room - inflate->avail_out);
    decoding->at_boundary = result >= 0 && inflate->block_state == ISAL_BLOCK_FINISH;
    if (decoding->at_boundary)
        gzip_begin_member(gzip);
    return result >= 0 || decoding_fail(decoding, gzip_fault(result));
}

const Codec gzip_codec = {"gzip", gzip_sniff, gzip_open, gzip_decode, free};

static bool zstd_sniff(Slice start) {
    bool is_skippable_frame =
        slice_starts_with(slice_after(start, 1), "\x2a\x4d\x18") && (start.bytes[0] & 0xF0) == 0x50;
    return is_skippable_frame || slice_starts_with(start, "\x28\xb5\x2f\xfd");
}

static void *zstd_open(void) {
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    if (zstd) /* for `zstd --long` */
        ZSTD_DCtx_setParameter(zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return zstd;
}

static bool zstd_decode(void *state, Decoding *decoding) {
    ZSTD_inBuffer input = {decoding->input.bytes, decoding->input.length, 0};
    ZSTD_outBuffer output = {decoding->output, decoding->room, 0};
    size_t result = ZSTD_decompressStream(state, &output, &input);
    if (ZSTD_isError(result))
        return decoding_fail(decoding, ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation
                                           ? NULL
                                           : ZSTD_getErrorName(result));
    decoding_advance(decoding, input.pos, output.pos);
    if (input.pos || output.pos)
        decoding->at_boundary = result == 0;
    return true;
}

static void zstd_close(void *state) {
    ZSTD_freeDCtx(state);
}

const Codec zstd_codec = {"zstd", zstd_sniff, zstd_open, zstd_decode, zstd_close};

static bool lz4_frame_sniff(Slice start) {
    return slice_starts_with(start, "\x04\x22\x4d\x18");
}

static void *lz4_frame_open(void) {
    LZ4F_dctx *lz4 = NULL;
    return LZ4F_isError(LZ4F_createDecompressionContext(&lz4, LZ4F_VERSION)) ? NULL : lz4;
}

static bool lz4_frame_decode(void *state, Decoding *decoding) {
    size_t taken = decoding->input.length, given = decoding->room;
    size_t result =
        LZ4F_decompress(state, decoding->output, &given, decoding->input.bytes, &taken, NULL);
    if (LZ4F_isError(result))
        return decoding_fail(decoding, LZ4F_getErrorName(result));
    decoding_advance(decoding, taken, given);
    if (taken || given)
        decoding->at_boundary = result == 0;
    return true;
}

static void lz4_frame_close(void *state) {
    LZ4F_freeDecompressionContext(state);
}

const Codec lz4_frame_codec = {"lz4", lz4_frame_sniff, lz4_frame_open, lz4_frame_decode,
                               lz4_frame_close};
