//kconfig: config UNWIND_GENERATED
//kconfig:	bool "Stacks through generated code that keeps no frame pointer"
//kconfig:	depends on UNWIND_CODE
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Reads such code from the process. Without this, it is taken to keep one.

#include "core/unwind/site.h"

static bool infer(struct site_finder *finder, isa_word address, bool is_caller, struct rule *rule)
{
	struct code *code = &finder->code;

	if (!code_is_aligned(code, address))
		return false;
	/* Interpreters return to places that follow no call, with any number of words pushed. */
	if (is_caller && !code_matches(code, address, ANY_CALL))
		return false;
	if (!analyse_generated_code(&finder->analysis, code, address, is_caller, rule))
		return false;
	site_prefer_record(code->isa, rule);
	/* The usual layout says the same, and stays true when other code takes this one's place. */
	return !isa_has_frame_chain(code->isa) || rule->caller[SLOT_SP].base == SLOT_SP;
}

bool site_find_generated(struct site_finder *finder, const struct isa *isa,
			 const struct mapping *mapping, i32 pid, isa_word address, bool is_caller,
			 struct site *site)
{
	struct code *code = &finder->code;
	bool thumb = isa_is_arm(isa) && address & 1;

	address -= thumb;
	code_open(code, isa, NULL, thumb);
	code->mapping = mapping;
	code->pid = pid;
	if (!code_at(code, address - is_caller))
		return false;
	if (isa_is_arm(isa) && !is_caller && !thumb)
		code->thumb = code_looks_like_thumb(code, address);
	*site = (struct site){ .kind = RULE_NONE };
	if (infer(finder, address, is_caller, &site->rule)) {
		site->kind = RULE_INFERRED;
		site->flags = SITE_GENERATED;
		site_look_for_record(isa, site);
	} else {
		site->flags = SITE_UNREAD;
	}
	return true;
}
