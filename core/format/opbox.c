//kconfig: config FORMAT_OPBOX
//kconfig:	bool "report -o FILE.opbox: a profile of what was selected"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT && TIMELINE

#include "core/base/text.h"
#include "core/format/format.h"
#include "core/report/extract.h"
#include "core/store/store.h"
#include "core/sys/file.h"

/* -o names a recording in other commands, so a slip of the hand could cost one. */
static int spare_recording(const char *path, struct err *err)
{
	struct profile there = { 0 };
	struct stat st;
	bool is_recording = !sys_stat(AT_FDCWD, path, &st, 0) && S_ISREG(st.st_mode) &&
			    !store_read(&there, path, err) &&
			    !text_after(there.run.settings, EXTRACT_MARK);

	profile_free(&there);
	if (!is_recording)
		return 0;
	return err_usage(
		err,
		"%s is a profile that was recorded, and this would replace it; give another name",
		path);
}

static int write_opbox(const struct view *view, struct out *out, struct err *err)
{
	if (view->path && spare_recording(view->path, err))
		return -1;
	extract_finish(view->report);
	return store_save(&view->report->extract->profile, view->path ? view->path : "-", out->fd,
			  err);
}

FORMAT(opbox, .binary = true, .extracts = true, .write = write_opbox);
