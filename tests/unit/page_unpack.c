/* The page's unpacker, against each kind of block that a gzip may write. */

#include <zlib.h>

#include "core/format/page/unpack.h"
#include "tests/support/check.h"

#define TEXT_BYTES 100000
#define WITH_GZIP_HEADER 16

/* Bytes of every value, and copies of every length from near and far. */
static void make_text(u8 *text)
{
	for (u32 at = 0; at < TEXT_BYTES;) {
		u32 back = (u32)(1 + test_random() % (2U << test_random() % 15));
		u32 copied = at >= back && test_random() % 20 == 0 ? (u32)(test_random() % 300) : 0;

		for (; copied && at < TEXT_BYTES - 1; copied--, at++)
			text[at] = text[at - back];
		text[at++] = (u8)(test_random() % (2U << test_random() % 8));
	}
}

static void check_round_trip(int level, int strategy)
{
	static u8 text[TEXT_BYTES], packed[2 * TEXT_BYTES];
	z_stream stream = { .next_in = text, .next_out = packed, .avail_out = sizeof(packed) };
	byte_buffer unpacked = { 0 };

	make_text(text);
	CHECK_EQ(
		deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, 8, strategy),
		Z_OK);
	/* A flush puts a stored block after one that ends within a byte. */
	stream.avail_in = TEXT_BYTES / 2;
	CHECK_EQ(deflate(&stream, Z_SYNC_FLUSH), Z_OK);
	stream.avail_in = TEXT_BYTES / 2;
	CHECK_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
	CHECK(page_unpack(packed, (u32)stream.total_out, &unpacked));
	CHECK_EQ(unpacked.len, TEXT_BYTES);
	CHECK(!memcmp(unpacked.at, text, TEXT_BYTES));
	deflateEnd(&stream);
	vec_free(&unpacked);
}

TEST(stored_blocks)
{
	check_round_trip(Z_NO_COMPRESSION, Z_DEFAULT_STRATEGY);
}

TEST(blocks_with_the_fixed_code)
{
	check_round_trip(Z_BEST_COMPRESSION, Z_FIXED);
}

TEST(blocks_with_codes_of_their_own)
{
	check_round_trip(Z_BEST_COMPRESSION, Z_DEFAULT_STRATEGY);
}
