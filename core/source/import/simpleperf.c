//build: APPLET_IMPORT

/* simpleperf saves the symbols that were hit, so its recordings need no binaries. */

#include "core/base/text.h"
#include "core/source/import/private.h"

#define PAGE_BYTES 4096ULL

enum file_type { FILE_KERNEL, FILE_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP };

/* Numbers in its protocol buffer. */
enum { FIELD_PATH = 1, FIELD_TYPE, FIELD_LOWEST, FIELD_SYMBOL, FIELD_ELF = 6 };
enum { SYMBOL_ADDRESS = 1, SYMBOL_LENGTH, SYMBOL_NAME };
enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

struct image_of_path {
	u32 key, image;
};

struct saving {
	struct perf_data *data;
	TABLE(struct image_of_path) images;
	bool out_of_memory;

	/* Of the file that is being read: */
	char path[MAX_NAME_BYTES];
	u64 type, lowest_address, lowest_offset;
	u32 image;
};

struct field {
	u64 number, value;
	struct cursor bytes;
};

static bool next_field(struct cursor *cursor, struct field *field)
{
	u64 tag = cursor_uleb(cursor);
	const u8 *bytes;

	field->number = tag >> 3;
	field->value = cursor_uleb(cursor);
	bytes = cursor_take(cursor, (tag & 7) == WIRE_BYTES ? field->value : 0);
	if (cursor->failed || ((tag & 7) != WIRE_BYTES && (tag & 7) != WIRE_NUMBER))
		return false;
	field->bytes = cursor_over(bytes, (size_t)(cursor->at - bytes), false);
	return true;
}

static void copy_field(char text[MAX_NAME_BYTES], const struct field *field)
{
	text_format(text, MAX_NAME_BYTES, "%.*s",
		    (int)MIN(cursor_left(&field->bytes), MAX_NAME_BYTES), field->bytes.at);
}

/* Symbols of modules count from places that the profile does not keep. */
static void find_image(struct saving *saving, bool has_offset)
{
	const struct perf_data *data = saving->data;
	u32 path = profile_string(saving->data->profile, saving->path);
	u32 row = table_find(&saving->images, &path), mapped = table_find(&data->mapped, &path);

	saving->image = row == NONE ? NONE : saving->images.at[row].image;
	if (saving->type == FILE_KERNEL)
		saving->image = image_kernel_id(sink_images(saving->data->sink));
	else if (saving->type == FILE_MODULE)
		saving->image = NONE;
	if (mapped == NONE)
		return;
	if (data->mapped.at[mapped].is_generated) {
		saving->lowest_address = saving->lowest_offset = 0;
	} else if (!has_offset) {
		saving->lowest_address &= ~(PAGE_BYTES - 1);
		saving->lowest_offset = data->mapped.at[mapped].lowest_offset;
	}
}

static void save_symbol(struct saving *saving, u64 address, u64 length, const char *name)
{
	if (saving->type == FILE_ELF)
		address += saving->lowest_offset - saving->lowest_address;
	if (saving->image != NONE && length && length <= ~address)
		saving->out_of_memory |= !profile_name(saving->data->profile, saving->image,
						       address, length, name, "");
}

static void read_plain_symbols(struct saving *saving, struct cursor *cursor)
{
	for (u32 count = cursor_u32(cursor); count && !cursor->failed; count--) {
		u64 address = cursor_u64(cursor), length = cursor_u32(cursor);
		const char *name = cursor_text(cursor);

		if (!cursor->failed)
			save_symbol(saving, address, length, name);
	}
}

/* The offset follows the symbols. Old versions lack it, and count from the first mapping. */
static void read_plain_file(struct saving *saving, struct cursor file)
{
	struct cursor symbols;

	TEXT_COPY(saving->path, cursor_text(&file));
	saving->type = cursor_u32(&file);
	saving->lowest_address = cursor_u64(&file);
	symbols = file;
	saving->image = NONE;
	read_plain_symbols(saving, &file);
	saving->lowest_offset = cursor_u64(&file);
	find_image(saving, !file.failed);
	read_plain_symbols(saving, &symbols);
}

static void read_packed_symbol(struct saving *saving, struct cursor symbol)
{
	char name[MAX_NAME_BYTES];
	u64 address = 0, length = 0;
	struct field field;

	*name = 0;
	while (next_field(&symbol, &field))
		if (field.number == SYMBOL_ADDRESS)
			address = field.value;
		else if (field.number == SYMBOL_LENGTH)
			length = field.value;
		else if (field.number == SYMBOL_NAME)
			copy_field(name, &field);
	save_symbol(saving, address, length, name);
}

static void read_packed_file(struct saving *saving, struct cursor file)
{
	struct cursor symbols = file;
	struct field field, inner;

	*saving->path = 0;
	saving->type = saving->lowest_address = saving->lowest_offset = 0;
	while (next_field(&file, &field))
		if (field.number == FIELD_PATH)
			copy_field(saving->path, &field);
		else if (field.number == FIELD_TYPE)
			saving->type = field.value;
		else if (field.number == FIELD_LOWEST)
			saving->lowest_address = field.value;
		else if (field.number == FIELD_ELF && next_field(&field.bytes, &inner))
			saving->lowest_offset = inner.value;
	find_image(saving, true);
	while (next_field(&symbols, &field))
		if (field.number == FIELD_SYMBOL)
			read_packed_symbol(saving, field.bytes);
}

static void read_files(struct saving *saving, const byte_buffer *bytes, bool packed)
{
	struct cursor cursor = cursor_over(bytes->at, bytes->len, saving->data->big_endian);

	for (;;) {
		u32 length = cursor_u32(&cursor);
		const u8 *file = cursor_take(&cursor, length);

		if (cursor.failed)
			return;
		(packed ? read_packed_file
			: read_plain_file)(saving, cursor_over(file, length, cursor.big_endian));
	}
}

int data_save_simpleperf_names(struct perf_data *data)
{
	struct saving saving = { .data = data };
	byte_buffer bytes = { 0 };
	int rc = 0;

	for (u32 image = 0; image < data->profile->images.len; image++) {
		u32 row = table_intern(&saving.images, &data->profile->images.at[image].key.path);

		if (row == NONE)
			saving.out_of_memory = true;
		else
			saving.images.at[row].image = image;
	}
	for (u32 form = 0; form < ARRAY_LEN(data->symbols) && !rc; form++)
		if (data->symbols[form].bytes &&
		    !(rc = data_read_section(data, data->symbols[form], &bytes)))
			read_files(&saving, &bytes, form);
	vec_free(&bytes);
	table_free(&saving.images);
	return !rc && saving.out_of_memory ? err_memory(data->err) : rc;
}
