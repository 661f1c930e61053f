#include "core/base/calendar.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/local_time.h"

#define EARLIEST_BARE_EPOCH 100000000 /* a bare number below this is seconds ago */

/* Reads up to three numbers between separators, each at most its limit, and returns how many. */
static u32 scan_fields(const char **text, char separator, const u16 limits[3], int fields[3])
{
	const char *at = *text;
	u32 count = 0;
	u64 number;

	while (count < 3 && scan_u64(&at, 10, &number) && number <= limits[count]) {
		fields[count++] = (int)number;
		*text = at;
		if (*at++ != separator)
			break;
	}
	return count;
}

static bool to_moment(struct tm parts, int days_later, bool utc, u64 *moment)
{
	int day = parts.tm_mday;

	parts.tm_mday += days_later;
	/* 30 February would become a day of March. */
	return sys_moment_of(&parts, utc, moment) && (days_later || parts.tm_mday == day);
}

static bool parse_date_and_time(const char *text, u64 now, u64 after, u64 *moment)
{
	static const u16 date_limits[] = { 2500, 12, 31 }, time_limits[] = { 23, 59, 59 };
	struct tm parts = sys_local_time(after ? after : now);
	int date[3], time[3] = { 0 };
	const char *at = text;
	bool dated = scan_fields(&at, '-', date_limits, date) == 3 && date[1], utc;

	at = dated ? at + (*at == 'T' || *at == 't') : text;
	if ((*at || !dated) && scan_fields(&at, ':', time_limits, time) < 2)
		return false;
	utc = dated && names_equal(at, "z");
	if (*at && !utc)
		return false;
	parts.tm_hour = time[0];
	parts.tm_min = time[1];
	parts.tm_sec = time[2];
	if (dated) {
		parts.tm_year = date[0] - 1900;
		parts.tm_mon = date[1] - 1;
		parts.tm_mday = date[2];
	}
	if (!to_moment(parts, 0, utc, moment))
		return false;
	if (dated || (after ? *moment > after : *moment <= now))
		return true;
	return to_moment(parts, after ? 1 : -1, false, moment);
}

bool calendar_parse(const char *text, u64 now, u64 after, u64 *moment)
{
	char copy[48], *words;
	u64 ago = 0;

	if (!TEXT_COPY(copy, text))
		return false;
	words = text_trim(copy);
	if (parse_decimal(words + (*words == '@'), SECOND, moment) &&
	    (*words == '@' || *moment >= EARLIEST_BARE_EPOCH * SECOND))
		return true;
	if (parse_date_and_time(words, now, after, moment))
		return true;
	if (text_ends_with(words, " ago"))
		words[strlen(words) - strlen(" ago")] = 0;
	if (!names_equal(words, "now") && !parse_duration(words + (*words == '-'), SECOND, &ago))
		return false;
	*moment = now - MIN(ago, now);
	return true;
}

const char *calendar_format(char text[CALENDAR_BYTES], u64 moment)
{
	struct tm parts = sys_local_time(moment);

	text_format(text, CALENDAR_BYTES, "%d-%02d-%02d %02d:%02d:%02d", parts.tm_year + 1900,
		    parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec);
	return text;
}
