/* A stand-in for Android's run-as, to be installed set-uid. It knows two packages. */
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define APP_USER 10123

int main(int argc, char **argv)
{
	if (argc < 3 || strcmp(argv[1], "com.example.myapplication") != 0) {
		fprintf(stderr, "run-as: %s: %s\n",
			argc > 1 && !strcmp(argv[1], "com.example.release")
				? "package not debuggable"
				: "unknown package",
			argv[1]);
		return 1;
	}
	if (setgid(APP_USER) || setuid(APP_USER) || chdir("/data/data/com.example.myapplication"))
		return 1;
	prctl(PR_SET_DUMPABLE, 1);
	execvp(argv[2], argv + 2);
	return 1;
}
