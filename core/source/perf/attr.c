//build: SOURCE_PERF
/* From the plan to the attributes of perf_event_open. */

#include "core/source/perf/perf.h"
#include "core/sys/clock.h"

#define TIMING_PERIOD_NS (4 * MILLISECOND)
#define WEIGHT_STEPS 125
#define FORMAT_LOST (1U << 4)
#define SMALL_COPY 1024

static u64 plain_sample_type(const struct perf_source *perf)
{
	return PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
	       PERF_SAMPLE_STREAM_ID |
	       (perf->source->machine->perf.pid_with_cpu ? 0 : PERF_SAMPLE_CPU);
}

static bool is_fault(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_PAGE_FAULTS ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN);
}

static void shape_stream(struct perf_source *perf, struct stream *stream, bool with_stacks)
{
	const struct perf_support *support = &perf->source->machine->perf;
	const struct plan *plan = perf->source->plan;
	const struct event *event = &stream->planned.event;
	struct perf_layout *layout = &stream->layout;
	/* Asked for its period, such an event ignores it and samples every occurrence. */
	bool periodless = !event->is_clock && !event->is_hardware;

	stream->kernel_rate = periodless && stream->planned.rate_hz && !plan->fixed_period;
	stream->redraws = support->set_period && !periodless && !plan->fixed_period;
	stream->lanes =
		plan->fixed_period || plan_has_interval(plan) || perf->lean || stream->kernel_rate
			? 1
			: 2;
	/* Faults come in bursts that no ring could hold with copies of the stack. */
	stream->takes_all = ENABLED(FEATURE_RARE_EVENTS) && stream->kernel_rate &&
			    plan->chooses_rate && !perf->lean &&
			    !(is_fault(event) && perf->needs.stack_bytes > SMALL_COPY);
	if (stream_takes_all(stream))
		stream->lanes = 2;
	stream->weight_unit = event->is_clock && event->period % WEIGHT_STEPS == 0
				      ? event->period / WEIGHT_STEPS
				      : 1;
	*layout = (struct perf_layout){ .sample_type = plain_sample_type(perf),
					.sample_id_all = support->sample_id_all,
					.big_endian = HOST_IS_BIG_ENDIAN };
	if (!periodless || stream->kernel_rate)
		layout->sample_type |= PERF_SAMPLE_PERIOD;
	if (with_stacks && (perf->needs.kernel_chain || perf->needs.user_chain))
		layout->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (with_stacks && perf->needs.register_mask) {
		layout->sample_type |= PERF_SAMPLE_REGS_USER;
		layout->register_mask = perf->needs.register_mask;
	}
	if (with_stacks && perf->needs.stack_bytes)
		layout->sample_type |= PERF_SAMPLE_STACK_USER;
	perf_draw_periods(perf, stream);
}

/* Cycles are not time, so other events get a slow clock beside them. */
static void add_timing_stream(struct perf_source *perf)
{
	struct stream *stream = &perf->streams[perf->stream_count];

	*stream = (struct stream){ .planned.event = { .name = "cpu-clock",
						      .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_CPU_CLOCK,
						      .period = TIMING_PERIOD_NS,
						      .is_clock = true } };
	stream->event = sink_event(perf->source->sink, "cpu-clock",
				   EVENT_CPU_TIME | EVENT_IS_TIMING, TIMING_PERIOD_NS);
	shape_stream(perf, stream, false);
	perf->clock_stream = perf->stream_count++;
}

int perf_plan_streams(struct perf_source *perf, struct err *err)
{
	const struct source *source = perf->source;
	bool only_clocks = true;

	perf->needs = sink_needs(source->sink);
	if (source->plan->stack_bytes && perf->needs.stack_bytes && !perf->needs.rests_on_chain)
		perf->needs.stack_bytes = source->plan->stack_bytes;
	if (!source->machine->perf.user_stack) {
		/* The unwinder takes the kernel's chain where that can be trusted. */
		perf->needs.user_chain |= perf->needs.register_mask != 0;
		perf->needs.register_mask = perf->needs.stack_bytes = 0;
	}
	if (ENABLED(FEATURE_STACK_FIT))
		perf->fit = (struct copy_fit){
			.is_wanted = perf->needs.stack_bytes && !perf->needs.rests_on_chain &&
				     !source->plan->stack_bytes,
			.sizes = { perf->needs.stack_bytes },
			.count = 1,
		};
	perf->stream_count = source->plan->event_count;
	perf->clock_stream = 0;
	perf->speedup = 1;
	for (u32 i = 0; i < perf->stream_count; i++) {
		struct stream *stream = &perf->streams[i];

		*stream = (struct stream){ .planned = source->plan->events[i] };
		stream->event = source_event_id(source, &stream->planned);
		shape_stream(perf, stream, true);
		only_clocks &= stream->planned.event.is_clock;
	}
	if (!only_clocks)
		add_timing_stream(perf);
	for (u32 i = 0; i < perf->stream_count; i++)
		if (perf->streams[i].event == NONE)
			return err_memory(err);
	return 0;
}

