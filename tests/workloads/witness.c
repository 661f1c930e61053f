/*
 * Spins, and tells as JSON whether a tracer disturbed it. It prints "ready" first, and ends when
 * standard input does.
 *
 *	witness sleepers  how often two sleeping threads were woken: a stop would wake them
 *	witness signals   how many queued signals a child sent it, and how many came
 *	witness execs N   executes itself N times, from its first or a later thread; exits with 7
 */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile unsigned sink;
static volatile sig_atomic_t received;

__attribute__((noinline)) void spin(unsigned rounds)
{
	while (rounds--)
		sink = sink * 69069 + 1;
}

static int input_has_ended(void)
{
	return poll(&(struct pollfd){ .fd = STDIN_FILENO, .events = POLLIN }, 1, 0) > 0;
}

static void spin_to_the_end(void)
{
	puts("ready");
	fflush(stdout);
	while (!input_has_ended())
		spin(1000000);
}

static long switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

static void *sleeper(void *wakings)
{
	long before = switches();
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigwaitinfo(&set, NULL);
	*(long *)wakings = switches() - before - 1;
	return NULL;
}

static void sleepers(void)
{
	pthread_t threads[2];
	long wakings[2];
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, sleeper, &wakings[i]);
	usleep(200000);
	spin_to_the_end();
	for (int i = 0; i < 2; i++) {
		pthread_kill(threads[i], SIGUSR1);
		pthread_join(threads[i], NULL);
	}
	printf("{\"wakings\": %ld}\n", wakings[0] + wakings[1]);
}

static void count_signal(int signal)
{
	(void)signal;
	received++;
}

static void signals(void)
{
	long *sent = mmap(NULL, sizeof(*sent), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			  -1, 0);
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = SA_RESTART };
	pid_t parent = getpid();

	sigaction(SIGRTMIN, &action, NULL);
	if (!fork()) {
		while (!input_has_ended()) {
			*sent += !sigqueue(parent, SIGRTMIN, (union sigval){ 0 });
			usleep(100);
		}
		_exit(0);
	}
	spin_to_the_end();
	wait(NULL);
	printf("{\"sent\": %ld, \"received\": %d}\n", *sent, (int)received);
}

static void *exec_again(void *argv)
{
	spin(100000);
	execv(*(char **)argv, argv);
	exit(127);
}

static void *spin_for_ever(void *unused)
{
	for (;;)
		spin(1000);
	return unused;
}

static int execs(char **argv)
{
	int left = atoi(argv[2]);
	pthread_t thread;
	char text[16];

	if (!left)
		return 7;
	snprintf(text, sizeof(text), "%d", left - 1);
	argv[2] = text;
	pthread_create(&thread, NULL, spin_for_ever, NULL);
	if (left % 2)
		exec_again(argv);
	pthread_create(&thread, NULL, exec_again, argv);
	spin_for_ever(NULL);
	return 1;
}

int main(int argc, char **argv)
{
	if (argc > 2)
		return execs(argv);
	if (argc > 1 && !strcmp(argv[1], "sleepers"))
		sleepers();
	else
		signals();
	return 0;
}
