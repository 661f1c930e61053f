# Writes the applets' part of the man page; read-help.awk comes first.

function roff(text) {
	sub(/\n$/, "", text)
	gsub(/\\/, "\\\\e", text)
	gsub(/-/, "\\\\-", text)
	gsub(/'/, "\\\\(aq", text)
	gsub(/\n\./, "\n\\\\\\&.", text)
	return text ~ /^\./ ? "\\&" text : text
}

function write_applets(    i, j) {
	for (i = 1; i <= applets; i++) {
		printf ".SS %s\n\\fB%s\\fR\n.PP\n%s\n", roff(name[i]), roff(usage[i]), roff(summary[i])
		for (j = 1; j <= options[i]; j++)
			printf ".TP\n\\fB%s\\fR\n%s\n", roff(spelling[i, j]), roff(meaning[i, j])
		if (example[i] != "")
			printf ".PP\nExample:\n.RS 2\n.EX\n%s\n.EE\n.RE\n", roff(example[i])
	}
}