/* A disabled clock that counts, which every kernel has and any user may open. */
void perf_fill_plain_attr(const struct perf_source *perf, struct perf_event_attr *attr)
{
	const struct perf_support *support = &perf->source->machine->perf;

	*attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_type = plain_sample_type(perf),
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |
			       (support->format_lost ? FORMAT_LOST : 0),
		.disabled = 1,
		.exclude_kernel = !support->kernel_mode,
		.sample_id_all = support->sample_id_all,
		.use_clockid = support->clockid,
		.clockid = support->clockid ? CLOCK_MONOTONIC : 0,
	};
}

static void fill_sampling(const struct perf_source *perf, const struct descriptor *descriptor,
			  struct perf_event_attr *attr)
{
	const struct stream *stream = &perf->streams[descriptor->stream];
	const struct planned_event *planned = &stream->planned;

	attr->sample_type = stream->layout.sample_type;
	attr->freq = stream->kernel_rate && (!stream_takes_all(stream) || descriptor->lane);
	attr->sample_period = attr->freq ? planned->rate_hz : descriptor->period;
	attr->wakeup_events = plan_has_interval(perf->source->plan); /* each gap is drawn anew */
	if (!planned->filter_modes) {
		attr->exclude_user = planned->event.exclude_user;
		attr->exclude_kernel |= planned->event.exclude_kernel;
	}
	if ((attr->sample_type & PERF_SAMPLE_CALLCHAIN) &&
	    perf->source->machine->perf.callchain_filter) {
		attr->exclude_callchain_kernel = attr->exclude_kernel || !perf->needs.kernel_chain;
		attr->exclude_callchain_user = !perf->needs.user_chain;
	}
	attr->sample_regs_user = stream->layout.register_mask;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		attr->sample_stack_user = ENABLED(FEATURE_STACK_FIT)
						  ? perf->fit.sizes[descriptor->copy]
						  : perf->needs.stack_bytes;
}

bool perf_has_turn(const struct perf_source *perf, const struct descriptor *descriptor)
{
	const struct stream *stream = &perf->streams[descriptor->stream];

	return stream->lanes == 1 ||
	       descriptor->lane == (stream_takes_all(stream) ? stream->is_frequent : perf->lane);
}

u32 perf_copies_of(const struct perf_source *perf, u32 stream)
{
	return ENABLED(FEATURE_STACK_FIT) &&
			       perf->streams[stream].layout.sample_type & PERF_SAMPLE_STACK_USER
		       ? perf->fit.count
		       : 1;
}

bool perf_has_present_copy(const struct perf_source *perf, const struct descriptor *descriptor)
{
	return perf_copies_of(perf, descriptor->stream) == 1 ||
	       descriptor->copy == perf->fit.current;
}

int perf_fill_attr(const struct perf_source *perf, const struct descriptor *descriptor, i32 tid,
		   struct perf_event_attr *attr)
{
	const struct machine *machine = perf->source->machine;
	const struct target *target = perf->source->target;
	bool runs = descriptor->stream == TRACKER ||
		    (perf_has_turn(perf, descriptor) && perf_has_present_copy(perf, descriptor));

	perf_fill_plain_attr(perf, attr);
	attr->inherit = !target->system && target->follow && descriptor->lane != ANCHOR;
	attr->enable_on_exec = runs && target->command_held && tid == target->command_pid;
	attr->disabled = !runs || attr->enable_on_exec;
	if (descriptor->tracks) {
		attr->mmap = attr->comm = attr->task = 1;
		attr->mmap2 = machine->perf.mmap2;
		attr->comm_exec = machine->perf.comm_exec;
		attr->build_id = machine->perf.build_id;
	}
	if (descriptor->stream == TRACKER)
		return 0;
	fill_sampling(perf, descriptor, attr);
	return event_encode(&perf->streams[descriptor->stream].planned.event, machine,
			    (u32)perf->posts.at[descriptor->post].cpu, attr);
}
