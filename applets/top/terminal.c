//build: APPLET_TOP

#include "applets/top/terminal.h"

#include <sys/ioctl.h>

#include "applets/applet.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

#define DEFAULT_LINES 24 /* a serial line tells no size */

bool terminal_is_usable(void)
{
	const char *kind = sys_env("TERM");

	return sys_is_terminal(STDOUT_FILENO) && !(kind && !strcmp(kind, "dumb"));
}

void terminal_enter(struct terminal *terminal)
{
	struct termios modes;

	terminal->has_keys = !sys_ioctl(STDIN_FILENO, TCGETS, (unsigned long)&terminal->modes);
	if (terminal->has_keys) {
		modes = terminal->modes;
		modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
		modes.c_cc[VMIN] = 1;
		modes.c_cc[VTIME] = 0;
		sys_ioctl(STDIN_FILENO, TCSETS, (unsigned long)&modes);
	}
	out_text(&standard_output,
		 "\033[?7l"); /* a narrow screen cuts lines and does not wrap them */
}

void terminal_leave(struct terminal *terminal)
{
	out_text(&standard_output, "\033[?7h");
	out_flush(&standard_output);
	if (terminal->has_keys)
		sys_ioctl(STDIN_FILENO, TCSETS, (unsigned long)&terminal->modes);
}

u32 terminal_clear(void)
{
	struct winsize size = { 0 };

	sys_ioctl(STDOUT_FILENO, TIOCGWINSZ, (unsigned long)&size);
	out_text(&standard_output, "\033[H\033[J");
	return size.ws_row ? size.ws_row : DEFAULT_LINES;
}

char terminal_key(struct terminal *terminal)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	char key = 0;

	if (terminal->has_keys && sys_poll(&input, 1, 0) > 0 && sys_read(input.fd, &key, 1) != 1)
		return 'q'; /* the line has hung up */
	return key;
}
