//build: FORMAT_FLAMEGRAPH

/*
 * The deflate format of RFC 1951, in a tenth of the bytes of zlib's inflate, which would take back
 * much of what packing saves. It is slow and checks nothing, so it is only for what the build packed.
 */

#include "core/format/page/unpack.h"

#define GZIP_HEADER_BYTES 10
#define LONGEST_CODE 15
#define END_OF_BLOCK 256
#define LONGEST_COPY_SYMBOL 285
#define MOST_SYMBOLS 288
#define MOST_DISTANCES 32

enum { BLOCK_STORED, BLOCK_FIXED, BLOCK_DYNAMIC };

struct bits {
	const u8 *bytes;
	u32 taken;
};

/* A canonical Huffman code: how many codes each length has, and the symbols in their order. */
struct code {
	u16 counts[LONGEST_CODE + 1], symbols[MOST_SYMBOLS];
};

static u32 take_bits(struct bits *in, u32 count)
{
	u32 value = 0;

	for (u32 bit = 0; bit < count; bit++, in->taken++)
		value |= (in->bytes[in->taken / 8] >> in->taken % 8 & 1U) << bit;
	return value;
}

static void make_code(struct code *code, const u8 *lengths, u32 count)
{
	u16 *next = code->symbols;

	for (u32 length = 1; length <= LONGEST_CODE; length++) {
		const u16 *first = next;

		for (u32 symbol = 0; symbol < count; symbol++)
			if (lengths[symbol] == length)
				*next++ = (u16)symbol;
		code->counts[length] = (u16)(next - first);
	}
}

static u32 take_symbol(struct bits *in, const struct code *code)
{
	const u16 *first = code->symbols;

	for (u32 length = 1, rank = 0;; length++) {
		rank = 2 * rank + take_bits(in, 1);
		if (rank < code->counts[length])
			return first[rank];
		rank -= code->counts[length];
		first += code->counts[length];
	}
}

/* Lengths and distances grow alike: each `group` of symbols has one more extra bit. */
static u32 take_number(struct bits *in, u32 symbol, u32 group)
{
	u32 extra = symbol / group - 1;

	return symbol < group ? symbol : ((group + symbol % group) << extra) + take_bits(in, extra);
}

static void take_lengths(struct bits *in, u8 *lengths, u32 count)
{
	static const u8 order[] = {
		16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15
	};
	u8 own_lengths[sizeof(order)] = { 0 };
	struct code code;

	for (u32 i = 0, given = 4 + take_bits(in, 4); i < given; i++)
		own_lengths[order[i]] = (u8)take_bits(in, 3);
	make_code(&code, own_lengths, sizeof(order));
	for (u32 at = 0, times; at < count; at += times) {
		u32 symbol = take_symbol(in, &code);

		times = symbol < 16    ? 1
			: symbol == 18 ? 11 + take_bits(in, 7)
				       : 3 + take_bits(in, symbol == 16 ? 2 : 3);
		memset(lengths + at,
		       symbol < 16    ? (u8)symbol
		       : symbol == 16 ? lengths[at - 1]
				      : 0,
		       times);
	}
}

static void take_codes(struct bits *in, u32 kind, struct code *symbols, struct code *distances)
{
	u32 symbol_count = MOST_SYMBOLS, distance_count = MOST_DISTANCES;
	u8 lengths[MOST_SYMBOLS + MOST_DISTANCES];

	if (kind == BLOCK_DYNAMIC) {
		symbol_count = END_OF_BLOCK + 1 + take_bits(in, 5);
		distance_count = 1 + take_bits(in, 5);
		take_lengths(in, lengths, symbol_count + distance_count);
	} else {
		for (u32 i = 0; i < sizeof(lengths); i++)
			lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < 288 ? 8 : 5;
	}
	make_code(symbols, lengths, symbol_count);
	make_code(distances, lengths + symbol_count, distance_count);
}

static u8 *unpack_coded(struct bits *in, u32 kind, u8 *to)
{
	struct code symbols, distances;

	take_codes(in, kind, &symbols, &distances);
	for (u32 symbol; (symbol = take_symbol(in, &symbols)) != END_OF_BLOCK;) {
		const u8 *from;
		u32 length;

		if (symbol < END_OF_BLOCK) {
			*to++ = (u8)symbol;
			continue;
		}
		length = symbol == LONGEST_COPY_SYMBOL
				 ? 258
				 : 3 + take_number(in, symbol - END_OF_BLOCK - 1, 4);
		from = to - 1 - take_number(in, take_symbol(in, &distances), 2);
		while (length--)
			*to++ = *from++;
	}
	return to;
}

static u8 *unpack_stored(struct bits *in, u8 *to)
{
	take_bits(in, -in->taken % 8);
	/* The length is followed by its complement. */
	for (u32 length = take_bits(in, 32) & UINT16_MAX; length--;)
		*to++ = (u8)take_bits(in, 8);
	return to;
}

bool page_unpack(const u8 *packed, u32 count, byte_buffer *text)
{
	struct bits in = { packed + GZIP_HEADER_BYTES }, trailer = { packed + count - 4 };
	u8 *to = vec_splice(text, text->len, 0, take_bits(&trailer, 32));

	for (bool is_last = !to; !is_last;) {
		u32 kind;

		is_last = take_bits(&in, 1);
		kind = take_bits(&in, 2);
		to = kind == BLOCK_STORED ? unpack_stored(&in, to) : unpack_coded(&in, kind, to);
	}
	return to;
}
