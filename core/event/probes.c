//build: FEATURE_TRACEPOINTS
/*
 * Probes are made through tracefs, since those that perf_event makes by itself cannot be inherited.
 * They would outlive opbox, so a process that sleeps until it has gone removes them.
 */

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/event/traced.h"
#include "core/event/tracefs.h"
#include "core/image/files.h"
#include "core/image/names.h"
#include "core/image/symbols.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/name.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

#define GROUP_PREFIX "opbox_"
#define SYMBOL_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."
#define REMOVAL_TRIES 100 /* the kernel frees a dead process's events a moment later */

static struct {
	const char *root;
	char group[24];
	u32 count;
	int guard_pid, lifeline;
} made;

/* The first letter of a probe's name says which list it is in. A list is never truncated. */
static int tell_kernel(char kind, const char *line)
{
	char path[160];
	int fd, rc;

	TEXT_FORMAT(path, "%s/%cprobe_events", made.root, kind);
	fd = sys_open(AT_FDCWD, path, O_WRONLY | O_APPEND, 0);
	rc = fd < 0 ? fd : file_write_all(fd, line, strlen(line));
	sys_close(fd);
	return rc;
}

/* False while one is still in use. */
static bool remove_group(const char *group)
{
	bool is_done = true;
	const char *name;
	char line[96];
	struct dir dir;

	dir_open(&dir, "%s/events/%s", made.root, group);
	while ((name = dir_next(&dir)))
		if ((*name == 'k' || *name == 'u') && TEXT_FORMAT(line, "-:%s/%s\n", group, name))
			is_done &= tell_kernel(*name, line) != -EBUSY;
	dir_close(&dir);
	return is_done;
}

/* Those of a run whose guard was killed too. */
static void remove_leftovers(void)
{
	const char *group, *number;
	struct dir dir;
	u64 pid;

	dir_open(&dir, "%s/events", made.root);
	while ((group = dir_next(&dir)))
		if ((number = text_after(group, GROUP_PREFIX)) && parse_u64(number, &pid) && pid &&
		    pid <= INT32_MAX && (sys_kill((int)pid, 0) == -ESRCH || (int)pid == sys_pid()))
			remove_group(group);
	dir_close(&dir);
}

static _Noreturn void guard(int lifeline)
{
	char byte;

	sys_signal_restore();
	sys_setsid();
	sys_signal_ignore(SIGTERM);
	sys_set_name("probe-guard"); /* so that killall spares it */
	file_drop_descriptors(lifeline, lifeline);
	sys_read(lifeline, &byte, 1);
	for (int tries = 0; tries < REMOVAL_TRIES && !remove_group(made.group); tries++)
		sys_sleep(100 * MILLISECOND);
	sys_exit(0);
}

static int start_guard(const char *root)
{
	int lifeline[2], rc = sys_pipe(lifeline, 0);

	if (rc < 0)
		return rc;
	made.root = root;
	TEXT_FORMAT(made.group, GROUP_PREFIX "%d", sys_pid());
	remove_leftovers();
	rc = sys_fork();
	if (!rc)
		guard(lifeline[0]);
	sys_close(lifeline[0]);
	made.lifeline = lifeline[1];
	made.guard_pid = MAX(rc, 0);
	if (rc < 0)
		sys_close(made.lifeline);
	return MIN(rc, 0);
}

/* Returns the tracepoint's id, or -errno; -ENOSYS if the kernel has no such probes. */
static int make_probe(const char *root, char kind, const char *place)
{
	char name[16], line[EVENT_TEXT_BYTES + 64];
	int rc = made.guard_pid ? 0 : start_guard(root);

	TEXT_FORMAT(line, "%s/%cprobe_events", root, kind);
	if (sys_access(line, F_OK) == -ENOENT)
		return -ENOSYS;
	TEXT_FORMAT(name, "%c%u", kind, made.count++);
	TEXT_FORMAT(line, "p:%s/%s %s\n", made.group, name, place);
	if (!rc)
		rc = tell_kernel(kind, line);
	return rc < 0 ? rc : tracepoint_find(root, made.group, name, NULL, 0);
}

int probe_kernel_function(const char *root, const char *function, struct err *err)
{
	int id =
		function[strspn(function, SYMBOL_LETTERS)] || (*function >= '0' && *function <= '9')
			? -ENOENT
			: make_probe(root, 'k', function);

	if (id == -ENOSYS)
		return err_set(err,
			       "this kernel has no kprobes; build it with CONFIG_KPROBE_EVENTS");
	if (id == -ENOENT || id == -EINVAL || id == -EADDRNOTAVAIL)
		return err_set(
			err,
			"the kernel has no single function '%s' that can be probed; look for it "
			"in /proc/kallsyms, or probe its caller",
			function);
	return id < 0 ? err_sys(err, id, "probe %s", function) : id;
}

static bool is_called(const char *symbol, const char *function)
{
	char plain[MAX_NAME_BYTES];

	return !strcmp(symbol, function) ||
	       (ENABLED(FEATURE_DEMANGLE) && demangle(symbol, false, plain, sizeof(plain)) &&
		!strcmp(plain, function));
}

static bool find_function(const struct elf_file *elf, const char *function,
			  struct elf_symbol *symbol)
{
	struct symbol_table table;

	for (u32 type = SHT_SYMTAB; type; type = type == SHT_SYMTAB ? SHT_DYNSYM : 0)
		for (bool more = symbols_open(&table, elf, type);
		     more && symbols_next_code(&table, symbol);)
			if (is_called(symbol_name(&table, symbol), function))
				return true;
	return false;
}

static int probe_file(const char *root, const struct elf_file *elf, const char *path,
		      const char *function, struct err *err)
{
	const struct elf_segment *segment;
	struct elf_symbol symbol;
	char place[64];
	int id;

	if (!find_function(elf, function, &symbol) ||
	    !(segment = elf_segment_at(elf, symbol.start)))
		return err_set(
			err, "%s has no function '%s'; check with nm, or probe an unstripped build",
			path, function);
	if (symbol.type == STT_GNU_IFUNC)
		return err_set(err, "%s only chooses among its variants; probe one of those",
			       function);
	/* By its descriptor, the file's name can hold anything. */
	TEXT_FORMAT(place, "/proc/self/fd/%d:0x%llx", elf->fd,
		    elf->base + segment->offset + symbol.start - segment->address);
	id = make_probe(root, 'u', place);
	if (id == -ENOSYS)
		return err_set(err,
			       "this kernel has no uprobes; build it with CONFIG_UPROBE_EVENTS");
	return id < 0 ? err_sys(err, id, "probe %s in %s", function, path) : id;
}

int probe_user_function(const char *root, const char *path, const char *function, struct err *err)
{
	struct file_stamp stamp;
	struct elf_file *elf;
	int rc = elf_open_path(&elf, path, &stamp);

	if (rc == -ENOEXEC)
		return err_set(err, "%s is no ELF file; name the program or library that holds %s",
			       path, function);
	if (rc < 0)
		return err_sys(err, rc, "open %s", path);
	rc = probe_file(root, elf, path, function, err);
	elf_close(elf);
	return rc;
}

void probes_remove(void)
{
	if (!made.guard_pid)
		return;
	sys_close(made.lifeline);
	sys_wait(made.guard_pid, NULL, 0, NULL);
	made.guard_pid = 0;
}

i32 probes_guard_pid(void)
{
	return made.guard_pid;
}
