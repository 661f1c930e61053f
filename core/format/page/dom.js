// Helpers for the document.

export const $ = id => document.getElementById(id);

// Names come from the device, so they only ever become text nodes.
export const add = (parent, tag, text = "", className = "") =>
	parent.appendChild(Object.assign(document.createElement(tag), {textContent: text, className}));

export function emptied(id) {
	$(id).textContent = "";
	return $(id);
}

export function addLegend(parent, entries) {
	for (const [name, colour] of entries)
		add(parent, "span", name).style.background = colour;
}

// Clears a canvas, sizes it for this screen and returns its context.
export function penFor(canvas, height) {
	// Browsers refuse a canvas much taller than this.
	const ratio = Math.min(devicePixelRatio, 30000 / height), pen = canvas.getContext("2d");
	canvas.style.height = height + "px";
	canvas.width = canvas.clientWidth * ratio;
	canvas.height = height * ratio;
	pen.scale(ratio, ratio);
	pen.font = "12px monospace";
	return pen;
}

export function showTip(event, text) {
	const tip = $("tip");
	tip.hidden = !text || event.pointerType === "touch";
	tip.textContent = text;
	tip.style.left = Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)) + "px";
	tip.style.top = Math.min(event.clientY + 16, innerHeight - tip.offsetHeight) + "px";
}
