/* Prints "PMU EVENT CODE" for all that libpfm4 knows: the oracle for the CPU backends' tables. */
#include <perfmon/pfmlib.h>
#include <stdio.h>

int main(void)
{
	if (pfm_initialize() != PFM_SUCCESS)
		return 1;
	for (int id = 0; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS)
			continue;
		for (int i = pmu.first_event; i != -1; i = pfm_get_event_next(i)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			if (pfm_get_event_info(i, PFM_OS_NONE, &event) == PFM_SUCCESS)
				printf("%s %s %llx\n", pmu.name, event.name,
				       (unsigned long long)event.code);
		}
	}
	return 0;
}
