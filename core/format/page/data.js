// The profile, as page.c wrote it.

export const data = JSON.parse(document.getElementById("data").text);
export const comparison = data.comparison;
export const NEW = 0, OLD = 1;
export const KIND = {program: 0, library: 1, kernel: 2, cut: 3, process: 4};

export const frames = data.frames.map(([name, image, kind]) => ({name, image, kind}));
export const ALL = frames.push({name: "all", image: "", kind: KIND.process}) - 1;

// A task is a thread under one name and in one state, and state 0 is running.
const threadsByKey = new Map(), framesOfProcesses = new Map();
export const tasks = data.tasks.map(([process, name, pid, tid, state]) => {
	const key = JSON.stringify([process, pid, tid > 0 ? tid : name]);
	if (!threadsByKey.has(key))
		threadsByKey.set(key, {id: threadsByKey.size, process, weight: 0, running: 0, labelWeight: 0});
	if (!framesOfProcesses.has(process))
		framesOfProcesses.set(process, frames.push({name: process, image: "", kind: KIND.process}) - 1);
	const label = tid > 0 ? `${name} (${tid})` : name;
	return {thread: threadsByKey.get(key), label, state, frame: framesOfProcesses.get(process), weight: 0};
});

export const counts = [];
for (let at = 0; at < data.counts.length; at += 6) {
	const [node, task, side, samples, weight, cause] = data.counts.slice(at, at + 6);
	const {thread, state, frame} = tasks[task];
	counts.push({node, thread, state, frame, side, samples, weight, cause, path: 0, blamed: 0});
	tasks[task].weight += weight;
}

// A thread that has changed its name, as most do at their start, goes by the one that it had most.
for (const {thread, label, state, weight} of tasks) {
	thread.weight += weight;
	thread.running += state ? 0 : weight;
	if (weight > thread.labelWeight)
		Object.assign(thread, {label, labelWeight: weight});
}

export const threads = [...threadsByKey.values()].filter(thread => thread.weight)
	.sort((a, b) => b.running - a.running || b.weight - a.weight);
export const hasWaits = counts.some(count => count.state);

// Times and lengths are in microseconds. Only a wait has a length.
const momentCount = (data.moments || []).length / 3;
export const moments = {
	length: momentCount,
	time: new Float64Array(momentCount),
	count: new Uint32Array(momentCount),
	weight: new Float64Array(momentCount),
	samples: new Uint32Array(momentCount).fill(1),
	lasts: new Float64Array(momentCount),
};
for (let id = 0, time = 0; id < momentCount; id++) {
	moments.time[id] = time += data.moments[3 * id];
	moments.count[id] = data.moments[3 * id + 1];
	moments.weight[id] = data.moments[3 * id + 2] * data.weight_unit;
}
for (let at = 0, id = 0; momentCount && at < data.unusual_moments.length; at += 3) {
	id += data.unusual_moments[at];
	moments.samples[id] = data.unusual_moments[at + 1];
	moments.lasts[id] = data.unusual_moments[at + 2];
}
