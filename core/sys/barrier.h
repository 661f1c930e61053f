#pragma once

#include <pthread.h>

/* Earlier reads are done before any later read or write. */
static inline void sys_order_memory(void)
{
#if defined(__arm__) && __ARM_ARCH < 7
	/* The compiler would call the kernel's page of helpers, which later kernels may lack. */
	pthread_spinlock_t lock;

	pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
	pthread_spin_lock(&lock);
	pthread_spin_unlock(&lock);
#else
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
}
