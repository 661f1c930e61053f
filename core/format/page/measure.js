// Adds up what the view selects. A tally holds the new weight, the old weight, the samples, and
// the weight of its waits.

import {counts, data, frames, KIND, moments, NEW, OLD} from "./data.js";
import {isOutermost, paths, pathsThrough} from "./paths.js";
import {endingFrames, hasSpan, view} from "./view.js";

export const SAMPLES = 2, WAITING = 3;
const TALLY = 4;

export const emptyTally = () => [0, 0, 0, 0];
export const tallyAt = (list, id) =>
	[list[TALLY * id + NEW], list[TALLY * id + OLD], list[TALLY * id + SAMPLES], list[TALLY * id + WAITING]];
export const widthOf = tally => tally[NEW] + tally[OLD];
export const widthAt = (list, id) => list[TALLY * id] + list[TALLY * id + 1];

export function addTally(to, toId, from, fromId) {
	toId *= TALLY;
	fromId *= TALLY;
	to[toId + NEW] += from[fromId + NEW];
	to[toId + OLD] += from[fromId + OLD];
	to[toId + SAMPLES] += from[fromId + SAMPLES];
	to[toId + WAITING] += from[fromId + WAITING];
}

export const passesMenus = thread =>
	(!view.process || thread.process === view.process) && (!view.thread || thread.id === +view.thread);

const isOfMode = count => !view.mode || !count.state === (view.mode === "running");

// The path that each count goes to, or -1. A drag leaves them as they are.
const targets = new Int32Array(counts.length), isWait = new Uint8Array(counts.length);
let targetsFor;
function aimCounts() {
	const key = JSON.stringify([view.process, view.thread, view.mode]);
	if (key === targetsFor)
		return;
	targetsFor = key;
	counts.forEach((count, id) => {
		targets[id] = !passesMenus(count.thread) || !isOfMode(count) ? -1 : view.mode === "blame" ? count.blamed : count.path;
		isWait[id] = count.state;
	});
}

// A wait gives the part of it that lies in the span.
function addSpan(self) {
	const from = Math.round(view.from * 1e6), to = Math.round(view.to * 1e6);
	for (let id = 0; id < moments.length; id++) {
		const time = moments.time[id], lasts = moments.lasts[id], path = targets[moments.count[id]];
		if (path < 0 || time >= to || time + lasts < from)
			continue;
		const part = lasts ? (Math.min(time + lasts, to) - Math.max(time, from)) / lasts : 1;
		self[TALLY * path] += part * moments.weight[id];
		self[TALLY * path + SAMPLES] += lasts ? part * moments.weight[id] / data.period : moments.samples[id];
		if (isWait[moments.count[id]])
			self[TALLY * path + WAITING] += part * moments.weight[id];
	}
}

function addWholeRun(self) {
	counts.forEach((count, id) => {
		if (targets[id] >= 0) {
			self[TALLY * targets[id] + count.side] += count.weight;
			self[TALLY * targets[id] + SAMPLES] += count.samples;
			self[TALLY * targets[id] + WAITING] += count.state && count.weight;
		}
	});
}

function endsIn(id, ending) {
	for (const frame of ending) {
		if (paths.frame[id] !== frame)
			return false;
		id = paths.caller[id];
	}
	return true;
}

function keepZoomed(self) {
	const zoom = +view.zoom, ending = endingFrames(), inside = pathsThrough(id => id === zoom);
	for (let id = 0; id < inside.length; id++)
		if (!inside[id] || !endsIn(id, ending))
			self.fill(0, TALLY * id, TALLY * (id + 1));
}

export function sumOfPaths(self, marks) {
	const sum = emptyTally();
	for (let id = 0; id < paths.caller.length; id++)
		if (!marks || marks[id])
			addTally(sum, 0, self, id);
	return sum;
}

function rowsOfFunctions(self, total) {
	const selves = new Float64Array(TALLY * frames.length), totals = selves.slice(), rows = [];
	for (let id = 0; id < paths.caller.length; id++) {
		if (!widthAt(total, id))
			continue;
		addTally(selves, paths.frame[id], self, id);
		if (isOutermost[id])
			addTally(totals, paths.frame[id], total, id);
	}
	frames.forEach((frame, id) => {
		if (frame.kind < KIND.cut && widthAt(totals, id))
			rows.push({id, frame, self: tallyAt(selves, id), total: tallyAt(totals, id)});
	});
	// Rows that tie in the chosen column keep this order.
	return rows.sort((a, b) => widthOf(b.total) - widthOf(a.total));
}

function withCallees(self) {
	const total = self.slice();
	for (let id = paths.caller.length - 1; id; id--)
		addTally(total, paths.caller[id], total, id);
	return total;
}

// Shares are shares of `whole`, which a zoom does not change.
export function measure() {
	aimCounts();
	const self = new Float64Array(TALLY * paths.caller.length);
	(hasSpan() && moments.length ? addSpan : addWholeRun)(self);
	const whole = sumOfPaths(self);
	if (view.zoom || view.ending)
		keepZoomed(self);
	const total = withCallees(self);
	return {whole, self, total, rows: rowsOfFunctions(self, total)};
}

// The callers and the callees of a function, each with the stacks that hold that call.
export function measureCalls(frame, self) {
	const sides = [new Map(), new Map()];
	const note = (side, other, leaf) => {
		if (!side.has(other))
			side.set(other, {id: other, frame: frames[other], total: emptyTally(), leaf: -1});
		const row = side.get(other);
		if (row.leaf !== leaf)
			addTally(row.total, 0, self, row.leaf = leaf);
	};
	pathsThrough(id => paths.frame[id] === frame).forEach((holds, leaf) => {
		for (let id = holds && widthAt(self, leaf) ? leaf : 0; id; id = paths.caller[id]) {
			const caller = paths.frame[paths.caller[id]];
			if (paths.frame[id] === frame && frames[caller].kind !== KIND.process)
				note(sides[0], caller, leaf);
			if (caller === frame)
				note(sides[1], paths.frame[id], leaf);
		}
	});
	return sides.map(side => [...side.values()].sort((a, b) => widthOf(b.total) - widthOf(a.total)));
}
