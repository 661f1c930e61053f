// The timeline's controls: choosing a span, and zooming.

import {data, frames, hasWaits, moments, threads} from "./data.js";
import {$, add, addLegend, emptied, showTip} from "./dom.js";
import {passesMenus} from "./measure.js";
import {shortened} from "./names.js";
import {BURST, MARK, paintTracks, STATES} from "./tracks.js";
import {changeView, hasSpan, previewView, view} from "./view.js";
import {plural} from "./words.js";

const MOST_TRACKS = 12, MOST_EVENTS = 5, LEAST_SECONDS = 0.002, LEAST_DRAG = 3;
const plot = $("plot"), reach = data.timeline;
let paintedFor, dragStart;

const inReach = seconds => Math.min(Math.max(seconds, reach.from), reach.to);
const rounded = seconds => +seconds.toFixed(5);
const visibleSpan = () => +view.right > +view.left ? [+view.left, +view.right] : [reach.from, reach.to];
const spanOf = (a, b) => ({from: rounded(Math.min(a, b)), to: rounded(Math.max(a, b))});

function secondsAt({clientX}) {
	const [left, right] = visibleSpan(), box = plot.getBoundingClientRect();
	return inReach(left + (clientX - box.x) / box.width * (right - left));
}

function zoomTimeline(factor, fixed) {
	const [left, right] = visibleSpan();
	factor = Math.max(factor, LEAST_SECONDS / (right - left));
	if (fixed === undefined)
		fixed = (left + right) / 2;
	return {left: rounded(inReach(fixed + (left - fixed) * factor)), right: rounded(inReach(fixed + (right - fixed) * factor))};
}

// Moves by that part of what shows.
function panTimeline(part) {
	const [left, right] = visibleSpan();
	const by = Math.min(Math.max(part * (right - left), reach.from - left), reach.to - right);
	return {left: rounded(left + by), right: rounded(right + by)};
}

// The first step in goes to the chosen span.
function zoomIn() {
	const [left, right] = visibleSpan();
	changeView(hasSpan() && view.to - view.from < right - left ? {left: view.from, right: view.to} : zoomTimeline(1 / 2));
}

function showTracks() {
	const chosen = threads.filter(thread => passesMenus(thread)), names = emptied("names");
	const own = chosen.length > MOST_TRACKS ? MOST_TRACKS - 1 : chosen.length;
	for (const thread of chosen.slice(0, own)) {
		const button = add(names, "button", thread.label);
		button.title = `${thread.label} of ${thread.process}`;
		button.onclick = () => changeView({thread: view.thread ? "" : thread.id});
	}
	if (own < chosen.length)
		add(names, "div", `${chosen.length - own} other threads`);
	const places = new Map(chosen.map((thread, place) => [thread, Math.min(place, own)]));
	paintTracks($("tracks"), places, names.children.length, ...visibleSpan());
}

export function showTimeline() {
	if (!moments.length)
		return;
	const [left, right] = visibleSpan(), place = seconds => 100 * seconds / (right - left) + "%";
	const key = [left, right, view.process, view.thread, plot.clientWidth].join();
	if (key !== paintedFor)
		showTracks();
	paintedFor = key;
	$("from").value = hasSpan() ? view.from : rounded(reach.from);
	$("to").value = hasSpan() ? view.to : rounded(reach.to);
	$("earlier").hidden = $("later").hidden = right - left > 0.999 * (reach.to - reach.from);
	$("span").hidden = !hasSpan();
	Object.assign($("span").style, {left: place(view.from - left), width: place(view.to - view.from)});
}

function eventNear(pointer) {
	const [left, right] = visibleSpan(), at = secondsAt(pointer), slack = 4 * (right - left) / plot.clientWidth;
	const mark = data.marks.find(each => Math.abs(each.start - at) < slack);
	const burst = data.bursts.find(each => each.start - slack < at && at < each.start + each.seconds + slack);
	return `${at.toFixed(4)} s${mark ? ", mark: " + mark.text : ""}${burst ? ", burst: " + frames[burst.frame].name : ""}`;
}

function listenToPlot() {
	const dragged = event => Math.abs(event.clientX - dragStart.clientX) < LEAST_DRAG ? {from: "", to: ""}
		: spanOf(secondsAt(dragStart), secondsAt(event));
	plot.onpointerdown = event => {
		dragStart = event.button ? null : event;
		plot.setPointerCapture(event.pointerId);
	};
	plot.onpointermove = event => {
		showTip(event, eventNear(event));
		if (dragStart)
			previewView(dragged(event));
	};
	plot.onpointerup = plot.onpointercancel = event => {
		if (dragStart)
			changeView(event.type === "pointerup" ? dragged(event) : {});
		dragStart = null;
	};
	plot.onpointerleave = event => showTip(event, "");
	plot.onwheel = event => {
		if (!event.ctrlKey && Math.abs(event.deltaX) <= Math.abs(event.deltaY))
			return;
		event.preventDefault();
		changeView(event.ctrlKey ? zoomTimeline(event.deltaY > 0 ? 1.25 : 0.8, secondsAt(event))
			: panTimeline(event.deltaX / plot.clientWidth), true);
	};
}

// A mark's span runs to the next one.
function listEvents() {
	const addEvent = (text, from, to) => {
		add($("events"), "button", text).onclick = () => changeView(spanOf(from, to));
	};
	for (const {frame, start, seconds} of data.bursts.slice(0, MOST_EVENTS))
		addEvent(`Burst at ${start.toFixed(3)} s: ${shortened(frames[frame].name, 32)}`, start, start + seconds);
	data.marks.slice(0, MOST_EVENTS).forEach(({start, text}, index) =>
		addEvent(`Mark at ${start.toFixed(3)} s: ${text}`, start, (data.marks[index + 1] || {start: reach.to}).start));
	for (const [list, noun] of [[data.bursts, "more burst"], [data.marks, "more mark"]])
		if (list.length > MOST_EVENTS)
			$("events").append(` The timeline has ${plural(list.length - MOST_EVENTS, noun)}.`);
}

$("timeline").hidden = !moments.length;
if (moments.length) {
	listenToPlot();
	listEvents();
	addLegend($("states"), hasWaits ? STATES : []);
	addLegend($("states"), data.bursts.length ? [["burst", BURST]] : []);
	addLegend($("states"), data.marks.length ? [["mark", MARK]] : []);
	$("states").append("Drag to choose a span.");
	$("from").onchange = $("to").onchange = () => changeView(spanOf(+$("from").value, +$("to").value));
	$("closer").onclick = zoomIn;
	$("further").onclick = () => changeView(zoomTimeline(2));
	$("earlier").onclick = () => changeView(panTimeline(-1 / 2));
	$("later").onclick = () => changeView(panTimeline(1 / 2));
	$("whole").onclick = () => changeView({from: "", to: "", left: "", right: ""});
}
