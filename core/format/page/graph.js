// Draws the flame graph, and takes its clicks and keys.

import {childrenOf, rootBox, zoomLevel, zoomTo} from "./boxes.js";
import {comparison, frames, hasWaits, KIND, NEW, OLD} from "./data.js";
import {$, addLegend, penFor, showTip} from "./dom.js";
import {widthOf} from "./measure.js";
import {shortened} from "./names.js";
import {changeView, view} from "./view.js";
import {figures, isBeyondNoise} from "./words.js";

const ROW = 18, HUES = [30, 110, 210], MATCH = "#e8f", CUT = "#f66", NOISE = "#ddd";
const graph = $("graph");
let graphed, root, drawn, chosen, drawnZoom;

const hueOf = (kind, shade, isCaller) => `hsl(${HUES[kind] + shade} 70% ${isCaller ? 88 : 70}%)`;

function colourOf({frame, tally, level}, zoomed) {
	const {name, kind, matches} = frames[frame];
	if (matches)
		return MATCH;
	if (!comparison)
		return kind === KIND.process ? "#ccc" : kind === KIND.cut ? CUT
			: hueOf(kind, name.length % 5 * 4, level < zoomed);
	const lightness = Math.max(62, 85 - 80 * Math.abs(tally[NEW] - tally[OLD]) / widthOf(tally));
	return level < zoomed || !isBeyondNoise(tally) ? NOISE
		: `hsl(${tally[NEW] > tally[OLD] ? 0 : 210} 90% ${lightness}%)`;
}

function describe(box) {
	if (!box)
		return "";
	const {name, image} = frames[box.frame];
	return `${box.level < zoomLevel() ? "Zoom out to" : figures(box.tally, graphed.whole) + ":"} ${name} ${image}`;
}

function layOut(width) {
	const scale = width / widthOf(root.tally);
	drawn = [];
	for (const todo = [[root, 0, width]]; todo.length;) {
		let [box, x] = drawn[drawn.push(todo.pop()) - 1];
		for (const child of childrenOf(box, graphed)) {
			const span = widthOf(child.tally) * scale;
			if (span < 1)
				break;
			todo.push([child, x, span]);
			x += span;
		}
	}
}

function paintGraph() {
	const zoomed = zoomLevel();
	layOut(graph.clientWidth);
	const pen = penFor(graph, ROW * drawn.reduce((most, [box]) => Math.max(most, box.level + 1), 1));
	const letter = pen.measureText("m").width;
	pen.lineWidth = 2;
	for (const [box, x, span] of drawn) {
		const y = box.level * ROW, room = (span - 6) / letter | 0;
		pen.fillStyle = colourOf(box, zoomed);
		pen.fillRect(x, y, span - (span > 2), ROW - 1);
		pen.fillStyle = "#000";
		if (room > 2)
			pen.fillText(shortened(frames[box.frame].name, room), x + 3, y + 13, span - 6);
		if (box === chosen)
			pen.strokeRect(x + 1, y + 1, span - 3, ROW - 3);
	}
	$("status").textContent = !widthOf(root.tally) ? "Nothing was sampled in this selection."
		: describe(chosen) || "Click or Enter zooms, the arrow keys move, Escape zooms out.";
}

function scrollToLevel(level) {
	$("pane").scrollTop = level * ROW - $("pane").clientHeight / 2;
}

function explainWidth() {
	const time = {running: "running time", waiting: "waiting time", blame: "share of the blame for waits"}[view.mode];
	const cost = hasWaits ? time || "running and waiting time" : "cost";
	return `A frame's width is its ${comparison ? `old and new ${cost} together` : cost}, ` +
		(view.inverted ? "split below it by caller." : "with its callees.");
}

export function showGraph(measured) {
	const zoomed = zoomLevel();
	$("widths").textContent = explainWidth();
	graphed = measured;
	chosen = root = rootBox(measured);
	while (chosen && chosen.level < zoomed)
		chosen = childrenOf(chosen, measured)[0];
	if (!zoomed)
		chosen = null;
	paintGraph();
	if (zoomed !== drawnZoom)
		scrollToLevel(drawnZoom = zoomed);
}

function pointedBox({offsetX, offsetY}) {
	const hit = drawn.find(([box, x, span]) => box.level === (offsetY / ROW | 0) && x <= offsetX && offsetX < x + span);
	return hit && hit[0];
}

graph.onpointermove = event => showTip(event, describe(pointedBox(event)));
graph.onpointerleave = event => showTip(event, "");
graph.onclick = event => pointedBox(event) && changeView(zoomTo(pointedBox(event)));
graph.onkeydown = event => {
	const at = chosen || root, peers = at.parent ? childrenOf(at.parent, graphed) : [], place = peers.indexOf(at);
	const moves = {
		ArrowUp: at.parent, ArrowDown: childrenOf(at, graphed)[0],
		ArrowLeft: peers[place - 1], ArrowRight: peers[place + 1],
	};
	if (event.key === "Enter")
		changeView(zoomTo(at));
	if (!(event.key in moves) || event.altKey)
		return;
	event.preventDefault();
	chosen = moves[event.key] || at;
	paintGraph();
	scrollToLevel(chosen.level);
};

addLegend($("legend"), comparison ? [["costs more", "#f88"], ["costs less", "#8bf"], ["within noise", NOISE]]
	: [...["program", "library", "kernel"].map((name, kind) => [name, hueOf(kind, 0)]), ["cut stack", CUT]]);
