//kconfig: config FEATURE_CALL_GRAPH
//kconfig:	bool "report: totals with callees, --tree and --callers"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT

#include "core/base/text.h"
#include "core/format/branches.h"
#include "core/format/calls.h"
#include "core/format/names.h"
#include "core/format/text.h"

#define NUMBERS_WIDTH 16
#define MAX_GUIDES 13 /* levels of branching that are drawn; names need the rest of the line */
#define GUIDE_WIDTH 3

struct tree {
	const struct view *view;
	struct out *out;
	branch_table branches;
	char guides[MAX_GUIDES * GUIDE_WIDTH + 1];
};

static double percent_of(const struct tree *tree, u64 weight)
{
	return 100 * (double)weight / (double)view_event(tree->view)->busy.weight;
}

static bool is_shown(const struct tree *tree, u32 at, u32 caller)
{
	return at < tree->branches.len && tree->branches.at[at].key.caller == caller &&
	       tree->branches.at[at].total &&
	       percent_of(tree, tree->branches.at[at].total) >= tree->view->min_percent;
}

static void write_branch(const struct tree *tree, const struct branch *branch, const char *fork)
{
	char total[DECIMAL_BYTES], self[DECIMAL_BYTES] = "";

	if (branch->self) {
		text_decimal(self, percent_of(tree, branch->self), 1);
		TEXT_APPEND(self, "%%");
	}
	out_printf(tree->out, "%5s%%  %6s  %s%s",
		   text_decimal(total, percent_of(tree, branch->total), 1), self, tree->guides,
		   fork);
	out_name_fitted(tree->out, report_label(tree->view->report, branch->key.place),
			text_room(NUMBERS_WIDTH + (u32)(strlen(tree->guides) + strlen(fork))));
	out_char(tree->out, '\n');
}

/* Only a fork indents, so that deep stacks still fit. Recursion is as deep as the forks nest. */
static void write_callees(struct tree *tree, u32 caller) /* NOLINT(misc-no-recursion) */
{
	size_t length = strlen(tree->guides);
	u32 at = branches_first_callee(&tree->branches, caller);

	while (is_shown(tree, at, caller) && !is_shown(tree, at + 1, caller)) {
		write_branch(tree, &tree->branches.at[at], "");
		caller = tree->branches.at[at].id;
		at = branches_first_callee(&tree->branches, caller);
	}
	for (; is_shown(tree, at, caller); at++) {
		bool last = !is_shown(tree, at + 1, caller);

		write_branch(tree, &tree->branches.at[at], last ? "`- " : "|- ");
		TEXT_APPEND(tree->guides, last ? "   " : "|  ");
		write_callees(tree, tree->branches.at[at].id);
		tree->guides[length] = 0;
	}
}

int calls_write_tree(const struct view *view, struct out *out, struct err *err)
{
	struct tree tree = { .view = view, .out = out };
	char number[DECIMAL_BYTES];

	if (!branches_grow(&tree.branches, view))
		return err_memory(err);
	text_write_header(view, out);
	out_text(out, " total    self  function, below its caller\n");
	write_callees(&tree, NONE);
	if (view->min_percent > 0)
		out_printf(out, "\nPaths under %s%% are left out; --percent-limit changes that.\n",
			   text_decimal(number, view->min_percent, 2));
	text_write_footer(view, out);
	table_free(&tree.branches);
	return 0;
}
