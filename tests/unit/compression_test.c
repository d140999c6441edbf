#include "support/damage.h"

#include "io/source.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#define FIXTURE "tests/fixtures/spark/minimal"

enum {
    MOST_BYTES = 4 << 20
};

typedef struct {
    bool read, was_cut_off;
    Slice bytes;
    Error error;
} Outcome;

/* `buffer` holds MOST_BYTES. */
static Outcome unpack(Slice packed, char *buffer, size_t piece) {
    Outcome outcome = {.bytes = {buffer, 0}};
    TemporaryFile file = temporary_file(packed);
    Source *source = source_open(file.path, NULL, NULL, &outcome.error);
    Stream *stream = source ? source_open_part(source, 0, &outcome.error) : NULL;
    ptrdiff_t count = stream ? 1 : -1;
    while (count > 0) {
        size_t size = MIN(piece, MOST_BYTES - outcome.bytes.length);
        count = stream_read(stream, buffer + outcome.bytes.length, size, &outcome.error);
        outcome.bytes.length += MAX(count, 0);
    }
    outcome.read = count == 0;
    outcome.was_cut_off = outcome.read && stream_was_cut_off(stream);
    stream_close(stream);
    source_close(source);
    unlink(file.path);
    return outcome;
}

static Slice gzip_of(Arena *arena, Slice plain) {
    size_t room = plain.length + 1024;
    Bytef *packed = ARENA_NEW(arena, Bytef, room);
    z_stream zlib = {.next_in = (const Bytef *)plain.bytes,
                     .avail_in = plain.length,
                     .next_out = packed,
                     .avail_out = room};
    assert_int_equal(deflateInit2(&zlib, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), 0);
    assert_int_equal(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    return (Slice){(char *)packed, zlib.total_out};
}

static Slice zstd_of(Arena *arena, Slice plain) {
    size_t room = ZSTD_compressBound(plain.length);
    char *packed = ARENA_NEW(arena, char, room);
    return (Slice){packed, ZSTD_compress(packed, room, plain.bytes, plain.length, 1)};
}

static Slice lz4_frame_of(Arena *arena, Slice plain) {
    LZ4F_preferences_t settings = {.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled};
    size_t room = LZ4F_compressFrameBound(plain.length, &settings);
    char *packed = ARENA_NEW(arena, char, room);
    return (Slice){packed, LZ4F_compressFrame(packed, room, plain.bytes, plain.length, &settings)};
}

static Slice repeated(Arena *arena, Slice bytes, size_t times) {
    char *all = ARENA_NEW(arena, char, bytes.length *times);
    for (size_t i = 0; i < times; i++)
        memcpy(all + i * bytes.length, bytes.bytes, bytes.length);
    return (Slice){all, bytes.length * times};
}

typedef struct {
    Slice packed;
    bool has_checksum, marks_its_end;
    Slice plain;
    char *buffer;
} Sample;

typedef struct {
    Arena arena;
    Slice plain;
    char *buffer;
    Sample gzip, lz4_block, snappy, others[4];
} Samples;

static int set_up(void **state) {
    static Samples samples;
    Arena *arena = &samples.arena;
    Slice plain = samples.plain = file_content(arena, FIXTURE);
    char *buffer = samples.buffer = ARENA_NEW(arena, char, MOST_BYTES);
    Slice start = {plain.bytes, 4000};
    samples.gzip = (Sample){gzip_of(arena, start), true, true, start, buffer};
    samples.lz4_block = (Sample){file_content(arena, FIXTURE ".lz4"), true, false, plain, buffer};
    samples.snappy = (Sample){file_content(arena, FIXTURE ".snappy"), false, false, plain, buffer};
    samples.others[0] = (Sample){file_content(arena, FIXTURE ".lzf"), false, true, plain, buffer};
    samples.others[1] = (Sample){file_content(arena, FIXTURE ".zstd"), false, false, plain, buffer};
    samples.others[2] = (Sample){zstd_of(arena, start), false, true, start, buffer};
    samples.others[3] = (Sample){lz4_frame_of(arena, start), true, true, start, buffer};
    *state = &samples;
    return 0;
}

static int tear_down(void **state) {
    arena_free(&((Samples *)*state)->arena);
    return 0;
}

static void for_each_sample(Samples *samples, void (*check)(Arena *, Sample *)) {
    check(&samples->arena, &samples->gzip);
    check(&samples->arena, &samples->lz4_block);
    check(&samples->arena, &samples->snappy);
    for (size_t i = 0; i < COUNT_OF(samples->others); i++)
        check(&samples->arena, &samples->others[i]);
}

static void assert_whole(Outcome outcome, Slice plain) {
    assert_true(outcome.read);
    assert_false(outcome.was_cut_off);
    assert_int_equal(outcome.bytes.length, plain.length);
    assert_memory_equal(outcome.bytes.bytes, plain.bytes, plain.length);
}

static void check_concatenated(Arena *arena, Sample *sample) {
    static const size_t pieces[] = {7, 4096, MOST_BYTES};
    assert_whole(unpack(sample->packed, sample->buffer, MOST_BYTES), sample->plain);
    Slice packed = repeated(arena, sample->packed, 90), plain = repeated(arena, sample->plain, 90);
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        assert_whole(unpack(packed, sample->buffer, pieces[i]), plain);
}

static void every_codec_reads_concatenated_streams_in_pieces_of_any_size(void **state) {
    for_each_sample(*state, check_concatenated);
}

/* bgzip and pigz write many members, and a header may then lie across the end of a read. */
static void a_gzip_header_may_be_split_anywhere(void **state) {
    Samples *samples = *state;
    static const char header[] = "\x1f\x8b\x08\x1c\0\0\0\0\0\3\2\0xxname\0comment";
    Slice body = slice_after(samples->gzip.packed, 10), first = samples->gzip.packed;
    size_t read_bytes = 128 << 10, most = read_bytes + sizeof header + body.length;
    for (size_t before = 0; before <= sizeof header + 12; before++) {
        char *packed = ARENA_NEW(&samples->arena, char, most),
             *second = packed + read_bytes - before;
        memcpy(packed, first.bytes, first.length);
        memcpy(second, header, sizeof header);
        memcpy(second + sizeof header, body.bytes, body.length);
        assert_whole(unpack((Slice){packed, most - before}, samples->buffer, MOST_BYTES),
                     repeated(&samples->arena, samples->gzip.plain, 2));
    }
}

static void check_damaged(Slice damaged, bool is_only_cut, void *context) {
    const Sample *sample = context;
    enum {
        LONGEST_MAGIC = 8
    };
    if (damaged.length < LONGEST_MAGIC ||
        memcmp(damaged.bytes, sample->packed.bytes, LONGEST_MAGIC) != 0)
        return; /* no longer known as compressed */
    Outcome outcome = unpack(damaged, sample->buffer, MOST_BYTES);
    if (!outcome.read) {
        assert_false(is_only_cut);
        assert_contains(outcome.error.message, ": byte ");
    } else if (is_only_cut) {
        assert_true(outcome.was_cut_off || !sample->marks_its_end);
        assert_true(outcome.bytes.length <= sample->plain.length);
        assert_int_equal(memcmp(outcome.bytes.bytes, sample->plain.bytes, outcome.bytes.length), 0);
    } else if (sample->has_checksum && !outcome.was_cut_off) {
        assert_whole(outcome, sample->plain);
    }
}

static void check_damage(Arena *arena, Sample *sample) {
    (void)arena;
    damage_each_way(sample->packed, 600, check_damaged, sample);
}

static void cut_data_gives_its_start_and_damaged_data_an_error(void **state) {
    for_each_sample(*state, check_damage);
}

static void whole_blocks_before_a_cut_are_kept(void **state) {
    Samples *samples = *state;
    Slice cut = {samples->lz4_block.packed.bytes, samples->lz4_block.packed.length - 30};
    Outcome outcome = unpack(cut, samples->buffer, MOST_BYTES);
    assert_true(outcome.was_cut_off);
    assert_int_equal(outcome.bytes.length, 32768);
}

static void a_wrong_checksum_names_its_block(void **state) {
    Samples *samples = *state;
    size_t length = samples->lz4_block.packed.length;
    Slice twice = repeated(&samples->arena, samples->lz4_block.packed, 2);
    ((char *)twice.bytes)[length + 17] ^= 1;
    Outcome outcome = unpack(twice, samples->buffer, MOST_BYTES);
    assert_string_equal(
        strchr(outcome.error.message, ':'),
        arena_printf(&samples->arena, ": byte %zu: damaged lz4 data (wrong checksum)", length));
}

static void layers_are_undone_up_to_a_limit(void **state) {
    Samples *samples = *state;
    Slice thrice = gzip_of(&samples->arena, zstd_of(&samples->arena, samples->snappy.packed));
    assert_whole(unpack(thrice, samples->buffer, MOST_BYTES), samples->plain);
    Outcome outcome = unpack(gzip_of(&samples->arena, thrice), samples->buffer, MOST_BYTES);
    assert_contains(outcome.error.message, ": is compressed more than 3 times over");
}

static void other_compression_is_named(void **state) {
    (void)state;
    assert_refused("BZh91AY&SY...",
                   ": is compressed with bzip2; pipe it in: bzip2 -dc FILE | weir … -");
    assert_refused("\3757zXZ...", ": is compressed with xz; pipe it in: xz -dc FILE | weir … -");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_codec_reads_concatenated_streams_in_pieces_of_any_size),
        cmocka_unit_test(a_gzip_header_may_be_split_anywhere),
        cmocka_unit_test(cut_data_gives_its_start_and_damaged_data_an_error),
        cmocka_unit_test(whole_blocks_before_a_cut_are_kept),
        cmocka_unit_test(a_wrong_checksum_names_its_block),
        cmocka_unit_test(layers_are_undone_up_to_a_limit),
        cmocka_unit_test(other_compression_is_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
