# Prints an HTML file without indentation or whole-line comments, and with the style sheet and the
# script that it links to in place. The script's modules become one, each after those it imports.

function put(path,    line, status, quoted) {
	if (path in seen)
		return
	seen[path] = 1
	while ((status = getline line <path) > 0) {
		sub(/^[ \t]+/, "", line)
		split(line, quoted, "\"")
		if (line ~ /^import .* from "[^"]*";$/) {
			put(folder substr(quoted[2], length("./") + 1))
		} else if (line ~ /^<link rel="stylesheet" href=/) {
			print "<style>"
			put(folder quoted[4])
			print "</style>"
		} else if (line ~ /^<script type="module" src=/) {
			print "<script type=\"module\">"
			put(folder quoted[4])
			print "</script>"
		} else if (line !~ /^(\/\/.*|\/\*.*\*\/)?$/) {
			sub(/^export /, "", line)
			print line
		}
	}
	if (status < 0) {
		print "cannot read " path >"/dev/stderr"
		exit 1
	}
}

BEGIN {
	folder = ARGV[1]
	sub(/[^\/]*$/, "", folder)
	put(ARGV[1])
}
