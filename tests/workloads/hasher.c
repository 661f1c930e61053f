/* Spends its time in the kernel module sha3_generic, through the kernel's hashing sockets. */
#include <linux/if_alg.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
	static char block[65536];
	struct sockaddr_alg address = { AF_ALG, "hash", .salg_name = "sha3-512-generic" };
	int algorithm = socket(AF_ALG, SOCK_SEQPACKET, 0), hash;

	if (bind(algorithm, (struct sockaddr *)&address, sizeof(address)))
		return 1;
	hash = accept(algorithm, NULL, NULL);
	for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;)
		if (write(hash, block, sizeof(block)) < 0)
			return 1;
	return 0;
}
