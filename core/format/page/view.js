// What the reader has chosen. All of it lives in the URL's fragment.

const DEFAULT_VIEW = {
	search: "", process: "", thread: "", mode: "", inverted: "",
	// In seconds: the span that is chosen, and the one that the timeline shows.
	from: "", to: "", left: "", right: "",
	// The path that the graph is zoomed to, and the frames that the inverted graph is.
	zoom: "", ending: "",
	sort: "", ascending: "", calls: "",
	// How many times longer than at first the tables are.
	longer: "",
};

export const view = {};
let onViewChange;

function readView() {
	const given = new URLSearchParams(location.hash.slice(1));
	for (const key in DEFAULT_VIEW)
		view[key] = given.get(key) || "";
	onViewChange();
}

// Shows a change that is still under way, such as a drag.
export function previewView(changes) {
	for (const key in changes)
		view[key] = String(changes[key]);
	onViewChange();
}

export function changeView(changes, amendsLast) {
	previewView(changes);
	const fragment = new URLSearchParams(Object.entries(view).filter(([, value]) => value)).toString();
	if (fragment !== location.hash.slice(1))
		history[amendsLast ? "replaceState" : "pushState"](null, "", "#" + fragment);
}

export function watchView(listener) {
	onViewChange = listener;
	addEventListener("hashchange", readView);
	readView();
}

export const endingFrames = () => view.ending ? view.ending.split("-").map(Number) : [];
export const hasSpan = () => view.from !== "" && +view.to > +view.from;
