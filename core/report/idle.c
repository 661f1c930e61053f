#include "core/report/idle.h"

#include "core/base/text.h"

/* Parts of names in the idle loop and its entry, exit and tick paths; ^ ties one to the start. */
static const char idle_parts[] = "idle halt wait wfi sleep suspend psci nohz tick timer clock "
				 "ktime sched task_switch rcu irq_en irq_ex irq_res spin_ smccc "
				 "^sbi_ ^cpu ^ct_ ^menu_ ^teo_ ^switch_ ^pm_ ^read_tsc ^native_ ";

bool is_idle_function(const char *name)
{
	char anchored[128], part[16];

	TEXT_FORMAT(anchored, "^%s", name + strspn(name, "_"));
	for (const char *at = idle_parts; *at; at += strlen(part) + 1) {
		text_copy(part, strcspn(at, " ") + 1, at);
		if (strcasestr(anchored, part))
			return true;
	}
	return false;
}
