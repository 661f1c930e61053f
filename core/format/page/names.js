// Long names of functions, made short or easier to read.

import {add} from "./dom.js";

// Splits a name so that the parts at odd places are its template arguments.
function splitAtTemplates(name) {
	const parts = [""];
	let depth = 0;
	for (const [piece] of name.matchAll(/operator(<=>|[<>]{1,2}=?)|->|[<>]|\w+|[^]/g)) {
		if (piece === "<" && (depth || parts[0]) && !depth++)
			parts.push("");
		parts[parts.length - 1] += piece;
		if (piece === ">" && depth && !--depth)
			parts.push("");
	}
	return depth ? [name] : parts;
}

// Template arguments and parameters go first, and then the start: the end of a name is its method.
export function shortened(name, room) {
	if (name.length > room && name.includes("<"))
		name = splitAtTemplates(name).filter((part, place) => place % 2 === 0).join("").trim();
	if (name.length > room)
		name = name.replace(/(operator\(\))$|(\S)\([^()]*\)( const)?$/, "$1$2");
	if (name.length <= room)
		return name;
	// Code without a name is known by its file.
	return /^\[|\+0x/.test(name) ? name.slice(0, room - 1) + "\u2026" : "\u2026" + name.slice(1 - room);
}

// The whole name. It breaks between its parts, and its template arguments stand back.
export function addName(parent, name) {
	splitAtTemplates(name).forEach((part, place) => {
		const holder = place % 2 ? add(parent, "small") : parent;
		for (const piece of part.split(/(?=::|[<(.])/))
			holder.append(piece, document.createElement("wbr"));
	});
	return parent;
}
