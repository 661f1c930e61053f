// Figures and names as text.

import {comparison, data, NEW, OLD} from "./data.js";
import {SAMPLES, WAITING, widthOf} from "./measure.js";

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (tally, whole) => (100 * widthOf(tally) / (widthOf(whole) || 1)).toFixed(1) + "%";

export const cost = weight => !data.clock ? Math.round(weight).toLocaleString("en")
	: weight >= 1e10 ? (weight / 1e9).toFixed(2) + " s" : (weight / 1e6).toFixed(1) + " ms";

export const change = tally => !tally[OLD] ? tally[NEW] ? "new" : "" : !tally[NEW] ? "gone"
	: (tally[NEW] > tally[OLD] ? "+" : "") + (100 * tally[NEW] / tally[OLD] - 100).toFixed(1) + "%";

// The test of a cost in core/report/diff.c, with its figures.
export function isBeyondNoise([now, was]) {
	const [newStep, oldStep] = comparison.steps, steps = newStep + oldStep;
	const level = Math.max((now * oldStep + was * newStep) / steps, (Math.sqrt(now) + Math.sqrt(was)) ** 2 / 4);
	return Math.abs(now - was) - steps / 2 > comparison.z * Math.sqrt(level * steps);
}

export const waitingShare = tally => widthOf(tally) ? Math.round(100 * tally[WAITING] / widthOf(tally)) + "%" : "";

export const figures = (tally, whole) => comparison
	? `${cost(tally[OLD])} \u2192 ${cost(tally[NEW])} (${isBeyondNoise(tally) ? change(tally) : "within noise"})`
	: `${percent(tally, whole)}, ${plural(Math.round(tally[SAMPLES]), "sample")}, ${cost(tally[NEW])}` +
		(tally[WAITING] ? `, ${waitingShare(tally)} waiting` : "");
