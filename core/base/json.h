#pragma once

#include "core/base/out.h"

/* A JSON writer: `struct json json = { .out = &out }`. `key` is NULL in an array and at the top. */
struct json {
	struct out *out;
	u32 depth;
	bool after_value;
};

void json_open(struct json *json, const char *key, char bracket); /* '{' or '[' */
void json_close(struct json *json, char bracket);                 /* '}' or ']' */
/* NULL gives null. Bytes that are not UTF-8 become U+FFFD. Safe inside an HTML script element. */
void json_text(struct json *json, const char *key, const char *text);
void json_integer(struct json *json, const char *key, i64 value);
void json_number(struct json *json, const char *key, double value, int decimals);
void json_bool(struct json *json, const char *key, bool value);
