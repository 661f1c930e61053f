// What the page is of, what is wrong with it, and what it shows now.

import {comparison, counts, data, frames, moments, NEW, OLD, threads} from "./data.js";
import {$, add, emptied} from "./dom.js";
import {tallyAt} from "./measure.js";
import {paths} from "./paths.js";
import {changeView, endingFrames, hasSpan, view} from "./view.js";
import {change, cost, figures, isBeyondNoise, plural} from "./words.js";

const title = document.querySelector("h1"), about = $("remarks"), notes = $("notes");

function headComparison() {
	const whole = [0, 0];
	for (const count of counts)
		whole[count.side] += count.weight;
	document.body.className = "compares";
	const isReal = isBeyondNoise(whole);
	add(title, "b", isReal ? change(whole) : "No change beyond noise", !isReal ? "note" : whole[NEW] > whole[OLD] ? "more" : "less");
	title.append(` in ${data.event}: ${cost(whole[OLD])} \u2192 ${cost(whole[NEW])}`);
	add(about, "p", `Old: ${comparison.old_origin}. New: ${data.origin}. The recordings' verdict: ${data.verdict}.`);
}

// The command that was recorded, or else the busiest processes.
function subject() {
	const command = data.settings.match(/(?:^| )-- (?:.*\/)?(.+)/);
	const names = [...new Set(threads.map(thread => thread.process))];
	return command ? command[1] : names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
}

function headProfile() {
	add(title, "b", data.verdict, data.verdict);
	title.append(" Profile of " + (subject() || "nothing"));
	add(about, "p", `${plural(data.samples, "sample")} of ${data.event} in ${data.seconds} s, ` +
		`${data.idle_samples} idle, ${data.lost} lost. Made from ${data.origin}. ${data.settings && "Run: " + data.settings}`);
}

function addRemark(label, severity, text, parent = about) {
	const line = add(parent, "p");
	add(line, "b", label, severity);
	line.append(" " + text);
}

(comparison ? headComparison : headProfile)();
document.title = title.textContent;
if (data.selection)
	addRemark("filtered", "note", `This page holds only what ${data.selection} chose.`);
if (!data.has_stacks)
	addRemark("no stacks", "note", "The graph has no callers because none were recorded. \u2192 Record with -g.");
if (moments.length && data.timeline.to - data.timeline.from < 0.98 * data.seconds)
	addRemark("timeline", "note", "Only the newest samples kept their times. \u2192 Raise --timeline.");
data.findings.forEach(({code, severity, message, advice}, index) => {
	const run = comparison ? ["", "New run: ", "Old run: ", "Both runs: "][comparison.finding_sides[index]] : "";
	addRemark(code, severity, `${run}${message} \u2192 ${advice}`, severity === "note" ? notes : about);
});

// Notes do not change the verdict, so they are folded, and the graph comes sooner.
const noteCodes = data.findings.filter(({severity}) => severity === "note").map(({code}) => code);
notes.hidden = !noteCodes.length;
notes.firstChild.append(`${plural(noteCodes.length, "note")}: ${[...new Set(noteCodes)].join(", ")}`);

export function showScope({whole, total}) {
	const line = emptied("shown"), zoomed = [paths.frame[+view.zoom || -1], endingFrames().pop()]
		.filter(frame => frames[frame]).map(frame => frames[frame].name);
	line.append(`${hasSpan() && moments.length ? `From ${view.from} to ${view.to} s` : "Whole run"}: ${figures(whole, whole).replace(/^[\d.]+%, /, "")}.`);
	if (!zoomed.length)
		return;
	line.append(` Graph and table are zoomed to ${zoomed.join(" and ")}: ${figures(tallyAt(total, 0), whole)}. `);
	add(line, "button", "Zoom out (Escape)").onclick = () => changeView({zoom: "", ending: ""});
}
