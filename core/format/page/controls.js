// The search box, the menus and the page's keys.

import {comparison, data, frames, hasWaits, KIND, threads} from "./data.js";
import {$, add, emptied} from "./dom.js";
import {sumOfPaths} from "./measure.js";
import {paths, pathsThrough} from "./paths.js";
import {changeView, view} from "./view.js";
import {figures, percent} from "./words.js";

let menuProcess, searched;

function fillMenu(id, first, entries) {
	add(emptied(id), "option", first).value = "";
	for (const [value, text] of entries)
		add($(id), "option", text).value = value;
}

export function showControls() {
	if (menuProcess !== view.process)
		fillMenu("thread", "All threads", threads.filter(thread => !view.process || thread.process === view.process)
			.map(thread => [thread.id, thread.label]));
	menuProcess = view.process;
	for (const id of ["search", "process", "thread", "mode"])
		if ($(id).value !== view[id])
			$(id).value = view[id];
	$("inverted").checked = view.inverted;
}

// Marks the functions whose name or image matches. False if nothing is searched for.
export function applySearch({self, whole}) {
	const words = view.search.toLowerCase().split("|").map(word => word.trim()).filter(word => word);
	for (const frame of searched === view.search ? [] : frames)
		frame.matches = frame.kind !== KIND.process &&
			words.some(word => frame.name.toLowerCase().includes(word) || frame.image.toLowerCase().includes(word));
	searched = view.search;
	$("matched").value = !words.length ? "" : "Matched: " +
		(comparison ? figures : percent)(sumOfPaths(self, pathsThrough(id => frames[paths.frame[id]].matches)), whole);
	return words.length > 0;
}

fillMenu("process", "All processes", [...new Set(threads.map(thread => thread.process))].map(name => [name, name]));
$("mode").hidden = !hasWaits;
$("mode").lastElementChild.disabled = !data.knows_wakers;

document.forms[0].onsubmit = () => false;
$("search").oninput = () => changeView({search: $("search").value}, view.search);
$("process").onchange = () => changeView({process: $("process").value, thread: "", zoom: "", ending: ""});
$("thread").onchange = () => changeView({thread: $("thread").value});
$("inverted").onchange = () => changeView({inverted: $("inverted").checked ? 1 : ""});
// Blame has paths of its own.
$("mode").onchange = () => changeView({
	mode: $("mode").value,
	...[view.mode, $("mode").value].includes("blame") && {zoom: "", ending: ""},
});

addEventListener("keydown", event => {
	const button = {"i": "inverted", "+": "closer", "-": "further", "[": "earlier", "]": "later"}[event.key];
	if (event.ctrlKey || event.metaKey || event.altKey)
		return;
	if (event.target.matches("#search,[type=number],select")) {
		if (event.key === "Escape" && event.target === $("search"))
			changeView({search: ""});
	} else if (event.key === "Escape") {
		changeView({zoom: "", ending: ""});
	} else if (event.key === "/") {
		event.preventDefault();
		$("search").focus();
	} else if (button) {
		$(button).click();
	}
});
