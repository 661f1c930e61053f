# Reads the help of each applet, which opbox prints from its option tables, into arrays. Then it
# copies a template, calling write_applets() of the script that follows at the line "@APPLETS@".

FILENAME != ARGV[1] {
	gsub(/@VERSION@/, version)
	if ($0 == "@APPLETS@")
		write_applets()
	else
		print
	next
}

$1 == "@applet" {
	name[++applets] = $2
	part = "summary"
	next
}

/^Usage: / {
	usage[applets] = substr($0, 8)
	next
}

/^Examples?:/ {
	part = "example"
	next
}

part == "example" {
	example[applets] = example[applets] substr($0, 3) "\n"
	next
}

# An option is its names and value, then two spaces, then its text.
/^(  |      )-/ {
	part = "options"
	row = ++options[applets]
	sub(/^ +/, "")
	gap = index($0 "  ", "  ")
	spelling[applets, row] = substr($0, 1, gap - 1)
	$0 = substr($0, gap)
}

NF {
	$1 = $1
	if (part == "options")
		meaning[applets, row] = meaning[applets, row] $0 "\n"
	else
		summary[applets] = summary[applets] $0 "\n"
}
