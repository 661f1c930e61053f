// The table of functions, and the callers and callees of one of them.

import {comparison, data, frames, hasWaits, NEW, OLD} from "./data.js";
import {$, add, emptied} from "./dom.js";
import {measureCalls, SAMPLES, WAITING, widthOf} from "./measure.js";
import {addName} from "./names.js";
import {changeView, view} from "./view.js";
import {change, cost, isBeyondNoise, percent, plural, waitingShare} from "./words.js";

const TABLE_ROWS = 50, CALL_ROWS = 12;

// A column is its head, its text and what it sorts by.
const textColumn = (head, text) => ({head, text, key: text, isText: true});
const shareColumn = part =>
	({head: part, text: (row, whole) => percent(row[part], whole), key: row => widthOf(row[part])});
const costColumn = (head, part, side) =>
	({head, text: row => cost(row[part][side]), key: row => row[part][side]});
const waitingColumns = part => !hasWaits ? []
	: [{head: "waiting", text: row => waitingShare(row[part]), key: row => row[part][WAITING] / widthOf(row[part]) || 0}];

// Real changes come first, the largest at the top, whether up or down.
function changeColumns(part) {
	const gap = row => row[part][NEW] - row[part][OLD];
	const realFirst = size => row => isBeyondNoise(row[part]) ? size(row) : -1 / size(row);
	return [{
		head: part + " change",
		text: row => (gap(row) > 0 ? "+" : gap(row) < 0 ? "-" : "") + cost(Math.abs(gap(row))),
		key: realFirst(row => Math.abs(gap(row))),
	}, {
		head: "in percent",
		text: row => isBeyondNoise(row[part]) ? change(row[part]) : widthOf(row[part]) ? "noise" : "",
		key: realFirst(row => Math.abs(gap(row)) / row[part][OLD] || 0),
		badge: row => !isBeyondNoise(row[part]) ? "" : gap(row) > 0 ? "more" : "less",
	}, costColumn("old " + part, part, OLD), costColumn("new " + part, part, NEW)];
}

const samplesOf = row => Math.round(row.self[SAMPLES]);
const nameColumns = [textColumn("function", row => row.frame.name), textColumn("image", row => row.frame.image)];
const functionColumns = [
	...comparison ? [...changeColumns("self"), costColumn("old total", "total", OLD), costColumn("new total", "total", NEW)]
		: [shareColumn("self"), shareColumn("total"), {head: "samples", text: samplesOf, key: samplesOf},
			costColumn(data.clock ? "time" : "count", "self", NEW), ...waitingColumns("self")],
	...nameColumns,
];
const callColumns = [
	...comparison ? changeColumns("total")
		: [shareColumn("total"), costColumn(data.clock ? "time" : "count", "total", NEW), ...waitingColumns("total")],
	...nameColumns,
];

function addRest(table, columns, count) {
	const cell = add(add(add(table, "tfoot"), "tr"), "td");
	cell.colSpan = columns.length;
	add(cell, "button", `${plural(count, "more row")}: show more`).onclick = () => changeView({longer: 4 * (view.longer || 1)});
}

function fillBody(table, columns, rows, most, whole) {
	most *= +view.longer || 1;
	const body = add(table, "tbody");
	for (const row of rows.slice(0, most)) {
		const line = add(body, "tr");
		for (const column of columns) {
			const text = column.text(row, whole), badge = column.badge && column.badge(row);
			if (column === nameColumns[0])
				addName(add(add(line, "td"), "button"), text);
			else if (badge)
				add(add(line, "td"), "b", text, badge);
			else
				add(line, "td", text, column.badge ? "noise" : "");
		}
		line.onclick = () => {
			changeView({calls: row.id});
			$("calls").scrollIntoView({block: "nearest"});
		};
	}
	if (rows.length > most)
		addRest(table, columns, rows.length - most);
}

const functionHeads = add(add($("functions"), "thead"), "tr");
const sortedBy = () => functionColumns[+view.sort] || functionColumns[0];
functionColumns.forEach((column, index) => {
	add(add(functionHeads, "th"), "button", column.head).onclick = () => changeView({
		sort: index || "",
		ascending: (column === sortedBy() ? !view.ascending : column.isText) ? 1 : "",
	});
});

export function showTable({rows, whole}, isSearching) {
	const column = sortedBy(), sign = view.ascending ? -1 : 1, table = $("functions");
	const listed = rows.filter(row => !isSearching || row.frame.matches).map(row => [column.key(row, whole), row])
		.sort(([a], [b]) => ((a < b) - (a > b)) * sign).map(([, row]) => row);
	functionColumns.forEach((each, index) => functionHeads.cells[index]
		.setAttribute("aria-sort", each !== column ? "none" : view.ascending ? "ascending" : "descending"));
	table.replaceChildren(table.tHead);
	fillBody(table, functionColumns, listed, TABLE_ROWS, whole);
}

export function showCalls({self, whole}) {
	const section = emptied("calls"), frame = view.calls && frames[+view.calls];
	if (!frame)
		return;
	add(addName(add(section, "h2"), frame.name + " "), "button", "Close").onclick = () => changeView({calls: ""});
	measureCalls(+view.calls, self).forEach((rows, side) => {
		const table = add(section, "table");
		add(table, "caption", rows.length ? ["Called by", "Calls"][side] : `No ${["caller", "callee"][side]} was sampled.`);
		const heads = add(add(table, "thead"), "tr");
		for (const {head} of rows.length ? callColumns : [])
			add(heads, "th", head);
		fillBody(table, callColumns, rows, CALL_ROWS, whole);
	});
}
