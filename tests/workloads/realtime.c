/* realtime COMMAND...: runs COMMAND at the lowest real-time priority. */
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct sched_param param = { .sched_priority = 1 };

	if (argc > 1 && !syscall(SYS_sched_setscheduler, 0, SCHED_FIFO, &param))
		execvp(argv[1], argv + 1);
	perror("realtime");
	return 127;
}
