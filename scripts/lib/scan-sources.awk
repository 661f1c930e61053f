# Reads the source files and writes three files into the directory `out`:
#   Kconfig     the "//kconfig:" comments, in one menu for each directory
#   sources.mk  which symbols link each file, and which libraries the file needs
#   features.h  the names of all applets, formats and sources, chosen or not

BEGIN {
	title["applets"] = "Applets"
	title["applets/oprofile"] = "OProfile commands"
	title["arch/cpu"] = "CPU backends"
	title["arch/isa"] = "Instruction sets"
	title["core/collect"] = "Recording and counting"
	title["core/event"] = "Events"
	title["core/format"] = "Output formats"
	title["core/health"] = "Health checks"
	title["core/image"] = "Binaries and symbols"
	title["core/report"] = "Reports"
	title["core/session"] = "Sessions"
	title["core/source"] = "Sample sources"
	title["core/store"] = "Profile files"
	title["core/task"] = "Targets"
	title["core/unwind"] = "Unwinding"
	library["<elfutils/libdw.h>"] = "dw"
	library["<libiberty/demangle.h>"] = "iberty"
	library["<lzma.h>"] = "lzma"
	library["<zstd.h>"] = "zstd"
}

FNR == 1 {
	files[++file_count] = FILENAME
	directory = FILENAME
	sub(/\/[^\/]*$/, "", directory)
}

/^\/\/kconfig:/ {
	if (!(directory in menu))
		directories[++directory_count] = directory
	line = substr($0, 11)
	sub(/^ /, "", line)
	if (split(line, word) == 2 && word[1] == "config") {
		line = "\n" line
		if (!(FILENAME in declared))
			declared[FILENAME] = word[2]
		if (word[2] ~ /^(APPLET|FORMAT|SOURCE)_/)
			symbols[substr(word[2], 1, 6)] = symbols[substr(word[2], 1, 6)] "," substr(word[2], 8)
	}
	menu[directory] = menu[directory] line "\n"
}

/^\/\/build:/ {
	wanted[FILENAME] = wanted[FILENAME] " " substr($0, 9)
}

$1 == "#include" && $2 in library {
	print "libraries-of-" FILENAME " += " library[$2] >(out "/sources.mk")
}

function condition(names,    count, name, i, text) {
	count = split(names, name)
	for (i = 1; i <= count; i++) {
		if (sub(/^!/, "", name[i]))
			text = text "$(if $(CONFIG_" name[i] "),,y)"
		else
			text = text "$(CONFIG_" name[i] ")"
	}
	return count ? text : "y"
}

END {
	for (i = 1; i <= file_count; i++) {
		file = files[i]
		names = file in wanted ? wanted[file] : declared[file]
		print "chosen += $(if " condition(names) "," file ")" >(out "/sources.mk")
	}
	printf "" >(out "/Kconfig")
	for (i = 1; i <= directory_count; i++) {
		directory = directories[i]
		name = directory in title ? title[directory] : directory
		printf "menu \"%s\"\n%s\nendmenu\n\n", name, menu[directory] >(out "/Kconfig")
	}
	split("APPLET FORMAT SOURCE", kinds)
	for (i = 1; i in kinds; i++)
		print "#define " kinds[i] "_NAMES \"" substr(symbols[kinds[i]], 2) "\"" >(out "/features.h")
}
