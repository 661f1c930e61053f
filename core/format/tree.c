//kconfig: config FEATURE_CALL_GRAPH
//kconfig:	bool "report: totals with callees, --tree and --callers"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT

#include "core/base/text.h"
#include "core/format/calls.h"
#include "core/format/names.h"
#include "core/format/text.h"
#include "core/sys/memory.h"

#define NUMBERS_WIDTH 16
#define MAX_GUIDES 13 /* levels of branching that are drawn; names need the rest of the line */
#define GUIDE_WIDTH 3

/* A call path in which a function that calls itself appears once. */
struct branch {
	struct node_key key;
	u32 id;
	u64 self, total;
};

struct tree {
	const struct view *view;
	struct out *out;
	TABLE(struct branch) branches;
	char guides[MAX_GUIDES * GUIDE_WIDTH + 1];
};

static bool grow(struct tree *tree, u32 *branch_of)
{
	const struct report *report = tree->view->report;

	for (u32 node = 0; node < report->nodes.len; node++) {
		struct node_key key = report->nodes.at[node].key;
		u32 id;

		if (key.caller != NONE)
			key.caller = branch_of[key.caller];
		id = key.caller != NONE && tree->branches.at[key.caller].key.place == key.place
			     ? key.caller
			     : table_intern(&tree->branches, &key);
		if (id == NONE)
			return false;
		tree->branches.at[id].id = branch_of[node] = id;
	}
	vec_each(&report->counts, count)
		if (count->key.event == tree->view->event)
			tree->branches.at[branch_of[count->key.node]].self += count->tally.weight;
	for (u32 id = tree->branches.len; id--;) {
		struct branch *branch = &tree->branches.at[id];

		branch->total += branch->self;
		if (branch->key.caller != NONE)
			tree->branches.at[branch->key.caller].total += branch->total;
	}
	return true;
}

static int compare_branches(const void *first, const void *second)
{
	const struct branch *a = first, *b = second;

	if (a->key.caller != b->key.caller)
		return a->key.caller < b->key.caller ? -1 : 1;
	if (a->total != b->total)
		return a->total < b->total ? 1 : -1;
	return a->id < b->id ? -1 : 1;
}

static u32 first_callee(const struct tree *tree, u32 caller)
{
	u32 low = 0, high = tree->branches.len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (tree->branches.at[middle].key.caller < caller)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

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
	u32 at = first_callee(tree, caller);

	while (is_shown(tree, at, caller) && !is_shown(tree, at + 1, caller)) {
		write_branch(tree, &tree->branches.at[at], "");
		caller = tree->branches.at[at].id;
		at = first_callee(tree, caller);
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
	u32 *branch_of = sys_alloc(((size_t)view->report->nodes.len + 1) * sizeof(u32));
	bool grown = branch_of && grow(&tree, branch_of);
	char number[DECIMAL_BYTES];

	if (grown) {
		vec_sort(&tree.branches, compare_branches);
		text_write_header(view, out);
		out_text(out, " total    self  function, below its caller\n");
		write_callees(&tree, NONE);
		if (view->min_percent > 0)
			out_printf(
				out,
				"\nPaths under %s%% are left out; --percent-limit changes that.\n",
				text_decimal(number, view->min_percent, 2));
		text_write_footer(view, out);
	}
	sys_free(branch_of);
	table_free(&tree.branches);
	return grown ? 0 : err_memory(err);
}
