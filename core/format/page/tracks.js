// Paints the timeline: an axis with marks and bursts, and a track for each busy thread.

import {counts, data, moments} from "./data.js";
import {penFor} from "./dom.js";

export const TRACK = 20;
export const STATES = [["running", "#e94"], ["runnable", "#d6c"], ["sleeping", "#9bd"], ["io", "#5b8"]];
export const BURST = "#f66", MARK = "#b8f";
const SPARSE_PIXELS = 4, AXIS_PIXELS = 90;

// For each track, state and pixel: the weight that falls there. Also the samples on each track.
function fillColumns(places, trackCount, left, scale, width) {
	const trackOf = Int32Array.from(counts, count => places.has(count.thread) ? places.get(count.thread) : -1);
	const columns = new Float64Array(trackCount * STATES.length * width);
	const ticks = Array.from({length: trackCount}, () => []);
	for (let id = 0; id < moments.length; id++) {
		const track = trackOf[moments.count[id]], lasts = moments.lasts[id], weight = moments.weight[id];
		// A sample of a clock stands for the time around it.
		const span = (lasts || (data.clock ? weight / 1e3 : 1)) / 1e6 * scale;
		const x = (moments.time[id] / 1e6 - left) * scale, start = lasts ? x : x - span / 2;
		if (track < 0 || start >= width || start + span <= 0)
			continue;
		const base = (track * STATES.length + counts[moments.count[id]].state) * width;
		for (let pixel = Math.max(0, start | 0); pixel < Math.min(width, start + span); pixel++)
			columns[base + pixel] += weight * (Math.min(pixel + 1, start + span) - Math.max(pixel, start)) / span;
		if (!lasts && (!data.clock || span >= SPARSE_PIXELS) && ticks[track].length <= width / SPARSE_PIXELS)
			ticks[track].push(x);
	}
	return {columns, ticks};
}

function paintAxis(pen, left, right, scale) {
	const least = AXIS_PIXELS / scale, power = 10 ** Math.floor(Math.log10(least));
	const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
	for (let tick = Math.ceil(left / step); tick * step < right; tick++) {
		pen.fillRect((tick * step - left) * scale, 6, 1, TRACK - 6);
		pen.fillText(+(tick * step).toFixed(6) + " s", (tick * step - left) * scale + 3, 14);
	}
}

// `places` has the track of each thread that shows.
export function paintTracks(canvas, places, trackCount, left, right) {
	const height = TRACK * (trackCount + 1), pen = penFor(canvas, height), width = canvas.clientWidth;
	const scale = width / (right - left), ink = getComputedStyle(canvas).color;
	const {columns, ticks} = fillColumns(places, trackCount, left, scale, width);
	const full = data.clock ? 1e9 / scale : columns.reduce((most, weight) => Math.max(most, weight), 1);
	ticks.forEach((samples, track) => {
		const floor = TRACK * (track + 2) - 1, used = new Float64Array(width);
		pen.fillStyle = "#8882";
		pen.fillRect(0, floor, width, 2 - TRACK);
		STATES.forEach(([, colour], state) => {
			pen.fillStyle = colour;
			for (let pixel = 0; pixel < width; pixel++) {
				const part = Math.min(columns[(track * STATES.length + state) * width + pixel] / full, 1 - used[pixel]);
				if (part > 0)
					pen.fillRect(pixel, floor - used[pixel] * (TRACK - 2), 1, -Math.max(part * (TRACK - 2), !used[pixel]));
				used[pixel] += part;
			}
		});
		pen.fillStyle = ink;
		if (samples.length <= width / SPARSE_PIXELS && right - left < 1)
			samples.forEach(x => pen.fillRect(x, floor, 1, -6));
	});
	pen.fillStyle = BURST;
	for (const burst of data.bursts)
		pen.fillRect((burst.start - left) * scale, 0, Math.max(2, burst.seconds * scale), 4);
	pen.fillStyle = MARK;
	for (const mark of data.marks)
		pen.fillRect((mark.start - left) * scale - 1, 0, 2, height);
	pen.fillStyle = ink;
	paintAxis(pen, left, right, scale);
}
