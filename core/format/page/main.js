// Shows the view whenever it changes.

import {applySearch, showControls} from "./controls.js";
import {showGraph} from "./graph.js";
import {showScope} from "./heading.js";
import {measure} from "./measure.js";
import {showCalls, showTable} from "./table.js";
import {showTimeline} from "./timeline.js";
import {watchView} from "./view.js";

function showView() {
	const measured = measure(), isSearching = applySearch(measured);
	showControls();
	showTimeline();
	showScope(measured);
	showGraph(measured);
	showCalls(measured);
	showTable(measured, isSearching);
}

watchView(showView);
addEventListener("resize", showView);
