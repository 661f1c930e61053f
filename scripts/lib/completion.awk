# Writes the tables of the bash completion; read-help.awk comes first.

# The words that an option's text offers as its values: "text, json or csv", or "auto|fp|table".
function choices(value, text,    list) {
	if (value ~ /^[a-z]+(\|[a-z]+)+$/) {
		gsub(/\|/, " ", value)
		return value
	}
	gsub(/\n/, " ", text)
	gsub(/ \([^)]*\)/, "", text)
	if (!match(text, /(^|: | by )[a-z]+((, [a-z]+)*,? or [a-z]+|(, [a-z]+)(, [a-z]+)+)( *$|[;.])/))
		return ""
	list = substr(text, RSTART, RLENGTH)
	gsub(/^ by |,? or |[:,;.]/, " ", list)
	return list
}

function write_applets(    i, j, k, count, word, value, flags) {
	for (i = 1; i <= applets; i++) {
		printf "_opbox_applets+=(%s)\n", name[i]
		flags = ""
		for (j = 1; j <= options[i]; j++) {
			count = split(spelling[i, j], word, /,? /)
			value = word[count] ~ /^-/ ? "" : word[count--]
			for (k = 1; k <= count; k++) {
				flags = flags word[k] " "
				if (value != "")
					printf "_opbox_values['%s %s']='%s %s'\n", name[i], word[k],
						value, choices(value, meaning[i, j])
			}
		}
		printf "_opbox_options[%s]='%s--help'\n", name[i], flags
	}
}
