// The boxes of the flame graph. One is split only when it shows, which keeps huge profiles quick.

import {ALL} from "./data.js";
import {addTally, emptyTally, tallyAt, widthAt, widthOf} from "./measure.js";
import {paths} from "./paths.js";
import {endingFrames, view} from "./view.js";

const newBox = (frame, parent, tally) => ({frame, parent, tally, level: parent ? parent.level + 1 : 0});

function calleesOf(box, {total}) {
	const found = [];
	for (let path = paths.firstCallee[box.path]; path; path = paths.next[path])
		if (widthAt(total, path))
			found.push({...newBox(paths.frame[path], box, tallyAt(total, path)), path});
	return found;
}

// An inverted box holds pairs: the leaf of a stack, and the path that the next level comes from.
function callersOf(box, {self}) {
	const found = new Map();
	for (let at = 0; at < box.stacks.length; at += 2) {
		const leaf = box.stacks[at], path = box.stacks[at + 1], frame = paths.frame[path];
		if (!path)
			continue;
		if (!found.has(frame))
			found.set(frame, {...newBox(frame, box, emptyTally()), stacks: []});
		addTally(found.get(frame).tally, 0, self, leaf);
		found.get(frame).stacks.push(leaf, paths.caller[path]);
	}
	return [...found.values()];
}

export function rootBox(measured) {
	const stacks = [];
	for (let path = 0; view.inverted && path < paths.caller.length; path++)
		if (widthAt(measured.self, path))
			stacks.push(path, path);
	return {...newBox(ALL, null, tallyAt(measured.total, 0)), path: 0, stacks};
}

export function childrenOf(box, measured) {
	if (!box.children)
		box.children = (view.inverted ? callersOf : calleesOf)(box, measured)
			.sort((a, b) => widthOf(b.tally) - widthOf(a.tally) || a.frame - b.frame);
	return box.children;
}

export const zoomLevel = () => view.inverted ? endingFrames().length : paths.depth[+view.zoom] || 0;

// The change of view that zooms to a box.
export function zoomTo(box) {
	const ending = [];
	if (!box.level)
		return {zoom: "", ending: ""};
	if (!view.inverted)
		return {zoom: box.path};
	for (; box.level; box = box.parent)
		ending.unshift(box.frame);
	return {ending: ending.join("-")};
}
