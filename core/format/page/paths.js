// Every call path once, as a tree under path 0. A caller comes before its callees.

import {ALL, comparison, counts, data, frames} from "./data.js";

export const paths = {caller: [-1], frame: [ALL], depth: [0], firstCallee: [0], next: [0]};

const pathIds = new Map();
function pathBelow(caller, frame) {
	const key = caller * frames.length + frame;
	let id = pathIds.get(key);
	if (id === undefined) {
		id = paths.caller.push(caller) - 1;
		paths.frame.push(frame);
		paths.depth.push(paths.depth[caller] + 1);
		paths.next.push(paths.firstCallee[caller]);
		paths.firstCallee.push(0);
		paths.firstCallee[caller] = id;
		pathIds.set(key, id);
	}
	return id;
}

// Each node remembers its path under the root that it was last wanted for.
const nodeRoots = new Int32Array(data.nodes.length / 2).fill(-1);
const nodePaths = new Int32Array(nodeRoots.length);
function pathOfNode(root, node) {
	if (nodeRoots[node] !== root) {
		const back = data.nodes[2 * node];
		nodePaths[node] = pathBelow(back ? pathOfNode(root, node - back) : root, data.nodes[2 * node + 1]);
		nodeRoots[node] = root;
	}
	return nodePaths[node];
}

// Two builds need not have one process name, and a cause may lie in another process.
for (const count of counts)
	count.path = pathOfNode(comparison ? 0 : pathBelow(0, count.frame), count.node);
for (const count of counts)
	count.blamed = count.cause ? pathOfNode(0, count.cause - 1) : count.path;
pathIds.clear();

// A function that recurses counts only at its outermost call.
export const isOutermost = new Uint8Array(paths.caller.length);
{
	const open = new Uint32Array(frames.length);
	for (const todo = [0]; todo.length;) {
		const id = todo.pop();
		if (id < 0) {
			open[paths.frame[~id]]--;
			continue;
		}
		isOutermost[id] = !open[paths.frame[id]]++;
		todo.push(~id);
		for (let callee = paths.firstCallee[id]; callee; callee = paths.next[callee])
			todo.push(callee);
	}
}

// Marks the paths that pass the test, or lie below one that does.
export function pathsThrough(test) {
	const marks = new Uint8Array(paths.caller.length);
	for (let id = 0; id < marks.length; id++)
		marks[id] = id && marks[paths.caller[id]] || test(id);
	return marks;
}
